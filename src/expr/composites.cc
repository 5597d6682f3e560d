// Builders for what TensorFlow has no op for, and composes of several.

#include <numbers>
#include <string_view>

#include "core/describe.h"
#include "core/status.h"
#include "unified_api/ops/arithmetic.h"
#include "unified_api/ops/cast.h"
#include "unified_api/ops/math.h"
#include "unified_api/ops/normalization.h"
#include "unified_api/ops/operators.h"
#include "unified_api/ops/reduction.h"
#include "unified_api/ops/smooth_activation.h"
#include "unified_api/ops/special_math.h"

namespace unified {
namespace {

Tensor CastIfOther(const Tensor& x, DType dtype) {
  return x.dtype() == dtype ? x : Cast(x, dtype);
}

// An operand of `builder`, which must have the floating-point `dtype`, as at
// least float32. Ops that take it first name the caller's line in their errors.
Operand AtLeastFloat(std::string_view builder, const Operand& operand,
                     DType dtype) {
  const auto refuse = [&](const auto&... why) {
    OrThrow(InvalidArgument(builder, DescribeLocation(operand.location()), ": ",
                            why...));
  };
  if (!IsFloating(dtype))
    refuse("it takes floating-point numbers, not ", dtype);
  const Tensor x = operand.ToTensor(dtype);
  if (x.dtype() != dtype) {
    refuse("its operands are ", dtype, " and ", x.dtype(),
           ", but must have one dtype");
  }
  return {CastIfOther(x, dtype == kDouble ? kDouble : kFloat),
          operand.location()};
}

}  // namespace

Tensor Gelu(const Operand& x, GeluOptions options) {
  using std::numbers::inv_sqrtpi, std::numbers::sqrt2;
  const Operand wide = AtLeastFloat("Gelu", x, x.dtype());
  // 1 + Erf and 1 + Tanh would lose all their digits where x is far below 0.
  const Tensor probability = options.approximate
                                 ? Sigmoid(Mul(wide, 2 * sqrt2 * inv_sqrtpi) *
                                           (1 + 0.044715 * Square(wide)))
                                 : 0.5 * Erfc(Mul(wide, -1 / sqrt2));
  return CastIfOther(wide * probability, x.dtype());
}

Tensor LayerNorm(const Operand& x, const Operand& scale, const Operand& offset,
                 LayerNormOptions options) {
  const auto widen = [&](const Operand& operand) {
    return AtLeastFloat("LayerNorm", operand, x.dtype());
  };
  const Operand wide = widen(x);
  const Tensor centred = wide - Mean(wide, -1, {.keep_dims = true});
  const Tensor variance = Mean(Square(centred), -1, {.keep_dims = true});
  const Tensor standard = centred * Rsqrt(variance + options.epsilon);
  const Tensor scaled = widen(scale) * standard;
  return CastIfOther(widen(offset) + scaled, x.dtype());
}

}  // namespace unified
