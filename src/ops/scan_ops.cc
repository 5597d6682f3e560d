// Running sums and products along an axis.

#include <cstdint>
#include <optional>

#include "core/lowering.h"
#include "core/op_record.h"
#include "core/shape_inference.h"
#include "core/shapes.h"
#include "core/status.h"
#include "ops/accumulation.h"
#include "ops/int_inputs.h"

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

void Define(OpBuilder builder, ReduceOp op) {
  builder
      .Attrs({"exclusive: bool = false", "reverse: bool = false", "T: {number}",
              "Tidx: {int32, int64} = int32"})
      .Inputs({"x: T", "axis: Tidx"})
      .Outputs({"out: T"})
      .ReadsValuesOf({"axis"})
      .Shapes(ScanShape)
      .Lower([op](Lowering& c) { return LowerScan(c, op); });
}

const OpFamily kFamily([](OpRegistry& ops) {
  Define(ops.Add("Cumsum", "The running sums along an axis."), ReduceOp::kSum);
  Define(ops.Add("Cumprod", "The running products along an axis."),
         ReduceOp::kProd);
});

}  // namespace
}  // namespace unified
