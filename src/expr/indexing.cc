// The builders of the ops that take or give indices.

#include <array>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "unified_api/ops/diagonals.h"
#include "unified_api/ops/gathering.h"
#include "unified_api/ops/searching.h"
#include "unified_api/ops/segments.h"
#include "unified_api/raw_op.h"

namespace unified {
namespace {

// Numbers in a list take `dtype`, where an op wants two inputs to agree.
Tensor IntsAs(const Ints& ints, DType dtype) {
  Tensor tensor = ints.ToTensor();
  if (tensor.dtype() == dtype) return tensor;
  return RawOp("Cast")
      .At(ints.location())
      .Input(tensor)
      .Attr("DstT", dtype)
      .Run();
}

Tensor TensorScatter(std::string_view op, const Operand& x,
                     const Operand& indices, const Operand& updates) {
  return RawOp(op).Input(x).Input(indices).Input(updates, x.dtype()).Run();
}

Tensor Segments(std::string_view op, const Operand& x, const Ints& ids) {
  return RawOp(op).Input(x).IntsInput(ids).Run();
}

Tensor SparseSegments(std::string_view op, const Operand& x,
                      const Ints& indices, const Ints& ids,
                      const std::optional<Operand>& count) {
  RawOp raw(std::string(op).append(count ? "WithNumSegments" : ""));
  raw.Input(x).IntsInput(indices).IntsInput(ids);
  if (count) raw.Input(*count);
  return raw.Run();
}

Tensor UnsortedSegments(std::string_view op, const Operand& x, const Ints& ids,
                        const Operand& count) {
  return RawOp(op).Input(x).IntsInput(ids).Input(count).Run();
}

Tensor RunAligned(RawOp& op, DiagonalAlignment align) {
  constexpr std::array kNames = {"RIGHT_LEFT", "LEFT_RIGHT", "LEFT_LEFT",
                                 "RIGHT_RIGHT"};
  return op.Attr("align", kNames.at(static_cast<size_t>(align))).Run();
}

}  // namespace

Tensor Gather(const Operand& x, const Ints& indices,
              const GatherOptions& options) {
  return RawOp("GatherV2")
      .Input(x)
      .IntsInput(indices)
      .Input(options.axis)
      .Attr("batch_dims", options.batch_dims)
      .Run();
}

Tensor GatherNd(const Operand& x, const Operand& indices) {
  return RawOp("GatherNd").Input(x).Input(indices).Run();
}

Tensor ScatterNd(const Operand& indices, const Operand& updates,
                 const Ints& shape) {
  return RawOp("ScatterNd")
      .Input(indices)
      .Input(updates)
      .Input(IntsAs(shape, indices.dtype()))
      .Run();
}

Tensor TensorScatterUpdate(const Operand& x, const Operand& indices,
                           const Operand& updates) {
  return TensorScatter("TensorScatterUpdate", x, indices, updates);
}
Tensor TensorScatterAdd(const Operand& x, const Operand& indices,
                        const Operand& updates) {
  return TensorScatter("TensorScatterAdd", x, indices, updates);
}
Tensor TensorScatterSub(const Operand& x, const Operand& indices,
                        const Operand& updates) {
  return TensorScatter("TensorScatterSub", x, indices, updates);
}
Tensor TensorScatterMin(const Operand& x, const Operand& indices,
                        const Operand& updates) {
  return TensorScatter("TensorScatterMin", x, indices, updates);
}
Tensor TensorScatterMax(const Operand& x, const Operand& indices,
                        const Operand& updates) {
  return TensorScatter("TensorScatterMax", x, indices, updates);
}

Tensor SparseToDense(const Operand& indices, const Ints& shape,
                     const Operand& values,
                     const SparseToDenseOptions& options) {
  return RawOp("SparseToDense")
      .Input(indices)
      .Input(IntsAs(shape, indices.dtype()))
      .Inputs(values, options.default_value)
      .Attr("validate_indices", options.validate_indices)
      .Run();
}

Tensor OneHot(const Operand& indices, const Operand& depth,
              const OneHotOptions& options) {
  DType dtype = options.dtype;
  for (const Operand* value : {&options.off, &options.on}) {
    if (value->number() == nullptr) dtype = value->dtype();
  }
  return RawOp("OneHot")
      .Input(indices)
      .Input(depth, kInt32)
      .Input(options.on, dtype)
      .Input(options.off, dtype)
      .Attr("axis", options.axis)
      .Run();
}

std::vector<Tensor> DynamicPartition(const Operand& x,
                                     const Operand& partitions, int64_t count) {
  return RawOp("DynamicPartition")
      .Input(x)
      .Input(partitions)
      .Attr("num_partitions", count)
      .RunAll();
}

Tensor DynamicStitch(absl::Span<const Tensor> indices,
                     absl::Span<const Tensor> parts) {
  return RawOp("DynamicStitch").InputList(indices).InputList(parts).Run();
}

Tensor SegmentSum(const Operand& x, const Ints& ids) {
  return Segments("SegmentSum", x, ids);
}
Tensor SegmentMean(const Operand& x, const Ints& ids) {
  return Segments("SegmentMean", x, ids);
}
Tensor SegmentProd(const Operand& x, const Ints& ids) {
  return Segments("SegmentProd", x, ids);
}
Tensor SegmentMax(const Operand& x, const Ints& ids) {
  return Segments("SegmentMax", x, ids);
}
Tensor SegmentMin(const Operand& x, const Ints& ids) {
  return Segments("SegmentMin", x, ids);
}

Tensor SparseSegmentSum(const Operand& x, const Ints& indices, const Ints& ids,
                        const std::optional<Operand>& count) {
  return SparseSegments("SparseSegmentSum", x, indices, ids, count);
}
Tensor SparseSegmentMean(const Operand& x, const Ints& indices, const Ints& ids,
                         const std::optional<Operand>& count) {
  return SparseSegments("SparseSegmentMean", x, indices, ids, count);
}
Tensor SparseSegmentSqrtN(const Operand& x, const Ints& indices,
                          const Ints& ids,
                          const std::optional<Operand>& count) {
  return SparseSegments("SparseSegmentSqrtN", x, indices, ids, count);
}

Tensor UnsortedSegmentSum(const Operand& x, const Ints& ids,
                          const Operand& count) {
  return UnsortedSegments("UnsortedSegmentSum", x, ids, count);
}
Tensor UnsortedSegmentProd(const Operand& x, const Ints& ids,
                           const Operand& count) {
  return UnsortedSegments("UnsortedSegmentProd", x, ids, count);
}
Tensor UnsortedSegmentMax(const Operand& x, const Ints& ids,
                          const Operand& count) {
  return UnsortedSegments("UnsortedSegmentMax", x, ids, count);
}
Tensor UnsortedSegmentMin(const Operand& x, const Ints& ids,
                          const Operand& count) {
  return UnsortedSegments("UnsortedSegmentMin", x, ids, count);
}

Tensor Bincount(const Operand& x, const Operand& size,
                const BincountOptions& options) {
  return RawOp("DenseBincount")
      .Inputs(x, size)
      .Input(options.weights ? *options.weights : Constant({}, kInt32))
      .Attr("binary_output", options.binary)
      .Run();
}

TopKResult TopK(const Operand& x, const Operand& k) {
  const Outputs outputs = RawOp("TopKV2").Input(x).Input(k).RunAll();
  return {outputs[0], outputs[1]};
}

Tensor InTopK(const Operand& predictions, const Ints& targets,
              const Operand& k) {
  return RawOp("InTopKV2")
      .Input(predictions)
      .Inputs(targets.ToTensor(), k)
      .Run();
}

Tensor LowerBound(const Operand& sorted, const Operand& values) {
  return RawOp("LowerBound").Inputs(sorted, values).Run();
}
Tensor UpperBound(const Operand& sorted, const Operand& values) {
  return RawOp("UpperBound").Inputs(sorted, values).Run();
}

Tensor Bucketize(const Operand& x, std::vector<float> boundaries) {
  return RawOp("Bucketize")
      .Input(x)
      .Attr("boundaries", std::move(boundaries))
      .Run();
}

ListDiffResult ListDiff(const Operand& x, const Operand& y) {
  const Outputs outputs = RawOp("ListDiff").Inputs(x, y).RunAll();
  return {outputs[0], outputs[1]};
}

UniqueResult Unique(const Operand& x) {
  const Outputs outputs = RawOp("Unique").Input(x).RunAll();
  return {outputs[0], outputs[1]};
}

UniqueWithCountsResult UniqueWithCounts(const Operand& x) {
  const Outputs outputs = RawOp("UniqueWithCounts").Input(x).RunAll();
  return {outputs[0], outputs[1], outputs[2]};
}

Tensor MatrixDiag(const Operand& diagonals, const DiagonalOptions& options) {
  return RunAligned(RawOp("MatrixDiagV3")
                        .Input(diagonals)
                        .IntsInput(options.k)
                        .Input(options.rows, kInt32)
                        .Input(options.columns, kInt32)
                        .Input(options.padding, diagonals.dtype()),
                    options.align);
}

Tensor MatrixDiagPart(const Operand& x, const DiagonalOptions& options) {
  return RunAligned(RawOp("MatrixDiagPartV3")
                        .Input(x)
                        .IntsInput(options.k)
                        .Input(options.padding, x.dtype()),
                    options.align);
}

Tensor MatrixSetDiag(const Operand& x, const Operand& diagonals,
                     const DiagonalOptions& options) {
  return RunAligned(
      RawOp("MatrixSetDiagV3").Inputs(x, diagonals).IntsInput(options.k),
      options.align);
}

Tensor MatrixBandPart(const Operand& x, const Operand& below,
                      const Operand& above) {
  return RawOp("MatrixBandPart").Input(x).Inputs(below, above).Run();
}

}  // namespace unified
