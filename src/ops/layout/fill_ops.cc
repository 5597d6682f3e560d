// Ops that make a tensor out of a few numbers.

#include <array>
#include <cmath>
#include <concepts>
#include <cstdint>
#include <limits>
#include <optional>
#include <type_traits>
#include <utility>

#include "core/dtypes.h"
#include "core/op_record.h"
#include "core/program/lowering.h"
#include "core/shapes.h"
#include "core/status.h"
#include "expr/backward.h"
#include "ops/accumulation.h"
#include "ops/host_step.h"
#include "ops/int_inputs.h"
#include "ops/layout/layout_gradients.h"
#include "ops/variants/arithmetic.h"
#include "unified_api/ops/operators.h"
#include "unified_api/ops/reduction.h"
#include "unified_api/raw_op.h"

namespace unified {
namespace {

View Repeat(const View& element, const Dims& dims) {
  View scalar = element;
  scalar.dims.clear();
  scalar.strides.clear();
  return Broadcast(scalar, dims);
}

absl::Status FillShapes(ShapeContext& c) {
  if (c.shape(0).rank() != 0) {
    UNIFIED_RETURN_IF_ERROR(CheckVector(c, 0, "dims"));
  }
  UNIFIED_RETURN_IF_ERROR(CheckScalarLike(c, 1, "the value"));
  UNIFIED_ASSIGN_OR_RETURN(const Shape shape, ShapeFromInput(c, 0, "dims"));
  c.set_output(0, shape);
  FollowInts(c, 1, 0, [&](const View& x) { return Repeat(x, shape.dims()); });
  return absl::OkStatus();
}

template <int kValue>
absl::Status LikeShapes(ShapeContext& c) {
  c.set_output(0, c.shape(0));
  const int64_t count = c.shape(0).num_elements();
  if (count > 0 && count <= kMaxFollowedInts) {
    c.set_output_ints(0, PartialInts(count, kValue));
  }
  return absl::OkStatus();
}

template <int kValue>
absl::Status LowerLike(Lowering& c) {
  if (c.output_dtype() != kString) {
    return c.Return(
        Repeat(c.Number(c.output_dtype(), kValue), c.output_dims()));
  }
  UNIFIED_ASSIGN_OR_RETURN(Array empty_string, Array::Allocate(kString, {}));
  return c.Return(Repeat(c.Constant(std::move(empty_string)), c.output_dims()));
}

constexpr int64_t kMaxCount = std::numeric_limits<int64_t>::max();

// Range's arithmetic on integers, all of which fit in an int64_t. It wraps, so
// that the distance between any two is exact.
template <typename T>
struct Progression {
  int64_t Length() const {
    const uint64_t from = start;
    const uint64_t to = limit;
    const uint64_t step = delta;
    if (from == to) return 0;
    const uint64_t steps =
        delta > 0 ? (to - from - 1) / step : (from - to - 1) / -step;
    return steps < kMaxCount ? static_cast<int64_t>(steps) + 1 : kMaxCount;
  }
  T At(int64_t i) const {
    return static_cast<T>(start + static_cast<uint64_t>(i) * delta);
  }
  static int64_t Widen(T x) { return x; }

  int64_t start;
  int64_t limit;
  int64_t delta;
};

// The same on floating-point numbers, rounded to `T` after each operation.
template <typename T>
  requires(IsFloating(kDTypeOf<T>))
struct Progression<T> {
  int64_t Length() const {
    const double count = std::ceil(Round(Round(limit - start) / delta));
    return count < 0x1p63 ? static_cast<int64_t>(count) : kMaxCount;
  }
  T At(int64_t i) const {
    return Narrow(start + Round(Round(static_cast<double>(i)) * delta));
  }
  static double Widen(T x) {
    return static_cast<std::conditional_t<std::is_class_v<T>, float, T>>(x);
  }
  static T Narrow(double x) {
    if constexpr (std::is_class_v<T>) {
      return T::FromFloat(static_cast<float>(x));
    } else {
      return static_cast<T>(x);
    }
  }
  static double Round(double x) { return Widen(Narrow(x)); }

