// Fourier transforms over the last one, two or three axes, as one transform of
// rows for each axis. Only the final result is rounded to single precision.

#include <algorithm>
#include <array>
#include <complex>
#include <cstdint>
#include <numeric>
#include <optional>
#include <string>
#include <string_view>
#include <type_traits>
#include <utility>

#include "core/interruption.h"
#include "core/op_record.h"
#include "core/status.h"
#include "expr/backward.h"
#include "ops/host_step.h"
#include "ops/shape_rules.h"
#include "ops/signal/fourier.h"
#include "unified_api/ops/cast.h"
#include "unified_api/ops/filling.h"
#include "unified_api/ops/fourier.h"
#include "unified_api/ops/operators.h"
#include "unified_api/ops/padding.h"
#include "unified_api/ops/reduction.h"
#include "unified_api/ops/shaping.h"
#include "unified_api/ops/slicing.h"

namespace unified {
namespace {

using Complex = Fourier::Complex;

enum class Direction : uint8_t { kForward, kInverse };

int64_t BinsOfReal(int64_t length) {
  return length <= 0 ? length : length / 2 + 1;
}

template <Direction kDirection, typename From, typename To>
absl::Status TransformRows(const KernelContext& c, Array& result) {
  const int64_t from_length = c.input(0).shape().dims().back();
  const int64_t to_length = result.shape().dims().back();
  const int64_t length = std::max(from_length, to_length);
  UNIFIED_RETURN_IF_ERROR(Fourier::CheckRoom(length));
  Fourier fourier(length);
  const From* from = c.input(0).values<From>().data();
  const absl::Span<To> rows = result.mutable_values<To>();
  for (To* to = rows.begin(); to != rows.end();
       to += to_length, from += from_length) {
    UNIFIED_RETURN_IF_INTERRUPTED();
    if constexpr (kDirection == Direction::kForward) {
      fourier.Forward(from, to);
    } else {
      fourier.Inverse(from, to);
    }
  }
  return absl::OkStatus();
}

// Transforms the last axis into one of `size` elements.
template <Direction kDirection, typename From, typename To>
View TransformLast(Lowering& c, const View& x, int64_t size) {
  Dims dims = x.dims;
  dims.back() = size;
  return OnHost<TransformRows<kDirection, From, To>>(
      c, {c.Cast(x, kDTypeOf<From>)}, kDTypeOf<To>, dims);
}

// The complex transform along the axes [begin, end).
template <Direction kDirection>
View TransformAxes(Lowering& c, View x, int begin, int end) {
  for (int axis = end - 1; axis >= begin; --axis) {
    Dims order(x.rank());
    std::iota(order.begin(), order.end(), 0);
    std::swap(order[axis], order.back());
    x = Permute(TransformLast<kDirection, Complex, Complex>(
                    c, Permute(x, order), x.dims[axis]),
                order);
  }
  return x;
}

template <Direction kDirection>
absl::Status LowerComplex(Lowering& c, int axes) {
  const int rank = c.input(0).rank();
  return c.Return(
      c.Cast(TransformAxes<kDirection>(c, c.input(0), rank - axes, rank),
             c.output_dtype()));
}

// How much of its input a real transform reads along each of its axes.
Dims SizesRead(Dims lengths, Direction direction) {
  if (direction == Direction::kInverse) {
    lengths.back() = BinsOfReal(lengths.back());
  }
  return lengths;
}

template <Direction kDirection>
absl::Status LowerReal(Lowering& c, int axes) {
  View x = c.input(0);
  if (x.num_elements() == 0) {
    return c.Return(Broadcast(c.Number(c.output_dtype(), 0), c.output_dims()));
  }
  const int first = x.rank() - axes;
  const int last = x.rank() - 1;
  const Dims sizes = SizesRead(c.ints(1), kDirection);
  for (int i = 0; i < axes; ++i) x = SliceAxis(x, first + i, 0, sizes[i]);
  if constexpr (kDirection == Direction::kForward) {
    x = TransformLast<kDirection, double, Complex>(c, x,
                                                   c.output_dims().back());
    x = TransformAxes<kDirection>(c, x, first, last);
  } else {
    x = TransformAxes<kDirection>(c, x, first, last);
    x = TransformLast<kDirection, Complex, double>(c, x,
                                                   c.output_dims().back());
  }
  return c.Return(c.Cast(x, c.output_dtype()));
}

absl::Status CheckLength(int64_t length) {
  if (length >= 0 && length <= Fourier::kMaxLength) return absl::OkStatus();
  return InvalidArgument("a transform's length must be from 0 to ",
                         Fourier::kMaxLength, ", but is ", length);
}

absl::Status ComplexShapes(ShapeContext& c, int axes) {
  UNIFIED_RETURN_IF_ERROR(CheckRankAtLeast(c, 0, axes, "the input"));
  const Shape& shape = c.shape(0);
  for (int axis = shape.rank() - axes; axis < shape.rank(); ++axis) {
    if (shape[axis] != kAny) UNIFIED_RETURN_IF_ERROR(CheckLength(shape[axis]));
  }
  c.set_output(0, shape);
  return absl::OkStatus();
}

absl::StatusOr<Dims> LengthsFromInput(const ShapeContext& c, int axes) {
  if (!c.shape(1).IsCompatibleWith({axes})) {
    return InvalidArgument("fft_length must have shape [", axes,
                           "], but has shape ", c.shape(1));
  }
  const PartialInts given = c.partial_ints(1).value_or(PartialInts(axes));
  Dims lengths;
  for (const std::optional<int64_t>& length : given) {
    if (length) UNIFIED_RETURN_IF_ERROR(CheckLength(*length));
    lengths.push_back(length.value_or(kAny));
  }
  return lengths;
}

absl::Status RealShapes(ShapeContext& c, int axes, Direction direction) {
  const DType real = c.attr<DType>("Treal");
  const DType complex = c.attr<DType>("Tcomplex");
  if (ElementSize(complex) != 2 * ElementSize(real)) {
    return InvalidArgument("Treal is ", real,
                           ", which does not go with the Tcomplex ", complex);
  }
  UNIFIED_RETURN_IF_ERROR(CheckRankAtLeast(c, 0, axes, "the input"));
  UNIFIED_ASSIGN_OR_RETURN(Dims lengths, LengthsFromInput(c, axes));
  const Shape& shape = c.shape(0);
  const int first = shape.rank() - axes;
  const Dims needed = SizesRead(lengths, direction);
  for (int i = 0; i < axes; ++i) {
    if (shape[first + i] > 0 && shape[first + i] < needed[i]) {
      return InvalidArgument("an fft_length of ", lengths[i], " needs ",
                             needed[i], " elements along axis ", first + i,
                             ", but the input has shape ", shape);
    }
  }
  if (direction == Direction::kForward) {
    lengths.back() = BinsOfReal(lengths.back());
  }
  c.set_output(0, Chained({AxesOf(shape, 0, first), Shape(lengths)}));
  return absl::OkStatus();
}

// The number of elements that each transform of a signal covers, as a double.
Tensor PointsOf(const Tensor& lengths) { return Prod(Cast(lengths, kDouble)); }

// A transform's adjoint is the opposite one, scaled.
void ComplexRule(Backward& b, int axes, Direction direction) {
  const Tensor dy = b.dy();
  const Tensor points = PointsOf(ShapeOf(dy)[Slice(-axes, kOpen)]);
  const bool is_forward = direction == Direction::kForward;
  const Tensor scale = Cast(is_forward ? points : 1 / points, b.dtype());
  const auto opposites = is_forward ? std::array{IFFT, IFFT2D, IFFT3D}
                                    : std::array{FFT, FFT2D, FFT3D};
  b.set(0, opposites[axes - 1](dy) * scale);
}

// Gives the elements that the op did not read a gradient of zero. An input
// that is empty is shorter than what was read.
Tensor FittedToInput(const Backward& b, const Tensor& gradient) {
  if (gradient.shape().is_full() && gradient.shape() == b.static_shape(0)) {
    return gradient;
  }
  const Tensor shape = b.shape(0);
  const Tensor origin = ZerosLike(shape);
  const Tensor read = Minimum(shape, ShapeOf(gradient, shape.dtype()));
  const Tensor margins = Stack({origin, shape - read}, 1);
  return Reshape(Pad(SliceBlock(gradient, origin, read), margins), shape);
}

// The inverse counts each bin twice, but for those that are their own mirror.
void RealRule(Backward& b, int axes, Direction direction) {
  const Tensor& lengths = b.input(1);
  const Tensor dy = b.dy();
  const bool is_forward = direction == Direction::kForward;
  const Tensor spectrum =
      is_forward ? dy : std::array{RFFT, RFFT2D, RFFT3D}[axes - 1](dy, lengths);
  const Tensor twice = Range(Dim(spectrum, -1)) * 2;
  const Tensor length = Maximum(lengths[-1], 1);
  const Tensor counts = Cast(twice % length != 0, kDouble) + 1;
  const Tensor points = PointsOf(lengths);
  const Tensor scaled =
      spectrum *
      Cast(is_forward ? points / counts : counts / points, spectrum.dtype());
  b.set(0, FittedToInput(b, is_forward
                                ? std::array{IRFFT, IRFFT2D, IRFFT3D}[axes - 1](
                                      scaled, lengths)
                                : scaled));
}

constexpr std::string_view kComplexType = "Tcomplex: {complex} = complex64";

template <Direction kDirection>
void AddComplex(OpRegistry& ops, std::string_view name, int axes,
                std::string_view summary) {
  ops.Add(name, summary)
      .Attrs({kComplexType})
      .Inputs({"input: Tcomplex"})
      .Outputs({"output: Tcomplex"})
      .Shapes([axes](ShapeContext& c) { return ComplexShapes(c, axes); })
      .Lower([axes](Lowering& c) { return LowerComplex<kDirection>(c, axes); })
      .Gradient({}, [axes](Backward& b) { ComplexRule(b, axes, kDirection); });
}

template <Direction kDirection>
void AddReal(OpRegistry& ops, std::string_view name, int axes,
             std::string_view summary) {
  constexpr bool kIsForward = kDirection == Direction::kForward;
  ops.Add(name, summary)
      .Attrs({"Treal: {float, double} = float", kComplexType})
      .Inputs({kIsForward ? "input: Treal" : "input: Tcomplex",
               "fft_length: int32"})
      .Outputs({kIsForward ? "output: Tcomplex" : "output: Treal"})
      .ReadsValuesOf({"fft_length"})
      .Shapes(
          [axes](ShapeContext& c) { return RealShapes(c, axes, kDirection); })
      .Lower([axes](Lowering& c) { return LowerReal<kDirection>(c, axes); })
      .Gradient({"shapes"},
                [axes](Backward& b) { RealRule(b, axes, kDirection); });
}

const OpFamily kFftOps([](OpRegistry& ops) {
  using enum Direction;
  AddComplex<kForward>(ops, "FFT", 1,
                       "The Fourier transform over the last axis.");
  AddComplex<kForward>(ops, "FFT2D", 2,
                       "The Fourier transform over the last two axes.");
  AddComplex<kForward>(ops, "FFT3D", 3,
                       "The Fourier transform over the last three axes.");
  AddComplex<kInverse>(ops, "IFFT", 1, "The inverse of FFT.");
  AddComplex<kInverse>(ops, "IFFT2D", 2, "The inverse of FFT2D.");
  AddComplex<kInverse>(ops, "IFFT3D", 3, "The inverse of FFT3D.");
  AddReal<kForward>(ops, "RFFT", 1,
                    "FFT of real numbers, without the redundant half.");
  AddReal<kForward>(ops, "RFFT2D", 2,
                    "FFT2D of real numbers, without the redundant half.");
  AddReal<kForward>(ops, "RFFT3D", 3,
                    "FFT3D of real numbers, without the redundant half.");
  AddReal<kInverse>(ops, "IRFFT", 1, "The inverse of RFFT.");
  AddReal<kInverse>(ops, "IRFFT2D", 2, "The inverse of RFFT2D.");
  AddReal<kInverse>(ops, "IRFFT3D", 3, "The inverse of RFFT3D.");
});

}  // namespace
}  // namespace unified
