// Ops that round floats to the values that a few bits could stand for. The
// arithmetic is TensorFlow's, in its order, because the last bit of a product
// decides between two levels. Gradients pass straight through the rounding.

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include "core/op_record.h"
#include "core/status.h"
#include "expr/backward.h"
#include "ops/expected_shape.h"
#include "ops/finite_limit.h"
#include "ops/formula.h"
#include "ops/int_inputs.h"
#include "ops/lowering_parts.h"
#include "ops/related_op.h"
#include "ops/shape_rules.h"

namespace unified {
namespace {

struct Interval {
  Formula Clamp(const Formula& x) const {
    return x.Map(MapOp::kMinimum, max).Map(MapOp::kMaximum, min);
  }
  Formula Holds(const Formula& x) const {
    return min.Map(MapOp::kLessEqual, x)
        .Map(MapOp::kLogicalAnd, x.Map(MapOp::kLessEqual, max));
  }
  Formula IsZero() const {
    return min.Map(MapOp::kEqual, 0)
        .Map(MapOp::kLogicalAnd, max.Map(MapOp::kEqual, 0));
  }

  Formula min;
  Formula max;
};

Formula RoundHalfUp(const Formula& x) { return (x + 0.5).Map(MapOp::kFloor); }

Dims AxesBut(int rank, int64_t kept) {
  Dims axes;
  for (int axis = 0; axis < rank; ++axis) {
    if (axis != kept) axes.push_back(axis);
  }
  return axes;
}

// Where a FakeQuant op has its min and max.
enum class Bounds : uint8_t { kAttrs, kScalars, kPerChannel };

// A gradient op has the incoming gradient before the inputs of the op itself.
absl::Status FakeQuantShapes(ShapeContext& c, Bounds bounds, bool is_gradient) {
  const int64_t bits = c.attr<int64_t>("num_bits");
  if (bits < 2 || bits > 16) {
    return InvalidArgument("num_bits must be from 2 to 16, but is ", bits);
  }
  const int first = is_gradient ? 1 : 0;
  UNIFIED_ASSIGN_OR_RETURN(const Shape shape,
                           ExpectShape(c, 0, "gradients", c.shape(first)));
  c.set_output(0, shape);
  if (bounds == Bounds::kAttrs) {
    if (c.attr<float>("min") < c.attr<float>("max")) return absl::OkStatus();
    return InvalidArgument("min must be less than max, but they are ",
                           c.attr<float>("min"), " and ", c.attr<float>("max"));
  }
  Shape bound;
  if (bounds == Bounds::kPerChannel) {
    UNIFIED_RETURN_IF_ERROR(CheckRankAtLeast(c, first, 1, "inputs"));
    bound = {shape.rank() > 0 ? shape.dims().back() : kAny};
  }
  UNIFIED_ASSIGN_OR_RETURN(bound, ExpectShape(c, first + 1, "min", bound));
  UNIFIED_ASSIGN_OR_RETURN(bound, ExpectShape(c, first + 2, "max", bound));
  for (int i = 1; i < c.num_outputs(); ++i) c.set_output(i, bound);
  return absl::OkStatus();
}

Interval GivenInterval(Lowering& c, Bounds bounds) {
  if (bounds == Bounds::kAttrs) {
    return {{c, c.Number(kFloat, c.attr<float>("min"))},
            {c, c.Number(kFloat, c.attr<float>("max"))}};
  }
  return {{c, c.input(c.num_inputs() - 2)}, {c, c.input(c.num_inputs() - 1)}};
}

// Evenly spaced levels, shifted so that one of them is zero.
struct Levels {
  Interval interval;
  Formula step;
  Formula per_unit;
};

Levels LevelsOf(const OpContext& op, const Interval& given) {
  const Formula first = given.min.Number(op.attr<bool>("narrow_range") ? 1 : 0);
  const Formula last =
      first.Number((int64_t{1} << op.attr<int64_t>("num_bits")) - 1);
  const Formula width = given.max - given.min;
  const Formula step = width / (last - first);
  const Formula exact = Interval{first, last}.Clamp(first - (given.min / step));
  const Formula below = exact.Map(MapOp::kFloor);
  const Formula zero = Choose(exact - below < 0.5, below, below + 1);
  return {{(first - zero) * step, (last - zero) * step},
          step,
          (last - first) / width};
}

absl::Status LowerFakeQuant(Lowering& c, Bounds bounds) {
  const Interval given = GivenInterval(c, bounds);
  const auto [interval, step, per_unit] = LevelsOf(c, given);
  const Formula offset = interval.Clamp({c, c.input(0)}) - interval.min;
  const Formula level =
      bounds == Bounds::kScalars ? offset / step : offset * per_unit;
  const Formula zero_level = RoundHalfUp(-interval.min * per_unit);
  const Formula y = RoundHalfUp(level - zero_level) * step;
  // Variables that have not seen any data yet hold zeros.
  return c.Return(Choose(given.IsZero(), y.Number(0), y).view());
}

absl::Status LowerFakeQuantGradient(Lowering& c, Bounds bounds) {
  const Formula dy(c, c.input(0));
  const Formula x(c, c.input(1));
  const Interval given = GivenInterval(c, bounds);
  const Interval interval = LevelsOf(c, given).interval;
  const Formula is_unset = given.IsZero();
  c.set_output(
      0, Choose(is_unset, dy, dy * interval.Holds(x).Cast(kFloat)).view());
  const int rank = x.view().rank();
  const Dims axes =
      AxesBut(rank, bounds == Bounds::kPerChannel ? rank - 1 : -1);
  for (int i = 1; i < c.num_outputs(); ++i) {
    const Formula is_beyond = i == 1 ? x < interval.min : interval.max < x;
    const View sum =
        c.Reduce(ReduceOp::kSum, (dy * is_beyond.Cast(kFloat)).view(), axes);
    c.set_output(
        i, Choose(is_unset, dy.Number(0), {c, c.Reshape(sum, c.output_dims(i))})
               .view());
  }
  return absl::OkStatus();
}

// The op of `type` takes dy and the inputs, and gives the gradient of each.
GradientRule ByGradientOp(std::string_view type) {
  return [type](Backward& b) {
    RawOp op = RelatedOp(b, type);
    op.Input(b.dy());
    for (int i = 0; i < b.num_inputs(); ++i) op.Input(b.input(i));
    const Outputs gradients = op.RunAll();
    for (int i = 0; i < b.num_inputs(); ++i) {
      b.Give(i, [&] { return gradients[i]; });
    }
  };
}

void AddFakeQuant(OpRegistry& ops, std::string_view name,
                  std::string_view gradient_name, Bounds bounds,
                  std::string_view summary) {
  const auto define = [&](OpBuilder op, bool is_gradient) {
    if (bounds == Bounds::kAttrs) {
      op.Attrs({"min: float = -6", "max: float = 6"});
    }
    op.Attrs({"num_bits: int = 8", "narrow_range: bool = false"});
    if (is_gradient) op.Inputs({"gradients: float"});
    op.Inputs({"inputs: float"});
    if (bounds != Bounds::kAttrs) op.Inputs({"min: float", "max: float"});
    return op
        .Shapes([=](ShapeContext& c) {
          return FakeQuantShapes(c, bounds, is_gradient);
        })
        .Lower([=](Lowering& c) {
          return is_gradient ? LowerFakeQuantGradient(c, bounds)
                             : LowerFakeQuant(c, bounds);
        });
  };
  OpBuilder forward = define(ops.Add(name, summary), false);
  forward.Outputs({"outputs: float"});
  OpBuilder backward = define(
      ops.Add(gradient_name, "The gradient of the op without this ending."),
      true);
  if (bounds == Bounds::kAttrs) {
    forward.Gradient({"inputs"}, ByGradientOp(gradient_name));
    backward.Outputs({"backprops: float"});
  } else {
    forward.Gradient({"inputs", "min", "max"}, ByGradientOp(gradient_name));
    backward.Outputs({"backprops_wrt_input: float", "backprop_wrt_min: float",
                      "backprop_wrt_max: float"});
  }
}

// QuantizeAndDequantize has a range for each position along this axis, or one
// for all if it is -1.
int64_t AxisOf(const OpContext& op) {
  const int64_t* axis = op.attrs().FindAs<int64_t>("axis");
  return axis != nullptr ? *axis : -1;
}

absl::StatusOr<Shape> RangeShape(const OpContext& op, const Shape& input) {
  const int64_t axis = AxisOf(op);
  if (axis == -1) return Shape{};
  if (axis < -1 || axis >= (input.has_rank() ? input.rank() : kMaxRank)) {
    return InvalidArgument("axis must be -1 or an axis of the input ", input,
                           ", but is ", axis);
  }
  return Shape{input[static_cast<int>(axis)]};
}

absl::Status CheckOrdered(double min, double max) {
  if (min <= max) return absl::OkStatus();
  return InvalidArgument("input_min must not exceed input_max, but they are ",
                         min, " and ", max);
}

// `ends` holds all the minima, and then the maxima.
absl::Status CheckAllOrdered(const Array& ends) {
  const absl::Span<const double> values = ends.values<double>();
  const size_t count = values.size() / 2;
  for (size_t i = 0; i < count; ++i) {
    UNIFIED_RETURN_IF_ERROR(CheckOrdered(values[i], values[count + i]));
  }
  return absl::OkStatus();
}

absl::Status QuantizeShapes(ShapeContext& c) {
  std::optional<int64_t> bits = c.attr<int64_t>("num_bits");
  if (c.num_inputs() == 4) {
    UNIFIED_RETURN_IF_ERROR(CheckScalar(c, 3, "num_bits"));
    bits = KnownInt(c, 3);
  }
  const int most = c.attr<bool>("signed_input") ? 61 : 62;
  if (bits && (*bits < 1 || *bits > most)) {
    return InvalidArgument("num_bits must be from 1 to ", most, ", but is ",
                           *bits);
  }
  UNIFIED_ASSIGN_OR_RETURN(const Shape range, RangeShape(c, c.shape(0)));
  c.set_output(0, c.shape(0));
  if (!c.attr<bool>("range_given")) return absl::OkStatus();
  if (c.num_inputs() == 1) {
    return CheckOrdered(c.attr<float>("input_min"), c.attr<float>("input_max"));
  }
  if (range.rank() == 0) {
    UNIFIED_RETURN_IF_ERROR(CheckScalarLike(c, 1, "input_min"));
    return CheckScalarLike(c, 2, "input_max");
  }
  UNIFIED_RETURN_IF_ERROR(ExpectShape(c, 1, "input_min", range).status());
  return ExpectShape(c, 2, "input_max", range).status();
}

// An end of the range, shaped to broadcast against the first input.
Formula RangeEnd(Lowering& c, int input) {
  Dims dims(c.input(0).rank(), 1);
  if (AxisOf(c) >= 0) dims[AxisOf(c)] = c.input(input).num_elements();
  return {c, c.Reshape(WidenedInput(c, input).view(), dims)};
}

Interval CheckedInterval(Lowering& c) {
  const auto row = [&](int input) {
    return c.Reshape(c.Cast(c.input(input), kDouble),
                     {c.input(input).num_elements()});
  };
  const View min = AfterCheck<CheckAllOrdered>(c, c.Concat({row(1), row(2)}, 0),
                                               RangeEnd(c, 1).view());
  return {{c, min}, RangeEnd(c, 2)};
}

Interval QuantizedInterval(Lowering& c, const Formula& x) {
  if (!c.attr<bool>("range_given")) {
    const Dims axes = AxesBut(x.view().rank(), AxisOf(c));
    return {{c, c.Reduce(ReduceOp::kMin, x.view(), axes)},
            {c, c.Reduce(ReduceOp::kMax, x.view(), axes)}};
  }
  if (c.num_inputs() > 1) return CheckedInterval(c);
  return {x.Number(c.attr<float>("input_min")),
          x.Number(c.attr<float>("input_max"))};
}

// Zero is level 0, and the scale is the greatest at which both ends of the
// interval still have a level.
absl::Status LowerQuantize(Lowering& c) {
  const int64_t bits =
      c.num_inputs() == 4 ? c.ints(3)[0] : c.attr<int64_t>("num_bits");
  const bool is_signed = c.attr<bool>("signed_input");
  const int64_t highest = (int64_t{1} << (is_signed ? bits - 1 : bits)) - 1;
  const int64_t lowest =
      is_signed ? -highest - (c.attr<bool>("narrow_range") ? 0 : 1) : 0;

  Formula x = WidenedInput(c, 0);
  const auto [min, max] = QuantizedInterval(c, x);
  const Formula first = x.Number(static_cast<double>(lowest));
  const Formula last = x.Number(static_cast<double>(highest));
  const Formula unlimited = x.Number(FiniteLimit(x.dtype(), /*least=*/false));
  const Formula for_min = Choose(first * min > 0, first / min, unlimited);
  const Formula for_max = Choose(last * max > 0, last / max, unlimited);
  const Formula min_decides = for_min < for_max;
  const Formula step = Choose(min_decides, min / first, max / last);
  if (c.attr<bool>("range_given")) {
    x = Interval{Choose(min_decides, min, first * step),
                 Choose(min_decides, last * step, max)}
            .Clamp(x);
  }
  const Formula scaled = x * Choose(min_decides, for_min, for_max);
  const Formula level = c.attr<std::string>("round_mode") == "HALF_UP"
                            ? RoundHalfUp(scaled)
                            : scaled.Map(MapOp::kRound);
  return c.Return((level * step).Cast(c.output_dtype()).view());
}

absl::Status QuantizeGradientShapes(ShapeContext& c) {
  UNIFIED_ASSIGN_OR_RETURN(const Shape shape,
                           ExpectShape(c, 0, "gradients", c.shape(1)));
  UNIFIED_ASSIGN_OR_RETURN(Shape range, RangeShape(c, shape));
  UNIFIED_ASSIGN_OR_RETURN(range, ExpectShape(c, 2, "input_min", range));
  UNIFIED_ASSIGN_OR_RETURN(range, ExpectShape(c, 3, "input_max", range));
  c.set_output(0, shape);
  c.set_output(1, range);
  c.set_output(2, range);
  return absl::OkStatus();
}

absl::Status LowerQuantizeGradient(Lowering& c) {
  const Formula x = WidenedInput(c, 1);
  const Formula mask =
      Interval{RangeEnd(c, 2), RangeEnd(c, 3)}.Holds(x).Cast(x.dtype());
  c.set_output(0, (WidenedInput(c, 0) * mask).Cast(c.output_dtype()).view());
  for (const int i : {1, 2}) {
    c.set_output(i, Broadcast(c.Number(c.output_dtype(), 0), c.output_dims(i)));
  }
  return absl::OkStatus();
}

void PassStraightThrough(Backward& b) {
  b.Give(0, [&] { return InPlaceOfAnOp(b.dy()); });
}

void AddQuantizeAndDequantize(OpRegistry& ops) {
  constexpr std::string_view kType = "T: {floating}";
  constexpr std::string_view kSigned = "signed_input: bool = true";
  constexpr std::string_view kBits = "num_bits: int = 8";
  constexpr std::string_view kGiven = "range_given: bool = false";
  constexpr std::string_view kNarrow = "narrow_range: bool = false";
  constexpr std::string_view kAxis = "axis: int = -1";
  const auto add = [&](std::string_view name, OpBuilder::Specs attrs,
                       OpBuilder::Specs inputs) {
    return ops
        .Add(name, "Rounds to evenly spaced levels, of which level 0 is zero.")
        .Attrs(attrs)
        .Inputs(inputs)
        .Outputs({"output: T"})
        .Shapes(QuantizeShapes)
        .Lower(UnlessEmpty(LowerQuantize));
  };
  const OpBuilder::Specs with_rounding = {
      kSigned,
      kBits,
      kGiven,
      kType,
      "round_mode: {'HALF_TO_EVEN', 'HALF_UP'} = 'HALF_TO_EVEN'",
      kNarrow,
      kAxis};
  const OpBuilder::Specs with_range = {"input: T", "input_min: T",
                                       "input_max: T"};
  add("QuantizeAndDequantize",
      {kSigned, kBits, kGiven, "input_min: float = 0", "input_max: float = 0",
       kType},
      {"input: T"})
      .Gradient({}, PassStraightThrough);
  add("QuantizeAndDequantizeV2", with_rounding, with_range)
      .Gradient({}, PassStraightThrough);
  add("QuantizeAndDequantizeV3",
      {kSigned, "range_given: bool = true", kType, kNarrow, kAxis}, with_range)
      .Inputs({"num_bits: int32"})
      .ReadsValuesOf({"num_bits"})
      .Gradient({}, PassStraightThrough);
  add("QuantizeAndDequantizeV4", with_rounding, with_range)
      .Gradient({"input", "input_min", "input_max"},
                ByGradientOp("QuantizeAndDequantizeV4Grad"));
  ops.Add("QuantizeAndDequantizeV4Grad",
          "The gradient of QuantizeAndDequantizeV4.")
      .Attrs({kType, kAxis})
      .Inputs({"gradients: T"})
      .Inputs(with_range)
      .Outputs({"input_backprop: T", "input_min_backprop: T",
                "input_max_backprop: T"})
      .Shapes(QuantizeGradientShapes)
      .Lower(LowerQuantizeGradient);
}

const OpFamily kQuantizationOps([](OpRegistry& ops) {
  AddFakeQuant(ops, "FakeQuantWithMinMaxArgs",
               "FakeQuantWithMinMaxArgsGradient", Bounds::kAttrs,
               "Rounds to evenly spaced levels from about min to max.");
  AddFakeQuant(ops, "FakeQuantWithMinMaxVars",
               "FakeQuantWithMinMaxVarsGradient", Bounds::kScalars,
               "FakeQuantWithMinMaxArgs, with min and max as inputs.");
  AddFakeQuant(ops, "FakeQuantWithMinMaxVarsPerChannel",
               "FakeQuantWithMinMaxVarsPerChannelGradient", Bounds::kPerChannel,
               "FakeQuantWithMinMaxVars, with a range for each channel.");
  AddQuantizeAndDequantize(ops);
});

}  // namespace
}  // namespace unified