  double start;
  double limit;
  double delta;
};

// Calls `visit` with the Progression that three arrays of one element describe.
template <typename Visitor>
absl::Status VisitProgression(absl::Span<const Array> bounds, Visitor visit) {
  absl::Status status = Internal("Range cannot count in ", bounds[0].dtype());
  VisitDType(bounds[0].dtype(), [&]<typename T>(std::type_identity<T>) {
    if constexpr (IsFloating(kDTypeOf<T>) || IsSignedInteger(kDTypeOf<T>) ||
                  kDTypeOf<T> == kUInt16 || kDTypeOf<T> == kUInt32) {
      const auto bound = [&](int i) {
        return Progression<T>::Widen(bounds[i].values<T>()[0]);
      };
      status = visit(Progression<T>{bound(0), bound(1), bound(2)});
    }
  });
  return status;
}

template <typename T>
absl::Status SetRangeOutput(ShapeContext& c, const Progression<T>& range) {
  if (range.delta == 0) return InvalidArgument("delta must not be 0");
  // Written so that a NaN fails it.
  const bool leads_to_limit = (range.delta > 0 && range.start <= range.limit) ||
                              (range.delta < 0 && range.start >= range.limit);
  if (!leads_to_limit) {
    return InvalidArgument("steps of ", range.delta, " do not lead from ",
                           range.start, " to ", range.limit);
  }
  const int64_t length = range.Length();
  if (!CheckShape({length}).ok()) {
    return InvalidArgument("there are too many steps of ", range.delta,
                           " from ", range.start, " to ", range.limit);
  }
  c.set_output(0, {length});
  if constexpr (std::integral<T>) {
    PartialInts ints(length <= kMaxFollowedInts ? length : 0);
    for (int64_t i = 0; i < std::ssize(ints); ++i) ints[i] = range.At(i);
    c.set_output_ints(0, std::move(ints));
  }
  return absl::OkStatus();
}

absl::Status RangeShapes(ShapeContext& c) {
  UNIFIED_RETURN_IF_ERROR(CheckScalarLike(c, 0, "start"));
  UNIFIED_RETURN_IF_ERROR(CheckScalarLike(c, 1, "limit"));
  UNIFIED_RETURN_IF_ERROR(CheckScalarLike(c, 2, "delta"));
  c.set_output(0, {kAny});
  std::array<Array, 3> bounds;
  for (int i = 0; i < 3; ++i) {
    if (c.input(i).value != nullptr) {
      bounds[i] = *c.input(i).value;
      continue;
    }
    const std::optional<int64_t> known = KnownInt(c, i);
    if (!known) return absl::OkStatus();
    UNIFIED_ASSIGN_OR_RETURN(bounds[i], IntArray(c.dtype(i), {*known}, {}));
  }
  return VisitProgression(
      bounds, [&](const auto& range) { return SetRangeOutput(c, range); });
}

// A kernel rather than a constant in the plan, which the cache would keep.
absl::Status RangeKernel(KernelContext& c) {
  return VisitProgression(c.inputs(),
                          [&]<typename T>(const Progression<T>& range) {
                            absl::StatusOr<Array> output =
                                Array::Allocate(kDTypeOf<T>, {range.Length()});
                            if (!output.ok()) return output.status();
                            int64_t i = 0;
                            for (T& element : output->mutable_values<T>())
                              element = range.At(i++);
                            c.set_output(0, *std::move(output));
                            return absl::OkStatus();
                          });
}

absl::Status LinSpaceShapes(ShapeContext& c) {
  UNIFIED_RETURN_IF_ERROR(CheckScalar(c, 0, "start"));
  UNIFIED_RETURN_IF_ERROR(CheckScalar(c, 1, "stop"));
  UNIFIED_RETURN_IF_ERROR(CheckScalar(c, 2, "num"));
  const std::optional<int64_t> count = KnownInt(c, 2);
  if (count && *count < 1) {
    return InvalidArgument("num must be positive, but is ", *count);
  }
  c.set_output(0, {count.value_or(kAny)});
  return absl::OkStatus();
}

template <typename T>
absl::Status SpaceEvenly(const KernelContext& c, Array& result) {
  const T start = c.input(0).values<T>()[0];
  const T stop = c.input(1).values<T>()[0];
  const absl::Span<T> points = result.mutable_values<T>();
  for (size_t i = 1; i + 1 < points.size(); ++i) {
    const T step = (stop - start) / static_cast<T>(points.size() - 1);
    points[i] = start + (step * static_cast<T>(i));
  }
  points.back() = stop;
  points.front() = start;
  return absl::OkStatus();
}

absl::Status LowerLinSpace(Lowering& c) {
  const DType dtype = AccumulatorType(c.output_dtype());
  const auto on_host = dtype == kFloat ? OnHost<SpaceEvenly<float>>
                                       : OnHost<SpaceEvenly<double>>;
  const View points =
      on_host(c, {c.Cast(c.input(0), dtype), c.Cast(c.input(1), dtype)}, dtype,
              c.output_dims(), {});
  return c.Return(c.Cast(points, c.output_dtype()));
}

void LinSpaceGradient(Backward& b) {
  for (const int i : {0, 1}) {
    b.Give(i, [&] {
      const Tensor weights = RawOp("LinSpace")
                                 .Input(1 - i, b.dtype())
                                 .Input(i, b.dtype())
                                 .Input(b.input(2))
                                 .Run();
      return Sum(b.dy() * weights, 0);
    });
  }
}

const OpFamily kFillOps([](OpRegistry& ops) {
  ops.Add("Fill", "A tensor of the given shape with one value throughout.")
      .Attrs({"T: type", "index_type: {int32, int64} = int32"})
      .Inputs({"dims: index_type", "value: T"})
      .Outputs({"output: T"})
      .ReadsValuesOf({"dims"})
      .Shapes(FillShapes)
      .Lower([](Lowering& c) {
        return c.Return(Repeat(c.input(1), c.output_dims()));
      })
      .Gradient({"shapes"}, FillGradient);
  ops.Add("ZerosLike", "Zeros, or empty strings, in the shape of a tensor.")
      .Attrs({"T: type"})
      .Inputs({"x: T"})
      .Outputs({"y: T"})
      .Shapes(LikeShapes<0>)
      .Lower(LowerLike<0>)
      .Kernel(ZerosLikeVariant)
      .StopsGradient();
  ops.Add("OnesLike", "Ones in the shape of a tensor.")
      .Attrs({"T: {number, bool}"})
      .Inputs({"x: T"})
      .Outputs({"y: T"})
      .Shapes(LikeShapes<1>)
      .Lower(LowerLike<1>)
      .StopsGradient();
  ops.Add("Range", "The numbers from start towards limit, delta apart.")
      .Attrs({"Tidx: {floating, signed, uint16, uint32} = int32"})
      .Inputs({"start: Tidx", "limit: Tidx", "delta: Tidx"})
      .Outputs({"output: Tidx"})
      .ReadsValuesOf({"start", "limit", "delta"})
      .Shapes(RangeShapes)
      .Kernel(RangeKernel)
      .Gradient({"shapes"}, RangeGradient);
  ops.Add("LinSpace", "So many evenly spaced numbers from start to stop.")
      .Attrs({"T: {floating}", "Tidx: {int32, int64} = int32"})
      .Inputs({"start: T", "stop: T", "num: Tidx"})
      .Outputs({"output: T"})
      .ReadsValuesOf({"num"})
      .Shapes(LinSpaceShapes)
      .Lower(LowerLinSpace)
      .Gradient({}, LinSpaceGradient);
});

}  // namespace
}  // namespace unified
