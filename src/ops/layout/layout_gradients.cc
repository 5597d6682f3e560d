#include "ops/layout/layout_gradients.h"

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "expr/backward.h"
#include "ops/related_op.h"
#include "unified_api/ops/cast.h"
#include "unified_api/ops/filling.h"
#include "unified_api/ops/gathering.h"
#include "unified_api/ops/logic.h"
#include "unified_api/ops/operators.h"
#include "unified_api/ops/padding.h"
#include "unified_api/ops/rearranging.h"
#include "unified_api/ops/reduction.h"
#include "unified_api/ops/shape_vectors.h"
#include "unified_api/ops/shaping.h"
#include "unified_api/ops/slicing.h"
#include "unified_api/raw_op.h"

namespace unified {
namespace {

// The forward op may have counted axes from the end.
Ints InverseOrder(const Backward& b) {
  const std::optional<Dims> order = b.known_ints(1);
  if (!order)
    return InvertPermutation(b.input(1) % Size(b.input(1), b.dtype(1)));
  const int64_t rank = std::ssize(*order);
  std::vector<int64_t> inverse(rank);
  for (int64_t i = 0; i < rank; ++i) inverse[((*order)[i] + rank) % rank] = i;
  return inverse;
}

// Some ops take a vector of one element for a scalar.
Tensor AsScalar(const Tensor& x) {
  return x.shape().rank() == 0 ? x : Reshape(x, Shape());
}

std::vector<Tensor> AllOutputGradients(const Backward& b) {
  std::vector<Tensor> parts;
  parts.reserve(b.num_outputs());
  for (int i = 0; i < b.num_outputs(); ++i) parts.push_back(b.dy(i));
  return parts;
}

void SetAll(Backward& b, int first, const std::vector<Tensor>& gradients) {
  for (const Tensor& gradient : gradients) b.set(first++, gradient);
}

// The size of each input in [first, end) along the axis that an input holds.
Ints SizesAlong(const Backward& b, int first, int end, int axis_input) {
  std::vector<int64_t> known;
  const std::optional<Dims> axis = b.known_ints(axis_input);
  for (int i = first; axis && i < end && b.static_shape(i).has_rank(); ++i) {
    const Shape& shape = b.static_shape(i);
    const int64_t size =
        shape.dims()[((*axis)[0] + shape.rank()) % shape.rank()];
    if (size != kAny) known.push_back(size);
  }
  if (std::ssize(known) == end - first) return known;
  const Tensor position = AsScalar(b.input(axis_input));
  std::vector<Tensor> sizes;
  DType widest = kInt32;
  for (int i = first; i < end; ++i) {
    sizes.push_back(b.shape(i)[position]);
    if (sizes.back().dtype() == kInt64) widest = kInt64;
  }
  for (Tensor& size : sizes) size = AsType(size, widest);
  return Stack(sizes);
}

// The gradient of a scalar that the output holds where `mask` is true.
Tensor SumWhere(const Tensor& mask, const Tensor& dy) {
  return Sum(Select(mask, dy, 0));
}

// StridedSlice alone takes int16.
DType BoundsType(const Backward& b) {
  return b.dtype(1) == kInt64 ? kInt64 : kInt32;
}

// Runs `type` with the bounds and the masks of the op that `b` is about.
Tensor WithBounds(const Backward& b, std::string_view type, const Tensor& first,
                  const Tensor& last = {}) {
  RawOp op = RelatedOp(b, type);
  op.Input(first);
  for (const int i : {1, 2, 3}) op.Input(AsType(b.input(i), BoundsType(b)));
  if (last.handle()) op.Input(last);
  return op.Run();
}

// Whether a StridedSlice is x[i].
bool TakesOneRow(const Backward& b) {
  return b.static_shape(1) == Shape{1} &&
         b.attr<int64_t>("shrink_axis_mask") == 1 &&
         (b.attr<int64_t>("begin_mask") | b.attr<int64_t>("ellipsis_mask") |
          b.attr<int64_t>("new_axis_mask")) == 0;
}

// The band of any version of a diagonal op, for the latest versions.
class BandGradient {
 public:
  BandGradient(const Backward& b, int k)
      : k_(k < b.num_inputs() ? b.input(k) : Constant(0)),
        align_(b.attr<std::string>("align")) {
    if (align_.empty()) align_ = "LEFT_LEFT";
  }

