#include "ops/indexing/index_gradients.h"

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "expr/backward.h"
#include "ops/layout/layout_gradients.h"
#include "unified_api/ops/arithmetic.h"
#include "unified_api/ops/cast.h"
#include "unified_api/ops/complex_parts.h"
#include "unified_api/ops/filling.h"
#include "unified_api/ops/gathering.h"
#include "unified_api/ops/identity.h"
#include "unified_api/ops/logic.h"
#include "unified_api/ops/math.h"
#include "unified_api/ops/operators.h"
#include "unified_api/ops/reduction.h"
#include "unified_api/ops/segments.h"
#include "unified_api/ops/shaping.h"
#include "unified_api/ops/slicing.h"
#include "unified_api/raw_op.h"

namespace unified {
namespace {

// Not every op takes narrower ones.
Tensor WideIndices(const Tensor& indices) {
  return indices.dtype() == kInt64 ? indices : AsType(indices, kInt32);
}

// The product of the sizes in a range of a shape.
Tensor SizeOf(const Tensor& shape, const std::optional<Operand>& begin,
              const std::optional<Operand>& end) {
  return Prod(shape[Slice(begin, end)], {0});
}

// Zeros in the shape of the first input, with `dy` added where GatherV2 reads.
// `axis` and `batch_axes` are int32 scalars that count from the front.
Tensor UndoGather(const Backward& b, const Tensor& indices, const Tensor& dy,
                  const Tensor& axis, const Tensor& batch_axes) {
  const Tensor shape = b.shape(0);
  const Tensor batches = SizeOf(shape, kOpen, batch_axes);
  const Tensor outer = SizeOf(shape, batch_axes, axis);
  const Tensor size = shape[axis];
  const Tensor inner = SizeOf(shape, axis + 1, kOpen);
  const Tensor count = SizeOf(ShapeOf(indices), batch_axes, kOpen);
  const Tensor starts = ExpandDims(Range(batches) * size, 1);
  const Tensor rows = Reshape(AsType(indices, kInt32), {batches, count});
  const Tensor slices =
      Transpose(Reshape(dy, {batches, outer, count, inner}), {0, 2, 1, 3});
  const Tensor ids = rows + starts;
  const Tensor sums = UnsortedSegmentSum(slices, ids, batches * size);
  return Reshape(
      Transpose(Reshape(sums, {batches, size, outer, inner}), {0, 2, 1, 3}),
      shape);
}

Gradient UndoRowGather(const Backward& b) {
  const Tensor count = RowsOfInput(b, 0);
  // Both ways take one op, so that higher derivatives group their sums alike.
  if (b.static_shape(1).rank() == 1) {
    return Gradient::OfRows(b.input(1), Identity(b.dy()), count);
  }
  const Tensor rows = Reshape(b.input(1), {-1});
  const Tensor row = b.shape(0)[Slice(1, kOpen)];
  const Tensor shape = Concat({ShapeOf(rows, row.dtype()), row});
  return Gradient::OfRows(rows, Reshape(b.dy(), shape), count);
}

// Reads and writes at the tuples of an input, under the op's policy.
class Tuples {
 public:
  Tuples(const Backward& b, int input)
      : indices_(WideIndices(b.input(input))),
        policy_(b.attr<std::string>("bad_indices_policy")) {}

  Tensor Read(const Tensor& x) const {
    return Run(RawOp("GatherNd").Input(x).Input(indices_));
  }
  Tensor Replace(const Tensor& x, const Tensor& updates) const {
    return Run(
        RawOp("TensorScatterUpdate").Input(x).Input(indices_).Input(updates));
  }
  Tensor AddToZeros(const Tensor& shape, const Tensor& updates) const {
    const Tensor sizes = AsType(shape, indices_.dtype());
    // TensorFlow's ScatterNd does not take a vector for one tuple.
    const auto batched = [&](const Tensor& x) {
      return indices_.shape().rank() > 1 ? x : ExpandDims(x, 0);
    };
    const Tensor tuples = batched(indices_);
    const Tensor slices = batched(updates);
    return Run(RawOp("ScatterNd").Input(tuples).Input(slices).Input(sizes));
  }

 private:
  Tensor Run(RawOp& op) const {
    return op.Attr("bad_indices_policy", policy_).Run();
  }

  Tensor indices_;
  std::string policy_;
};

// The segments of a sorted or an unsorted op, whose result is like `dy`.
class Segments {
 public:
  Segments(const Tensor& ids, const Tensor& dy)
      : ids_(WideIndices(ids)), dy_(dy) {}

