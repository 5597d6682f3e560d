// Maxima of windows that are no plain pools: with a filter added, or with their
// positions.

#include <cstdint>
#include <limits>

#include "core/op_record.h"
#include "core/program/indexing.h"
#include "core/shape_inference.h"
#include "core/status.h"
#include "expr/backward.h"
#include "ops/accumulation.h"
#include "ops/expected_shape.h"
#include "ops/finite_limit.h"
#include "ops/formula.h"
#include "ops/images/image_helpers.h"
#include "ops/lowering_parts.h"
#include "ops/nn/pooling.h"
#include "ops/nn/window.h"
#include "ops/related_op.h"
#include "ops/size_arithmetic.h"
#include "ops/working_memory.h"

namespace unified {
namespace {

absl::StatusOr<Windows> PlaceFilter(const OpContext& op, const Dims& images,
                                    const Dims& filter) {
  return PlaceWindows(op, ImageLayout(op, 2), images, {filter[0], filter[1]},
                      "rates");
}

absl::Status DilationShapes(ShapeContext& c) {
  UNIFIED_ASSIGN_OR_RETURN(const Dims images, ImageDims(c, 0, "the input"));
  UNIFIED_ASSIGN_OR_RETURN(
      const Shape filter, ExpectShape(c, 1, "filter", {kAny, kAny, images[3]}));
  UNIFIED_ASSIGN_OR_RETURN(const Windows windows,
                           PlaceFilter(c, images, filter.dims()));
  c.set_output(0, Shape(WindowedDims(images[0], windows, filter[2])));
  return absl::OkStatus();
}

// Where `count` taps from `first` on lie, as [windows, count].
absl::StatusOr<Formula> TapPositions(Lowering& c, const WindowAxis& axis,
                                     int64_t first, int64_t count) {
  UNIFIED_ASSIGN_OR_RETURN(const int64_t length,
                           MultiplySizes(axis.output, count));
  UNIFIED_ASSIGN_OR_RETURN(
      const View table, IndexTable(c, length, [&](int64_t i) {
        return (i / count * axis.stride) +
               ((first + (i % count)) * axis.dilation) - axis.before;
      }));
  return Formula(c, c.Reshape(table, {axis.output, count}));
}

Formula IsInside(const Formula& positions, const WindowAxis& axis) {
  return (positions > -1).Map(MapOp::kLogicalAnd, positions < axis.input);
}

// A row of the filter at a time, to bound the memory.
absl::Status LowerDilation(Lowering& c) {
  const View& filter = c.input(1);
  const DType dtype = AccumulatorType(filter.dtype);
  UNIFIED_ASSIGN_OR_RETURN(const Windows windows,
                           PlaceFilter(c, c.input(0).dims, filter.dims));
  const WindowAxis& y = windows[0];
  const WindowAxis& x = windows[1];
  UNIFIED_RETURN_IF_ERROR(CheckRoomToUnroll(y.taps, /*steps=*/12));
  UNIFIED_ASSIGN_OR_RETURN(const Formula columns,
                           TapPositions(c, x, 0, x.taps));
  const View in_row =
      c.Reshape(IsInside(columns, x).view(), {x.output, x.taps, 1});
  const Formula lowest(
      c, c.Number(dtype, FiniteLimit(filter.dtype, /*least=*/true)));
  Formula best = lowest;
  for (int64_t tap = 0; tap < y.taps; ++tap) {
    UNIFIED_ASSIGN_OR_RETURN(const Formula rows, TapPositions(c, y, tap, 1));
    const View picked =
        Gather(c, c.input(0), c.Reshape(rows.view(), {y.output}),
               {.axis = kHeightAxis, .out_of_range = OutOfRange::kSkip});
    // [batch, rows, columns, taps, channels]
    const Formula patches(
        c, Gather(c, picked, columns.view(),
                  {.axis = kWidthAxis, .out_of_range = OutOfRange::kSkip}));
    const Formula sums = patches + Formula(c, SliceAxis(filter, 0, tap, 1));
    const Formula is_inside =
        Formula(c, c.Reshape(IsInside(rows, y).view(), {y.output, 1, 1, 1}))
            .Map(MapOp::kLogicalAnd, {c, in_row});
    const Formula terms = Choose(is_inside, sums.Cast(dtype), lowest);
    best = best.Map(MapOp::kMaximum,
                    {c, c.Reduce(ReduceOp::kMax, terms.view(), {3})});
  }
  return c.Return(c.Reshape(best.Cast(filter.dtype).view(), c.output_dims()));
}

absl::StatusOr<Windows> PlacePool(const OpContext& op, const Dims& images) {
  const ImageLayout layout(op, 2);
  UNIFIED_ASSIGN_OR_RETURN(const Dims taps, layout.ReadSpatial(op, "ksize"));
  return PlaceWindows(op, layout, images, taps);
}

absl::Status ArgmaxPoolShapes(ShapeContext& c) {
  UNIFIED_ASSIGN_OR_RETURN(const Dims images, ImageDims(c, 0, "the input"));
  UNIFIED_ASSIGN_OR_RETURN(const Windows windows, PlacePool(c, images));
  if (c.attr<DType>("Targmax") == kInt32 &&
      c.shape(0).num_elements() > std::numeric_limits<int32_t>::max()) {
    return InvalidArgument("int32 cannot number the elements of ", c.shape(0));
  }
  for (const int i : {0, 1}) {
    c.set_output(i, Shape(WindowedDims(images[0], windows, images[3])));
  }
  return absl::OkStatus();
}

absl::Status LowerArgmaxPool(Lowering& c) {
  const Dims& dims = c.input(0).dims;
  if (c.input(0).num_elements() == 0) {
    for (const int i : {0, 1}) {
      c.set_output(i,
                   Broadcast(c.Number(c.output_dtype(i), 0), c.output_dims(i)));
    }
    return absl::OkStatus();
  }
  const DType dtype = c.output_dtype();
  const View images =
      c.Cast(c.input(0), IsInteger(dtype) ? kInt64 : AccumulatorType(dtype));
  UNIFIED_ASSIGN_OR_RETURN(const Windows windows, PlacePool(c, dims));
  c.set_output(0, c.Cast(Pool(c, PoolOp::kMax, windows, {images}), dtype));

  const int64_t per_image =
      c.attr<bool>("include_batch_in_index") ? dims[1] * dims[2] * dims[3] : 0;
  UNIFIED_ASSIGN_OR_RETURN(const View firsts,
                           IndexTable(c, dims[0] * dims[3], [&](int64_t i) {
                             return (i / dims[3] * per_image) + (i % dims[3]);
                           }));
  const Formula pixels(c, Pool(c, PoolOp::kArgMax, windows, {images}));
  const Formula positions =
      (pixels.Cast(kInt64) * dims[3]) +
      Formula(c, c.Reshape(firsts, {dims[0], 1, 1, dims[3]}));
  c.set_output(1, positions.Cast(c.output_dtype(1)).view());
  return absl::OkStatus();
}

const OpFamily kMorphologyOps([](OpRegistry& ops) {
  ops.Add("Dilation2D", "The greatest sum of a filter and each window.")
      .Attrs({"T: {real}", "strides: list(int) >= 4", "rates: list(int) >= 4",
              "padding: {'SAME', 'VALID'}"})
      .Inputs({"input: T", "filter: T"})
      .Outputs({"output: T"})
      .Shapes(DilationShapes)
      .Lower(UnlessEmpty(LowerDilation));
  ops.Add("MaxPoolWithArgmax", "MaxPool, and where each maximum lies.")
      .Attrs({"ksize: list(int) >= 4", "strides: list(int) >= 4",
              "Targmax: {int32, int64} = int64", "padding: {'SAME', 'VALID'}",
              "include_batch_in_index: bool = false",
              "T: {floating, signed, uint8, uint16, uint32}"})
      .Inputs({"input: T"})
      .Outputs({"output: T", "argmax: Targmax"})
      .Shapes(ArgmaxPoolShapes)
      .Lower(LowerArgmaxPool)
      .Gradient({"input", "output"}, [](Backward& b) {
        b.set(0, RelatedOp(b, "MaxPoolGrad")
                     .Inputs(b.input(0), b.output(), b.dy())
                     .Run());
      });
});

}  // namespace
}  // namespace unified
