#include <cmath>
#include <cstdint>
#include <limits>
#include <utility>
#include <vector>

#include "tests/ops/op_case.h"
#include "unified_api/ops/softmax.h"

namespace unified {
namespace {

constexpr double kInfiniteLogit = std::numeric_limits<double>::infinity();
constexpr double kNanLogit = std::numeric_limits<double>::quiet_NaN();

constexpr auto kBoth = [](const Tensor& x) -> std::vector<Tensor> {
  return {Softmax(x), LogSoftmax(x)};
};

OP_CASE(Softmax, FollowsItsDefinitionInEveryType) {
  const Shape shape = {2, 3, 37};
  // Eighths, which every floating-point type holds exactly.
  const auto logit = [](int64_t i) {
    return static_cast<double>(i * 7 % 41) / 8 - 2;
  };
  const auto probability = [&](int64_t i) {
    double total = 0;
    for (int64_t j = 0; j < 37; ++j) total += std::exp(logit(i / 37 * 37 + j));
    return std::exp(logit(i)) / total;
  };
  for (const auto& [dtype, tolerance] :
       {std::pair(kDouble, 1e-14), std::pair(kFloat, 1e-6),
        std::pair(kHalf, 1e-3), std::pair(kBFloat16, 8e-3)}) {
    Given({Tabulate(shape, dtype, logit)}, kBoth)
        .Within(tolerance)
        .GivesAll({Tabulate(shape, dtype, probability),
                   Tabulate(shape, dtype, [&](int64_t i) {
                     return std::log(probability(i));
                   })});
  }
}

OP_CASE(Softmax, SurvivesExtremeLogits) {
  Given({Constant({{1e30, 0.0}, {-1000.0, -2000.0}, {-kInfiniteLogit, 1.0}})},
        kBoth)
      .GivesAll(
          {Constant({{1.0, 0.0}, {1.0, 0.0}, {0.0, 1.0}}),
           Constant({{0.0, -1e30}, {0.0, -1000.0}, {-kInfiniteLogit, 0.0}})});
}

OP_CASE(Softmax, KeepsNanToItsRow) {
  Given(
      {Constant(
          {{kNanLogit, 1.0}, {-kInfiniteLogit, -kInfiniteLogit}, {3.0, 3.0}})},
      [](const Tensor& x) { return Softmax(x); })
      .Gives({{kNanLogit, kNanLogit}, {kNanLogit, kNanLogit}, {0.5, 0.5}});
}

OP_CASE(Softmax, TakesEmptyAndSingleRows) {
  for (const Tensor& x : {Counting({2, 0}, kFloat), Counting({0, 2}, kFloat)}) {
    Given({x}, kBoth).GivesAll({x, x});
  }
  Given({Constant({7.0})}, kBoth).GivesAll({Constant({1.0}), Constant({0.0})});
}

OP_CASE(Softmax, RefusesScalarsAndIntegers) {
  Given({Constant(1.0)}, [](const Tensor& x) {
    return Softmax(x);
  }).Fails({"Softmax", "at least one axis"});
  Given({Counting({2})}, [](const Tensor& x) {
    return LogSoftmax(x);
  }).Fails({"LogSoftmax", "int32"});
}

}  // namespace
}  // namespace unified
