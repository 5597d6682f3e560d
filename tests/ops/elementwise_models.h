// Models made of a single elementwise builder, and values to try them on.

#ifndef UNIFIED_API_TESTS_OPS_ELEMENTWISE_MODELS_H_
#define UNIFIED_API_TESTS_OPS_ELEMENTWISE_MODELS_H_

#include <array>
#include <limits>
#include <string_view>
#include <utility>
#include <vector>

#include "tests/ops/op_case.h"

namespace unified::elementwise_models {

inline constexpr double kInf = std::numeric_limits<double>::infinity();
inline constexpr double kNan = std::numeric_limits<double>::quiet_NaN();

// Each with the relative error that a few roundings may add up to.
inline constexpr std::array<std::pair<DType, double>, 4> kFloatingTypes = {
    {{kDouble, 2e-15}, {kFloat, 5e-7}, {kHalf, 2e-3}, {kBFloat16, 2e-2}}};

using UnaryBuilder = Tensor (*)(const Operand&);
using BinaryBuilder = Tensor (*)(const Operand&, const Operand&);

inline auto Model(UnaryBuilder builder) {
  return [builder](const Tensor& x) { return builder(x); };
}
inline auto Model(BinaryBuilder builder) {
  return [builder](const Tensor& x, const Tensor& y) { return builder(x, y); };
}
// For an op that has no builder of its own.
inline auto Model(std::string_view op) {
  return [op](const std::vector<Tensor>& inputs) {
    RawOp raw(op);
    for (const Tensor& input : inputs) raw.Input(input);
    return raw.Run();
  };
}

// Compares with `exact` on 19 numbers from `first` on, `step` apart, which
// every floating-point type must hold.
inline void CheckReal(UnaryBuilder builder, double (*exact)(double),
                      double first = 0.125, double step = 0.25) {
  const auto x = [&](int64_t i) {
    return first + step * static_cast<double>(i);
  };
  for (const auto& [dtype, tolerance] : kFloatingTypes) {
    Given({Tabulate({19}, dtype, x)}, Model(builder))
        .Within(tolerance)
        .Gives(Tabulate({19}, dtype, [&](int64_t i) { return exact(x(i)); }));
  }
}

}  // namespace unified::elementwise_models

#endif  // UNIFIED_API_TESTS_OPS_ELEMENTWISE_MODELS_H_