  // For each id its row of `x`, or zeros if it is negative.
  Tensor Spread(const Tensor& x) const {
    const Tensor tuples = ExpandDims(ids_, -1);
    return RawOp("GatherNd")
        .Input(x)
        .Input(tuples)
        .Attr("bad_indices_policy", "IGNORE")
        .Run();
  }
  // For each element of `flags`, how many in its segment are true.
  Tensor Count(const Tensor& flags) const {
    const Tensor ones = Cast(flags, kInt32);
    return Spread(UnsortedSegmentSum(ones, ids_, Dim(dy_, 0)));
  }
  Tensor Product(const Tensor& x) const {
    return Spread(UnsortedSegmentProd(x, ids_, Dim(dy_, 0)));
  }
  // The size of each id's segment, shaped to broadcast over `Spread(dy)`. The
  // ids must be a vector.
  Tensor Sizes() const {
    const Tensor length = ShapeOf(ids_);
    const Tensor sizes = Cast(Count(Fill(length, Constant(true))), dy_.dtype());
    return Reshape(sizes,
                   Concat({length, OnesLike(ShapeOf(dy_)[Slice(1, kOpen)])}));
  }

 private:
  Tensor ids_;
  Tensor dy_;
};

// `values` has the gradient of each row that a sparse segment op has read.
void SetGatheredRows(Backward& b, const Tensor& values) {
  const Gradient rows = Gradient::OfRows(b.input(1), values, RowsOfInput(b, 0));
  b.set(0, b.attr<bool>("sparse_gradient") ? rows : Gradient(rows.Dense()));
}

}  // namespace

// An op without an axis gathers along the first one after the batch.
void GatherGradient(Backward& b) {
  const auto batch_dims = b.attr<int64_t>("batch_dims");
  const bool has_axis = b.num_inputs() > 2;
  if (batch_dims == 0 && (!has_axis || b.known_ints(2) == Dims{0})) {
    b.set(0, UndoRowGather(b));
    return;
  }
  Tensor batch_axes = Constant(batch_dims, kInt32);
  if (batch_dims < 0) batch_axes = batch_axes + Rank(b.input(1));
  Tensor axis = batch_axes;
  if (has_axis) {
    const Tensor rank = Size(b.shape(0));
    axis = AsType(b.input(2), kInt32) % rank;
  }
  b.set(0, UndoGather(b, b.input(1), b.dy(), axis, batch_axes));
}

void TopKGradient(Backward& b) {
  const Tensor last = Size(b.shape(0)) - 1;
  b.set(0, UndoGather(b, b.output(1), b.dy(), last, last));
}

void GatherNdGradient(Backward& b) {
  const Tensor dy = b.dy();
  const Tensor shape = b.shape(0);
  b.set(0, Tuples(b, 1).AddToZeros(shape, dy));
}

void ScatterNdGradient(Backward& b) { b.set(1, Tuples(b, 0).Read(b.dy())); }

void ScatterUpdateGradient(Backward& b) {
  const Tuples tuples(b, 1);
  const Tensor dy = b.dy();
  const Tensor slices = tuples.Read(dy);
  b.Give(0, [&] { return tuples.Replace(dy, ZerosLike(slices)); });
  b.set(2, slices);
}

void ScatterAddGradient(Backward& b) {
  b.set(0, b.output_gradient());
  b.Give(2, [&] { return Tuples(b, 1).Read(b.dy()); });
}

void ScatterSubGradient(Backward& b) {
  b.set(0, b.output_gradient());
  b.Give(2, [&] { return -Tuples(b, 1).Read(b.dy()); });
}

void ScatterExtremeGradient(Backward& b) {
  const Tuples tuples(b, 1);
  const Tensor dy = b.dy();
  const Tensor& y = b.output();
  const Tensor stays = Cast(b.input(0) == y, y.dtype());
  const Tensor wins = Cast(b.input(2) == tuples.Read(y), y.dtype());
  const Tensor share = dy / (stays + tuples.AddToZeros(ShapeOf(y), wins));
  b.Give(0, [&] { return share * stays; });
  b.Give(2, [&] { return tuples.Read(share) * wins; });
}

void SparseToDenseGradient(Backward& b) {
  const Tensor dy = b.dy();
  // The indices may lack their last axes.
  const Tensor sizes = b.shape(0);
  const Tensor padded = Concat({sizes, Constant({1, 1}, sizes.dtype())});
  const Tensor indices = Reshape(b.input(0), padded[Slice(kOpen, 2)]);
  const Tensor values = GatherNd(dy, indices);
  b.Give(2, [&] { return SumToInput(b, 2, values); });
  b.Give(3, [&] {
    return Sum(TensorScatterUpdate(dy, indices, ZerosLike(values)));
  });
}

void SegmentSumGradient(Backward& b) {
  const Tensor dy = b.dy();
  b.set(0, Segments(b.input(1), dy).Spread(dy));
}

// These divide after spreading, so that no empty segment gives a NaN.
void SegmentMeanGradient(Backward& b) {
  const Tensor dy = b.dy();
  const Segments segments(b.input(1), dy);
  const Tensor sizes = segments.Sizes();
  b.set(0, segments.Spread(dy) / sizes);
}

void SegmentExtremeGradient(Backward& b) {
  const Tensor dy = b.dy();
  const Segments segments(b.input(1), dy);
  const Tensor wins = b.input(0) == segments.Spread(b.output());
  const Tensor ties = Cast(Maximum(segments.Count(wins), 1), dy.dtype());
  b.set(0, Select(wins, segments.Spread(dy) / ties, 0));
}

// The product of the others is that of all over the element, unless that is 0.
void SegmentProdGradient(Backward& b) {
  const Tensor dy = b.dy();
  const Segments segments(b.input(1), dy);
  const Tensor is_zero = b.input(0) == 0;
  const Tensor nonzero = Select(is_zero, 1, b.input(0));
  const Tensor is_alone = segments.Count(is_zero) == 1;
  const Tensor at_zeros = Select(is_alone, segments.Product(nonzero), 0);
  Tensor others =
      Select(is_zero, at_zeros, segments.Spread(b.output()) / nonzero);
  if (IsComplex(others.dtype())) others = Conj(others);
  b.set(0, segments.Spread(dy) * others);
}

void SparseSegmentSumGradient(Backward& b) {
  SetGatheredRows(b, Gather(b.dy(), b.input(2)));
}

void SparseSegmentMeanGradient(Backward& b) {
  const Tensor dy = b.dy();
  const Tensor sizes = Segments(b.input(2), dy).Sizes();
  SetGatheredRows(b, Gather(dy, b.input(2)) / sizes);
}

void SparseSegmentSqrtNGradient(Backward& b) {
  const Tensor dy = b.dy();
  const Tensor roots = Sqrt(Segments(b.input(2), dy).Sizes());
  SetGatheredRows(b, Gather(dy, b.input(2)) / roots);
}

void BincountGradient(Backward& b) {
  if (b.attr<bool>("binary_output")) return;
  const Tensor dy = b.dy();
  const Tensor size = AsType(b.input(1), kInt64);
  const Tensor rows = SizeOf(ShapeOf(dy), kOpen, -1);
  const Tensor length = FloorDiv(Size(b.input(0)), Maximum(rows, 1));
  const Tensor bins = Reshape(AsType(b.input(0), kInt64), {rows, length});
  const Tensor starts = ExpandDims(Cast(Range(rows), kInt64) * size, 1);
  const Tensor counts = bins < size;
  const Tensor places = Select(counts, bins + starts, -1);
  const Tensor flat = Reshape(dy, {-1});
  const Tensor all = Reshape(Segments(places, flat).Spread(flat), {-1});
  // The weights may be empty, and then stand for ones.
  b.set(2, ReshapeToInput(b, 2, all[Slice(kOpen, Prod(b.shape(2), {0}))]));
}

// Of equal elements, the first is the one that is kept.
void UniqueGradient(Backward& b) {
  const Tensor dy = b.dy();
  const Tensor count = Size(b.output(1));
  const Tensor positions = Range(count);
  const Tensor firsts = UnsortedSegmentMin(positions, b.output(1), Size(dy));
  b.set(0, UnsortedSegmentSum(dy, firsts, count));
}

void PartitionGradient(Backward& b) {
  const Tensor& partitions = b.input(1);
  const Tensor counting = Range(Size(partitions));
  const std::vector<Tensor> positions = DynamicPartition(
      Reshape(counting, b.shape(1)), partitions, b.num_outputs());
  std::vector<Tensor> parts;
  parts.reserve(b.num_outputs());
  for (int i = 0; i < b.num_outputs(); ++i) parts.push_back(b.dy(i));
  b.set(0, ReshapeToInput(b, 0, DynamicStitch(positions, parts)));
}

void StitchGradient(Backward& b) {
  const Tensor dy = b.dy();
  const int count = b.num_inputs() / 2;
  for (int i = 0; i < count; ++i) {
    b.Give(count + i, [&] { return Gather(dy, b.input(i)); });
  }
}

// The same shuffle of the rows' numbers says where each came from.
void ShuffleGradient(Backward& b) {
  const Tensor dy = b.dy();
  const Tensor shape = ShapeOf(dy);
  const Tensor count = SizeOf(shape, kOpen, 1);
  const Tensor numbers = Range(count);
  const Tensor sources = RawOp("StatelessShuffle")
                             .Input(numbers)
                             .Input(b.input(1))
                             .Input(b.input(2))
                             .Input(b.input(3))
                             .Run();
  const Tensor rows = Reshape(dy, {count, SizeOf(shape, 1, kOpen)});
  b.set(0, Reshape(UnsortedSegmentSum(rows, sources, count), shape));
}

}  // namespace unified
