#include <cmath>
#include <string_view>
#include <utility>
#include <vector>

#include "tests/ops/op_case.h"
#include "unified_api/ops/losses.h"

namespace unified {
namespace {

auto Model(LossAndGradient (*op)(const Operand&, const Operand&)) {
  return [=](const Tensor& logits, const Tensor& labels) {
    const auto [loss, gradient] = op(logits, labels);
    return std::vector<Tensor>{loss, gradient};
  };
}

// Logits for the probabilities {{1/4, 3/4}, {1/2, 1/2}}, too large for exp.
Tensor Logits(DType dtype) {
  return Constant({{0, std::log(3.0)}, {1000, 1000}}, dtype);
}

OP_CASE(SoftmaxCrossEntropyWithLogits, WeighsEachClass) {
  const auto model = Model(SoftmaxCrossEntropyWithLogits);
  const double mixed = (std::log(4.0) + std::log(4.0 / 3)) / 2;
  for (const auto& [dtype, tolerance] :
       {std::pair(kDouble, 1e-15), std::pair(kFloat, 1e-6),
        std::pair(kHalf, 2e-3)}) {
    // The labels broadcast.
    Given({Logits(dtype), Constant({0.5, 0.5}, dtype)}, model)
        .Within(tolerance, tolerance)
        .GivesAll({Constant({mixed, std::log(2.0)}, dtype),
                   Constant({{-0.25, 0.25}, {0, 0}}, dtype)});
  }
  const Tensor empty = Counting({2, 0}, kFloat);
  Given({empty, empty}, model).GivesAll({Constant({0, 0}, kFloat), empty});
  Given({Noise({3}), Noise({3})}, model)
      .Fails({"[batch, classes], but have shape ["});
  Given({Noise({2, 3}), Noise({2, 2})}, model).Fails({"do not broadcast"});
}

OP_CASE(SparseSoftmaxCrossEntropyWithLogits, PicksOneClass) {
  const auto model = Model(SparseSoftmaxCrossEntropyWithLogits);
  Given({Logits(kDouble), Constant({0, 1}, kInt64)}, model)
      .Within(1e-15)
      .GivesAll({Constant({std::log(4.0), std::log(2.0)}, kDouble),
                 Constant({{-0.75, 0.75}, {0.5, -0.5}}, kDouble)});
  Given({Constant({{0, -INFINITY}}, kBFloat16), Constant({0})}, model)
      .GivesAll({Constant({0}, kBFloat16), Constant({{0, 0}}, kBFloat16)});
  Given({Noise({0, 2}), Counting({0})}, model)
      .GivesAll({Noise({0}), Noise({0, 2})});
  Given({Noise({2, 0}), Counting({2})}, model).Fails({"at least one class"});
  Given({Noise({2, 3}), Counting({3})}, model).Fails({"the labels", "[3]"});
}

OP_CASE(SparseSoftmaxCrossEntropyWithLogits, EitherResultChecksTheLabels) {
  for (const auto result :
       {&LossAndGradient::loss, &LossAndGradient::gradient}) {
    for (const int label : {-1, 3}) {
      Given({Noise({2, 3}), Constant({0, label})}, [=](const Tensor& logits,
                                                       const Tensor& labels) {
        return Tensor(SparseSoftmaxCrossEntropyWithLogits(logits, labels).*
                      result);
      }).Fails({"is not in [0, 3)"});
    }
  }
}

OP_CASE(CrossEntropy, TakesClassesOrProbabilitiesAtAnyRank) {
  const auto model = [](const Tensor& logits, const Tensor& labels) {
    return CrossEntropy(logits, labels);
  };
  const double quarter = std::log(4.0);
  const double half = std::log(2.0);
  Given({Logits(kFloat), Constant({0, 1})}, model)
      .Within(1e-6)
      .Gives({quarter, half});
  const auto check = [&](const Literal& logits, const Tensor& labels,
                         const Literal& expected) {
    Given({Constant(logits, kFloat), labels}, model)
        .Needing(Needs::kRanks)
        .Within(1e-6)
        .Gives(expected);
  };
  check({0, std::log(3.0)}, Constant(0), quarter);
  check({{{0, std::log(3.0)}}, {{5, 5}}}, Constant({{0}, {1}}),
        {{quarter}, {half}});
  check({{{0, std::log(3.0)}}, {{5, 5}}}, Constant({1, 0}, kFloat),
        {{quarter}, {half}});
  Given({Noise({2, 3, 4}), Counting({3, 2})}, model)
      .Needing(Needs::kRanks)
      .Fails({"cannot broadcast [3,2] to [2,3]"});
}

OP_CASE(L2Loss, HalvesTheSumOfSquares) {
  const auto model = [](const Tensor& x) { return L2Loss(x); };
  for (const DType dtype : {kHalf, kBFloat16, kFloat, kDouble}) {
    Given({Counting({2, 2}, dtype)}, model).Gives(7, dtype);
  }
  Given({Constant(-3.0)}, model).Gives(4.5);
  Given({Noise({2, 0})}, model).Gives(0.0);
}

OP_CASE(BiasAddGrad, SumsAllButTheChannels) {
  const auto model = [](DataFormat format) {
    return [=](const Tensor& dy) { return BiasAddGrad(dy, format); };
  };
  Given({Counting({2, 3, 2})}, model(kChannelsLast)).Gives({30, 36});
  Given({Counting({2, 3, 2}, kHalf)}, model(kChannelsFirst))
      .Gives({14, 22, 30}, kHalf);
  Given({Counting({0, 2})}, model(kChannelsLast)).Gives({0, 0});
  Given({Counting({2})}, model(kChannelsFirst)).Fails({"rank of at least 2"});
}

}  // namespace
}  // namespace unified