  Tensor Of(const Tensor& x, const Operand& padding = 0) const {
    return RawOp("MatrixDiagPartV3")
        .Input(x)
        .Input(k_)
        .Input(padding, x.dtype())
        .Attr("align", align_)
        .Run();
  }
  Tensor Replaced(const Tensor& x, const Tensor& diagonals) const {
    return RawOp("MatrixSetDiagV3")
        .Inputs(x, diagonals)
        .Input(k_)
        .Attr("align", align_)
        .Run();
  }

 private:
  Tensor k_;
  std::string align_;
};

}  // namespace

Tensor AsType(const Tensor& x, DType dtype) {
  return x.dtype() == dtype ? x : Cast(x, dtype);
}

Tensor ReshapeToInput(const Backward& b, int i, const Tensor& gradient) {
  return Reshape(gradient, b.shape(i));
}

Tensor RowsOfInput(const Backward& b, int i) {
  const Shape& shape = b.static_shape(i);
  return shape.rank() > 0 && shape[0] != kAny ? Constant(shape[0], kInt32)
                                              : b.shape(i)[0];
}

GradientRule TransposedBy(std::string_view op) {
  return [op](Backward& b) {
    RawOp transposed = RelatedOp(b, op);
    transposed.Input(b.dy());
    for (int i = 1; i < b.num_inputs(); ++i) transposed.Input(b.input(i));
    b.set(0, transposed.Run());
  };
}

void ReshapeGradient(Backward& b) { b.set(0, ReshapeToInput(b, 0, b.dy())); }

void BroadcastToGradient(Backward& b) { b.set(0, SumToInput(b, 0, b.dy())); }

void TransposeGradient(Backward& b) {
  const Tensor dy = b.dy();
  b.set(0, Transpose(dy, InverseOrder(b)));
}

void ConjugateTransposeGradient(Backward& b) {
  const Tensor dy = b.dy();
  b.set(0, ConjugateTranspose(dy, InverseOrder(b)));
}

void RollGradient(Backward& b) {
  const Tensor dy = b.dy();
  b.set(0, Roll(dy, -b.input(1), b.input(2)));
}

// Puts an axis of repeats before each of the input's, and sums over those.
void TileGradient(Backward& b) {
  const Tensor shape = AsType(b.shape(0), b.dtype(1));
  const Tensor split = Reshape(Stack({b.input(1), shape}, 1), {-1});
  const Tensor repeats = Range(0, Size(split), 2);
  b.set(0, ReshapeToInput(b, 0, Sum(Reshape(b.dy(), split), repeats)));
}

// Serves Concat and ConcatV2, which have the axis first and last.
void ConcatGradient(Backward& b) {
  const int count = b.num_inputs() - 1;
  const int first = IsInteger(b.dtype(0)) ? 1 : 0;
  const int axis = first == 0 ? count : 0;
  const Ints sizes = SizesAlong(b, first, first + count, axis);
  const Tensor dy = b.dy();
  SetAll(b, first,
         SplitInto(dy, sizes, AsType(AsScalar(b.input(axis)), kInt32)));
}

// Serves Split and SplitV, which have the axis first and last.
void SplitGradient(Backward& b) {
  const bool has_sizes = b.num_inputs() == 3;
  const std::vector<Tensor> parts = AllOutputGradients(b);
  b.set(has_sizes ? 0 : 1, Concat(parts, AsScalar(b.input(has_sizes ? 2 : 0))));
}

void PackGradient(Backward& b) {
  SetAll(b, 0,
         Unstack(b.dy(), static_cast<int>(b.attr<int64_t>("axis")),
                 b.num_inputs()));
}

void UnpackGradient(Backward& b) {
  b.set(0, Stack(AllOutputGradients(b),
                 static_cast<int>(b.attr<int64_t>("axis"))));
}

void FillGradient(Backward& b) { b.set(1, ReshapeToInput(b, 1, Sum(b.dy()))); }

// The limit decides only how many numbers there are.
void RangeGradient(Backward& b) {
  const Tensor dy = b.dy();
  b.Give(0, [&] { return ReshapeToInput(b, 0, Sum(dy)); });
  b.Give(2, [&] {
    return ReshapeToInput(b, 2, Sum(dy * Cast(Range(Size(dy)), dy.dtype())));
  });
}

void OneHotGradient(Backward& b) {
  const Tensor dy = b.dy();
  const Tensor is_on = OneHot(b.input(0), b.input(1),
                              {.on = Constant(true),
                               .off = Constant(false),
                               .axis = b.attr<int64_t>("axis")});
  b.Give(2, [&] { return SumWhere(is_on, dy); });
  b.Give(3, [&] { return SumWhere(!is_on, dy); });
}

void PadGradient(Backward& b) {
  const Tensor dy = b.dy();
  const Tensor& margins = b.input(1);
  b.Give(0, [&] {
    const Tensor before = margins[{kAll, 0}];
    return SliceBlock(dy, before, AsType(b.shape(0), margins.dtype()));
  });
  if (b.num_inputs() == 2) return;
  b.Give(2, [&] {
    return SumWhere(
        Pad(Fill(b.shape(0), Constant(false)), margins, Constant(true)), dy);
  });
}

void SliceGradient(Backward& b) {
  const Tensor dy = b.dy();
  const Tensor& before = b.input(1);
  const Tensor rest = AsType(b.shape(0), before.dtype()) - before;
  const Tensor after = rest - ShapeOf(dy, before.dtype());
  b.set(0, ReshapeToInput(b, 0, Pad(dy, Stack({before, after}, 1))));
}

// StridedSliceGrad is planned anew for each position, which a loop over the
// rows cannot afford.
void StridedSliceGradient(Backward& b) {
  const Tensor dy = b.dy();
  if (TakesOneRow(b)) {
    const Tensor count = RowsOfInput(b, 0);
    const Tensor row = AsType(b.input(1), kInt32) % count;
    b.set(0, Gradient::OfRows(row, ExpandDims(dy, 0), count));
    return;
  }
  b.set(0, WithBounds(b, "StridedSliceGrad", AsType(b.shape(0), BoundsType(b)),
                      dy));
}

void StridedSliceGradGradient(Backward& b) {
  b.set(4, WithBounds(b, "StridedSlice", b.dy()));
}

void SliceUpdateGradient(Backward& b) {
  const Tensor dy = b.dy();
  const Tensor slice = WithBounds(b, "StridedSlice", dy);
  b.Give(0, [&] {
    return WithBounds(b, "TensorStridedSliceUpdate", dy, ZerosLike(slice));
  });
  b.Give(4, [&] {
    // The value may have more axes than the slice.
    const Tensor of_value = b.shape(4);
    const Tensor shape = ShapeOf(slice, of_value.dtype());
    return SumToInput(b, 4, Reshape(slice, BroadcastArgs(shape, of_value)));
  });
}

void DiagGradient(Backward& b) {
  const BandGradient band(b, 1);
  const Tensor dy = b.dy();
  const Tensor diagonals = band.Of(dy);
  b.set(0, diagonals);
  if (b.num_inputs() == 1) return;
  b.Give(4, [&] { return Sum(band.Replaced(dy, ZerosLike(diagonals))); });
}

void DiagPartGradient(Backward& b) {
  const BandGradient band(b, 1);
  const Tensor dy = b.dy();
  b.Give(0, [&] { return band.Replaced(b.zeros(0), dy); });
  if (b.num_inputs() == 1) return;
  b.Give(2, [&] {
    const Tensor is_padding =
        band.Of(Fill(b.shape(0), Constant(false)), Constant(true));
    return ReshapeToInput(b, 2, SumWhere(is_padding, dy));
  });
}

void SetDiagGradient(Backward& b) {
  const BandGradient band(b, 2);
  const Tensor dy = b.dy();
  const Tensor diagonals = band.Of(dy);
  b.Give(0, [&] { return band.Replaced(dy, ZerosLike(diagonals)); });
  b.set(1, diagonals);
}

}  // namespace unified
