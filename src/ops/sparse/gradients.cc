#include "ops/sparse/gradients.h"

#include <vector>

#include "expr/backward.h"
#include "ops/related_op.h"
#include "unified_api/ops/arithmetic.h"
#include "unified_api/ops/cast.h"
#include "unified_api/ops/complex_parts.h"
#include "unified_api/ops/filling.h"
#include "unified_api/ops/gathering.h"
#include "unified_api/ops/operators.h"
#include "unified_api/ops/reduction.h"
#include "unified_api/ops/segments.h"
#include "unified_api/ops/shaping.h"
#include "unified_api/ops/slicing.h"
#include "unified_api/raw_op.h"

namespace unified {
namespace {

Outputs RunAgain(const Backward& b, std::string_view type,
                 absl::Span<const Tensor> inputs) {
  RawOp op = RelatedOp(b, type);
  for (const ArgSpec& arg : OpRegistry::Global().Find(type)->signature.inputs) {
    const int length = OrThrow(ArgLength(arg, b.attrs()));
    if (arg.is_list()) {
      op.InputList(inputs.first(length));
    } else {
      op.Input(inputs[0]);
    }
    inputs.remove_prefix(length);
  }
  return op.RunAll();
}

// The op moves numbers in place of the elements, which says where each went.
void UndoMoves(Backward& b, std::string_view op) {
  std::vector<Tensor> inputs;
  Tensor total = Constant(0);
  DType dtype = DType::kInvalid;
  for (int i = 0; i < b.num_inputs(); ++i) {
    if (!IsDifferentiable(b.dtype(i))) {
      inputs.push_back(b.input(i));
      continue;
    }
    dtype = b.dtype(i);
    const Tensor first = total;
    total = first + Prod(b.shape(i), {0});
    inputs.push_back(Reshape(Range(first, total), b.shape(i)));
  }
  int output = 0;
  const DTypeList dtypes = OrThrow(
      ArgTypes(OpRegistry::Global().Find(op)->signature.outputs, b.attrs()));
  while (dtypes[output] != dtype) ++output;
  const Tensor sums =
      UnsortedSegmentSum(b.dy(output), RunAgain(b, op, inputs)[output], total);
  for (int i = 0; i < b.num_inputs(); ++i) {
    b.Give(i, [&] { return Gather(sums, inputs[i]); });
  }
}

Tensor ConjugateIf(bool wanted, const Tensor& x) {
  return wanted && IsComplex(x.dtype()) ? Conj(x) : x;
}

}  // namespace

GradientRule MovedElementsGradient(std::string_view op) {
  return [op](Backward& b) { UndoMoves(b, op); };
}

void SparseAddGradient(Backward& b) {
  // Counts from 1, since an entry whose sum was dropped gets 0.
  const Tensor dy = Concat({Zeros({1}, b.dtype(1)), b.dy(1)});
  const Outputs places = RawOp("SparseAddGrad")
                             .Input(Range(1, Size(dy)))
                             .Inputs(b.input(0), b.input(3), b.output(0))
                             .RunAll();
  b.Give(1, [&] { return Gather(dy, places[0]); });
  b.Give(4, [&] { return Gather(dy, places[1]); });
}

void SparseDenseAddGradient(Backward& b) {
  b.Give(1, [&] { return GatherNd(b.dy(), b.input(0)); });
  b.Give(3, [&] { return b.dy(); });
}

void SparseReduceSumGradient(Backward& b) {
  const Tensor& shape = b.input(2);
  const Tensor rank = Size(shape);
  const Tensor axes = FloorMod(Reshape(b.input(3), {-1, 1}), rank);
  // 1 for the axes that are kept, and 0 for the others.
  const Tensor kept =
      TensorScatterMin(OnesLike(shape), axes, Zeros({Size(axes)}, kInt64));
  b.set(1,
        GatherNd(Reshape(b.dy(), (shape - 1) * kept + 1), b.input(0) * kept));
}

void SparseDenseMatMulGradient(Backward& b) {
  const bool adjoint_a = b.attr<bool>("adjoint_a");
  const bool adjoint_b = b.attr<bool>("adjoint_b");
  const Tensor& indices = b.input(0);
  b.Give(1, [&] {
    const Tensor rows = indices[{kAll, adjoint_a ? 1 : 0}];
    const Tensor columns = indices[{kAll, adjoint_a ? 0 : 1}];
    const Tensor dense = ConjugateIf(
        !adjoint_b, adjoint_b ? Transpose(b.input(3), {1, 0}) : b.input(3));
    return ConjugateIf(adjoint_a,
                       Sum(Gather(b.dy(), rows) * Gather(dense, columns), {1}));
  });
  b.Give(3, [&] {
    const Tensor product = RawOp("SparseTensorDenseMatMul")
                               .Input(indices)
                               .Input(b.input(1))
                               .Input(b.input(2))
                               .Input(b.dy())
                               .Attr("adjoint_a", !adjoint_a)
                               .Run();
    return adjoint_b ? ConjugateIf(true, Transpose(product, {1, 0})) : product;
  });
}

}  // namespace unified
