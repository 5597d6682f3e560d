// Running sums and products along an axis.

#include <cstdint>
#include <optional>

#include "core/op_record.h"
#include "core/program/lowering.h"
#include "core/shape_inference.h"
#include "core/shapes.h"
#include "core/status.h"
#include "ops/accumulation.h"
#include "ops/chain_rule.h"
#include "ops/int_inputs.h"
#include "unified_api/ops/cumulative.h"
#include "unified_api/ops/numerics.h"
#include "unified_api/ops/operators.h"

namespace unified {
namespace {

absl::Status ScanShape(ShapeContext& c) {
  UNIFIED_RETURN_IF_ERROR(CheckScalar(c, 1, "the axis"));
  const Shape& shape = c.shape(0);
  const std::optional<int64_t> axis = KnownInt(c, 1);
  if (axis && shape.has_rank()) {
    UNIFIED_RETURN_IF_ERROR(NormalizeAxis(*axis, shape.rank()).status());
  }
  c.set_output(0, shape);
  return absl::OkStatus();
}

absl::Status LowerScan(Lowering& c, ReduceOp op) {
  const View& x = c.input(0);
  UNIFIED_ASSIGN_OR_RETURN(const int axis,
                           NormalizeAxis(c.ints(1)[0], x.rank()));
  Dims dims = {1, x.dims[axis], 1};
  for (int i = 0; i < x.rank(); ++i) {
    if (i != axis) dims[i < axis ? 0 : 2] *= x.dims[i];
  }
  const View wide = c.Dense(c.Cast(x, AccumulatorType(x.dtype)));
  const View result = c.Allocate(wide.dtype, x.dims);
  c.Emit(ScanPrimitive{op, c.attr<bool>("exclusive"), c.attr<bool>("reverse")},
         {c.Reshape(wide, dims)}, {c.Reshape(result, dims)});
  return c.Return(c.Cast(result, x.dtype));
}

// Sums, for each element, the `terms` of the results that it went into.
Tensor SumBack(const Backward& b, const Tensor& terms) {
  return Cumsum(terms, b.input(1),
                {.exclusive = b.attr<bool>("exclusive"),
                 .reverse = !b.attr<bool>("reverse")});
}

// As in TensorFlow, an element that is 0 gets 0.
void CumprodGradient(Backward& b) {
  const Tensor sums = SumBack(b, b.dy() * ConjIfComplex(b.output()));
  b.set(0, DivNoNan(sums, ConjIfComplex(b.input(0))));
}

OpBuilder Define(OpBuilder builder, ReduceOp op) {
  return builder
      .Attrs({"exclusive: bool = false", "reverse: bool = false", "T: {number}",
              "Tidx: {int32, int64} = int32"})
      .Inputs({"x: T", "axis: Tidx"})
      .Outputs({"out: T"})
      .ReadsValuesOf({"axis"})
      .Shapes(ScanShape)
      .Lower([op](Lowering& c) { return LowerScan(c, op); });
}

const OpFamily kScanOps([](OpRegistry& ops) {
  Define(ops.Add("Cumsum", "The running sums along an axis."), ReduceOp::kSum)
      .Gradient({}, [](Backward& b) { b.set(0, SumBack(b, b.dy())); });
  Define(ops.Add("Cumprod", "The running products along an axis."),
         ReduceOp::kProd)
      .Gradient({"x", "out"}, CumprodGradient);
});

}  // namespace
}  // namespace unified
