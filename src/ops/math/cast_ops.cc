// Changes of dtype.

#include <cstdint>
#include <optional>
#include <utility>

#include "core/op_record.h"
#include "core/program/lowering.h"
#include "core/shape_inference.h"
#include "core/status.h"
#include "expr/backward.h"
#include "ops/elementwise.h"
#include "unified_api/ops/cast.h"

namespace unified {
namespace {

bool IsNumberOrBool(DType dtype) {
  return IsFloating(dtype) || IsInteger(dtype) || IsComplex(dtype) ||
         dtype == kBool;
}

absl::Status CastShape(ShapeContext& c) {
  const DType from = c.attr<DType>("SrcT");
  const DType to = c.attr<DType>("DstT");
  if (from != to && !(IsNumberOrBool(from) && IsNumberOrBool(to))) {
    return Unimplemented("cannot cast ", from, " to ", to,
                         "; only numbers and bools can be cast");
  }
  c.set_output(0, c.shape(0));
  const auto is_followed = [](DType dtype) {
    return dtype == kInt32 || dtype == kInt64;
  };
  if (is_followed(from) && is_followed(to) &&
      c.shape(0).num_elements() <= kMaxFollowedInts) {
    if (std::optional<PartialInts> ints = c.partial_ints(0)) {
      SetOutputIntsThatFit(c, *std::move(ints));
    }
  }
  return absl::OkStatus();
}

// The dtype of the real and imaginary parts.
DType PartType(DType dtype) {
  if (!IsComplex(dtype)) return dtype;
  return dtype == kComplex64 ? kFloat : kDouble;
}

int FractionBits(DType floating) {
  if (floating == kBFloat16) return 7;
  if (floating == kHalf) return 10;
  return floating == kFloat ? 23 : 52;
}

// Clears the last `count` bits of floats or doubles. NaN stays NaN.
View ClearLowBits(Lowering& c, const View& x, int count) {
  const DType integer = x.dtype == kFloat ? kInt32 : kInt64;
  const View mask = c.Number(integer, -(int64_t{1} << count));
  const View bits = c.Map(MapOp::kBitwiseAnd, {c.Bitcast(x, integer), mask});
  return c.Map(MapOp::kSelect,
               {c.Map(MapOp::kEqual, {x, x}), c.Bitcast(bits, x.dtype), x});
}

absl::Status LowerCast(Lowering& c) {
  View x = c.input(0);
  const DType from = PartType(x.dtype);
  const DType to = PartType(c.output_dtype());
  // To bfloat16, TensorFlow truncates only float32, and rounds the rest.
  const bool truncates =
      c.attr<bool>("Truncate") && (to != kBFloat16 || x.dtype == kFloat);
  if (truncates && IsFloating(from) && IsFloating(to) &&
      ElementSize(to) < ElementSize(from)) {
    const int lost = FractionBits(from) - FractionBits(to);
    x = IsComplex(x.dtype)
            ? c.Bitcast(ClearLowBits(c, c.Bitcast(x, from), lost), x.dtype)
            : ClearLowBits(c, x, lost);
  }
  return c.Return(c.Cast(x, c.output_dtype()));
}

absl::Status BitcastShape(ShapeContext& c) {
  const Shape& shape = c.shape(0);
  if (!shape.has_rank()) return absl::OkStatus();
  const DType from = c.attr<DType>("T");
  const DType to = c.attr<DType>("type");
  const auto from_size = static_cast<int64_t>(ElementSize(from));
  const auto to_size = static_cast<int64_t>(ElementSize(to));
  Dims dims = shape.dims();
  if (from_size > to_size) {
    dims.push_back(from_size / to_size);
  } else if (from_size < to_size) {
    const int64_t ratio = to_size / from_size;
    if (dims.empty() || (dims.back() != kAny && dims.back() != ratio)) {
      return InvalidArgument("to read ", from, " as ", to,
                             ", the last axis must have size ", ratio,
                             ", but the shape is ", shape);
    }
    dims.pop_back();
  }
  c.set_output(0, Shape(std::move(dims)));
  return absl::OkStatus();
}

// Only a change between complex numbers and pairs of their parts is smooth.
void BitcastGradient(Backward& b) {
  const DType to = b.attr<DType>("type");
  if (PartType(to) != PartType(b.dtype())) {
    internal::Throw(NotFound("reading the bits of ", b.dtype(), " as ", to,
                             " has no gradient"));
  }
  b.set(0, Bitcast(b.dy(), b.dtype()));
}

const OpFamily kCastOps([](OpRegistry& ops) {
  ops.Add("Cast", "Converts numbers to another dtype.")
      .Attrs({"SrcT: type", "DstT: type", "Truncate: bool = false"})
      .Inputs({"x: SrcT"})
      .Outputs({"y: DstT"})
      .Shapes(CastShape)
      .Lower(LowerCast)
      .Gradient({}, [](Backward& b) { b.set(0, Cast(b.dy(), b.dtype())); });

  ops.Add("Bitcast", "Reads the same bytes as another dtype.")
      .Attrs({"T: {number}", "type: {number}"})
      .Inputs({"input: T"})
      .Outputs({"output: type"})
      .Shapes(BitcastShape)
      .Gradient({}, BitcastGradient)
      .Lower([](Lowering& c) {
        return c.Return(c.Bitcast(c.input(0), c.output_dtype()));
      });
});

}  // namespace
}  // namespace unified
