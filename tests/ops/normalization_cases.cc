// The expected gradients are finite differences of the definitions, in double.

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <limits>
#include <string_view>
#include <utility>
#include <vector>

#include "absl/functional/function_ref.h"
#include "tests/ops/op_case.h"
#include "unified_api/ops/normalization.h"

namespace unified {
namespace {

using Tensors = std::vector<Tensor>;
using Values = std::vector<double>;

Values ValuesOf(const Tensor& x) {
  return {x.values<float>().begin(), x.values<float>().end()};
}

Tensor Of(const Shape& shape, const Values& values, DType dtype = kFloat) {
  return Tabulate(shape, dtype, [&](int64_t i) { return values.at(i); });
}

// The gradient of the sum of f(x) * dy.
Tensor Differentiate(absl::FunctionRef<Values(const Values&)> f,
                     const Tensor& x, const Tensor& dy) {
  constexpr double kStep = 1e-6;
  return Tabulate(x.shape(), kFloat, [&](int64_t i) {
    double slope = 0;
    for (const double step : {kStep, -kStep}) {
      Values moved = ValuesOf(x);
      moved[i] += step;
      const Values y = f(moved);
      for (size_t j = 0; j < y.size(); ++j) {
        slope += y[j] * dy.values<float>()[j] / (2 * step);
      }
    }
    return slope;
  });
}

// Batch normalisation of three channels, by definition.
struct BatchNormModel {
  size_t ChannelOf(size_t i) const { return i / inner % 3; }

  // The mean and the variance of each channel.
  std::pair<Values, Values> Statistics(const Values& x) const {
    if (!options.is_training) return {ValuesOf(mean), ValuesOf(variance)};
    const double count = static_cast<double>(x.size()) / 3;
    Values means(3);
    Values variances(3);
    for (size_t i = 0; i < x.size(); ++i) means[ChannelOf(i)] += x[i] / count;
    for (size_t i = 0; i < x.size(); ++i) {
      variances[ChannelOf(i)] +=
          std::pow(x[i] - means[ChannelOf(i)], 2) / count;
    }
    return {means, variances};
  }

  Values Apply(Values x, const Values& scales, const Values& offsets) const {
    const auto [means, variances] = Statistics(x);
    for (size_t i = 0; i < x.size(); ++i) {
      const size_t c = ChannelOf(i);
      const double deviation = std::sqrt(variances[c] + options.epsilon);
      x[i] = ((x[i] - means[c]) / deviation * scales[c]) + offsets[c];
    }
    return x;
  }

  BatchNormOptions options;
  // The elements from one channel to the next.
  size_t inner;
  Tensor mean = Of({3}, {0.25, -0.5, 0});
  Tensor variance = Of({3}, {0.5, 2, 1});
};

void CheckBatchNorm(const Shape& shape, const BatchNormModel& model) {
  const Tensor x = Noise(shape, kFloat, 1);
  const Tensor dy = Noise(shape, kFloat, 2);
  const Values scales = {2, -1, 0.5};
  const Values offsets = {0, 1, -3};
  const Tensor scale = Of({3}, scales);
  const Tensor offset = Of({3}, offsets);
  const auto of_x = [&](const Values& v) {
    return model.Apply(v, scales, offsets);
  };
  const auto of_scale = [&](const Values& v) {
    return model.Apply(ValuesOf(x), v, offsets);
  };
  const auto of_offset = [&](const Values& v) {
    return model.Apply(ValuesOf(x), scales, v);
  };
  const auto [means, variances] = model.Statistics(ValuesOf(x));
  Given({x, scale, offset, model.mean, model.variance, dy},
        [&](const Tensor& x, const Tensor& scale, const Tensor& offset,
            const Tensor& mean, const Tensor& variance,
            const Tensor& dy) -> Tensors {
          const BatchNormResult r =
              FusedBatchNorm(x, scale, offset, mean, variance, model.options);
          const BatchNormGradients d = FusedBatchNormGrad(
              dy, x, scale, r.mean, r.variance, model.options);
          return {r.y, r.mean, r.variance, d.x, d.scale, d.offset};
        })
      .Within(1e-5, 1e-5)
      .GivesAll({Of(shape, of_x(ValuesOf(x))), Of({3}, means),
                 Of({3}, variances), Differentiate(of_x, x, dy),
                 Differentiate(of_scale, scale, dy),
                 Differentiate(of_offset, offset, dy)});
}

OP_CASE(FusedBatchNorm, FollowsTheDefinitionInEveryLayout) {
  for (const bool is_training : {true, false}) {
    BatchNormOptions options = {.is_training = is_training, .epsilon = 0.01F};
    CheckBatchNorm({2, 4, 5, 3}, {options, 1});
    CheckBatchNorm({2, 2, 1, 4, 3}, {options, 1});
    options.data_format = kChannelsFirst;
    CheckBatchNorm({2, 3, 4, 5}, {options, 20});
    CheckBatchNorm({2, 3, 2, 1, 4}, {options, 8});
  }
}

// For one channel, with scale 2 and offset 1.
auto Running(const BatchNormOptions& options) {
  return [=](const Tensor& x, const Tensor& mean,
             const Tensor& variance) -> Tensors {
    const BatchNormResult r =
        FusedBatchNorm(x, Of({1}, {2}), Of({1}, {1}), mean, variance, options);
    return {r.y, r.running_mean, r.running_variance};
  };
}

OP_CASE(FusedBatchNorm, UpdatesTheRunningStatistics) {
  const Shape shape = {2, 1, 1, 1};
  const Tensor none = Of({0}, {});
  for (const DType dtype : {kHalf, kBFloat16, kFloat}) {
    // The mean is 4, and the variance 4, or 8 without its bias.
    const Tensor x = Of(shape, {2, 6}, dtype);
    const Tensor y = Of(shape, {-1, 3}, dtype);
    const Tensors given = {x, Of({1}, {8}), Of({1}, {16})};
    Given({x, none, none}, Running({.epsilon = 0}))
        .GivesAll({y, Of({1}, {4}), Of({1}, {8})});
    Given(given, Running({.epsilon = 0, .average_factor = 0.25F}))
        .GivesAll({y, Of({1}, {7}), Of({1}, {14})});
    Given(given, Running({.is_training = false, .epsilon = 0}))
        .GivesAll({Of(shape, {-2, 0}, dtype), given[1], given[2]});
  }
  Given({Of({1, 1, 1, 1}, {5}), none, none}, Running({}))
      .GivesAll({Of({1, 1, 1, 1}, {1}), Of({1}, {5}), Of({1}, {0})});
}

OP_CASE(FusedBatchNorm, ALargeMeanDoesNotSwampTheVariance) {
  const Shape shape = {2, 1, 1, 1};
  Given({Of(shape, {1e6 - 2, 1e6 + 2}), Of({0}, {}), Of({0}, {})},
        Running({.epsilon = 0}))
      .GivesAll({Of(shape, {-1, 3}), Of({1}, {1e6}), Of({1}, {8})});
}

OP_CASE(FusedBatchNorm, OlderSpellings) {
  const Shape shape = {2, 1, 1, 1};
  for (const auto& [forward, backward] :
       {std::pair("FusedBatchNorm", "FusedBatchNormGrad"),
        std::pair("FusedBatchNormV2", "FusedBatchNormGradV2")}) {
    Given(
        {Of(shape, {2, 6}), Of({1}, {4})},
        [&](const Tensor& x, const Tensor& four) -> Tensors {
          const auto run = [](RawOp& op) {
            return op.Attr("epsilon", 0.0).Attr("is_training", false).RunAll();
          };
          const Outputs y =
              run(RawOp(forward).Inputs(x, four, four, four, four));
          const Outputs d = run(RawOp(backward).Inputs(x, x, four, y[3], y[4]));
          return {y[0], d[0], d[1], d[2], d[3], d[4]};
        })
        .GivesAll({Of(shape, {0, 8}), Of(shape, {4, 12}), Of({1}, {4}),
                   Of({1}, {8}), Of({0}, {}), Of({0}, {})});
  }
}

auto Gradients() {
  return [](const Tensor& dy, const Tensor& x, const Tensor& each) -> Tensors {
    const BatchNormGradients d = FusedBatchNormGrad(dy, x, each, each, each);
    return {d.x, d.scale, d.offset};
  };
}

OP_CASE(FusedBatchNorm, OfNothing) {
  const Tensor x = Of({0, 2, 2, 1}, {});
  const Tensor one = Of({1}, {1});
  const Tensor nan = Of({1}, {std::numeric_limits<double>::quiet_NaN()});
  for (const bool is_training : {true, false}) {
    Given({x, one, one}, Running({.is_training = is_training}))
        .GivesAll({x, nan, nan});
  }
  Given({x, x, nan}, Gradients()).GivesAll({x, Of({1}, {0}), Of({1}, {0})});
}

OP_CASE(FusedBatchNorm, RefusesShapesThatDoNotFit) {
  const Tensor x = Noise({2, 2, 2, 1});
  const Tensor one = Of({1}, {1});
  const Tensor none = Of({0}, {});
  Given({Noise({2, 2, 1}), one, one}, Running({})).Fails({"rank 4 or 5"});
  Given({Noise({1, 1, 1, 2}), none, none}, Running({}))
      .Fails({"scale has 1 element", "2 channels"});
  Given({x, none, one}, Running({.is_training = false}))
      .Fails({"mean has 0 elements"});
  Given({x, one, none}, Running({.average_factor = 0.5F}))
      .Fails({"variance has 0 elements"});
  Given({x, Noise({2, 2, 1, 1}), one}, Gradients()).Fails({"the gradient"});
  Given({x, x, none}, Gradients()).Fails({"scale has 0 elements"});
}

Values DefinedLrn(const Values& x, int64_t channels,
                  const LrnOptions& options) {
  Values y = x;
  for (int64_t i = 0; i < std::ssize(x); ++i) {
    double squares = 0;
    for (int64_t c = 0; c < channels; ++c) {
      if (std::abs(c - (i % channels)) > options.depth_radius) continue;
      squares += std::pow(x[i - (i % channels) + c], 2);
    }
    y[i] /= std::pow(options.bias + (options.alpha * squares), options.beta);
  }
  return y;
}

auto LrnAndGradient(const LrnOptions& options) {
  return [=](const Tensor& x, const Tensor& dy) -> Tensors {
    const Tensor y = LRN(x, options);
    return {y, LRNGrad(dy, x, y, options)};
  };
}

OP_CASE(LRN, FollowsTheDefinition) {
  const Tensor x = Noise({2, 1, 2, 19}, kFloat, 1);
  const Tensor dy = Noise(x.shape(), kFloat, 2);
  for (const LrnOptions& options :
       {LrnOptions{}, LrnOptions{0, 2, 0.5F, 1}, LrnOptions{2, 2, 0.1F, 0.75F},
        LrnOptions{2'000'000'000, 1.5F, 0.3F, 0.3F}}) {
    const auto f = [&](const Values& v) { return DefinedLrn(v, 19, options); };
    Given({x, dy}, LrnAndGradient(options))
        .Within(1e-5, 1e-6)
        .GivesAll({Of(x.shape(), f(ValuesOf(x))), Differentiate(f, x, dy)});
  }
}

OP_CASE(LRN, TakesHalvesAndNothing) {
  for (const DType dtype : {kHalf, kBFloat16}) {
    // Both norms are 16.
    const Shape shape = {1, 1, 1, 2};
    Given({Of(shape, {2, 2}, dtype), Of(shape, {16, 0}, dtype)},
          LrnAndGradient({.bias = 8}))
        .GivesAll({Of(shape, {0.5, 0.5}, dtype), Of(shape, {3, -1}, dtype)});
  }
  const Tensor none = Of({2, 2, 2, 0}, {});
  Given({none, none}, LrnAndGradient({})).GivesAll({none, none});
}

OP_CASE(LRN, RefusesBadOperands) {
  const Tensor x = Noise({1, 1, 2, 3});
  Given({x, x}, LrnAndGradient({.depth_radius = -1}))
      .Fails({"depth_radius", "-1"});
  Given({Noise({2, 3}), x}, LrnAndGradient({})).Fails({"LRN", "rank 4"});
  Given({x, Noise({1, 1, 3, 2})}, LrnAndGradient({})).Fails({"LRNGrad"});
}

}  // namespace
}  // namespace unified
