// The expected numbers are those of TensorFlow 2.19's CPU kernels.

#include <cmath>
#include <cstdint>
#include <string_view>
#include <vector>

#include "gtest/gtest.h"
#include "tests/ops/op_case.h"
#include "unified_api/ops/random.h"
#include "unified_api/ops/sampling.h"

namespace unified {
namespace {

using Sampler = Tensor (*)(const Ints&, const Ints&, DType);

auto Sampling(Sampler sampler, DType dtype = kFloat) {
  return [=](const Tensor& shape, const Tensor& seed) {
    return sampler(shape, seed, dtype);
  };
}

// A model that draws five numbers with a key, a counter and an algorithm.
auto Keyed(std::string_view type, DType dtype = kFloat) {
  return
      [=](const Tensor& key, const Tensor& counter, const Tensor& algorithm) {
        return RawOp(type)
            .IntsInput({5})
            .Input(key)
            .Input(counter)
            .Input(algorithm)
            .Attr("dtype", dtype)
            .Run();
      };
}

constexpr auto kKeyAndCounter = [](const Tensor& seed) -> std::vector<Tensor> {
  const PhiloxState state = PhiloxStateOf(seed);
  return {state.key, state.counter};
};

Tensor Words(const Literal& values) { return Constant(values, kUInt64); }

OP_CASE(StatelessRandomUniform, IsExactlyTensorFlows) {
  const auto check = [](DType dtype, const Literal& expected) {
    Given({Constant({5}), Constant({1, 2})},
          Sampling(StatelessRandomUniform, dtype))
        .Gives(expected, dtype);
  };
  check(kFloat, {0.84406042, 0.19204533, 0.99622321, 0.16038740, 0.27199018});
  check(kDouble, {0.7524837538451801, 0.9697857725627486, 0.17592233912897481,
                  0.8555556648693279, 0.514811871731222});
  check(kHalf,
        {0.54296875, 0.2353515625, 0.060546875, 0.8935546875, 0.1435546875});
  check(kBFloat16, {0.34375, 0.8828125, 0.484375, 0.1484375, 0.1484375});
}

OP_CASE(StatelessRandomUniform, TakesAnyShapeAndWideSeeds) {
  const auto uniform = Sampling(StatelessRandomUniform);
  const Tensor seed = Constant({(int64_t{1} << 40) + 3, -2}, kInt64);
  Given({Constant({3, 1}, kInt64), seed}, uniform)
      .Gives({{0.92591643}, {0.64054251}, {0.57487762}});
  Given({Counting({0}), seed}, uniform).Gives(0.92591643);
  Given({Constant({2, 0}), seed}, uniform).Gives(Counting({2, 0}, kFloat));
}

OP_CASE(StatelessRandomUniform, RefusesBadShapesAndSeeds) {
  const auto uniform = Sampling(StatelessRandomUniform);
  const Tensor seed = Constant({1, 2});
  Given({Constant({2, -1}), seed}, uniform)
      .Fails({"StatelessRandomUniform", "-1"});
  Given({Constant(3), seed}, uniform).Fails({"the shape", "vector"});
  Given({Constant({INT64_MAX, 2}), seed}, uniform).Fails({"too many elements"});
  Given({Constant({2}), Constant({1, 2, 3})}, uniform)
      .Fails({"the seed must have shape [2], but has shape [3]"});
  Given({Constant({2}), seed}, Sampling(StatelessRandomNormal, kInt32))
      .Fails({"StatelessRandomNormal", "int32"});
}

OP_CASE(StatelessRandomNormal, IsTensorFlowsUpToRounding) {
  const auto check = [](DType dtype, double tolerance,
                        const Literal& expected) {
    Given({Constant({5}), Constant({1, 2})},
          Sampling(StatelessRandomNormal, dtype))
        .Within(tolerance, tolerance)
        .Gives(expected, dtype);
  };
  const Literal singles = {0.54411012, 0.20738031, 0.07356432, 0.04643455,
                           -1.30158985};
  check(kFloat, 1e-6, singles);
  check(kHalf, 1e-6, singles);
  check(kBFloat16, 1e-6, singles);
  check(kDouble, 1e-14,
        {-0.1423118100189212, 0.7406072461585091, -1.469047669443883,
         1.147747453689489, -0.7218813856153005});
  const auto normal = Sampling(StatelessRandomNormal);
  Given({Counting({0}), Constant({1, 2})}, normal)
      .Within(1e-6)
      .Gives(0.54411012);
  Given({Constant({0}), Constant({1, 2})}, normal).Gives(Counting({0}, kFloat));
}

OP_CASE(StatelessRandomNormal, HasTheMomentsOfANormalDistribution) {
  constexpr int kCount = 100'000;
  const Tensor x = Given({}, [] {
                     return StatelessRandomNormal({100, kCount / 100}, {3, 4});
                   }).Results()[0];
  const auto moment = [&](int power) {
    double total = 0;
    for (const float value : x.values<float>()) total += std::pow(value, power);
    return total / kCount;
  };
  // Each bound is about four standard errors.
  EXPECT_NEAR(moment(1), 0, 0.013);
  EXPECT_NEAR(moment(2), 1, 0.018);
  EXPECT_NEAR(moment(4), 3, 0.12);
}

OP_CASE(StatelessRandomGetKeyCounter, ScramblesTheSeed) {
  Given({Constant({1, 2})}, kKeyAndCounter)
      .GivesAll(
          {Words({10413732777507651514U}), Words({0, 17830669156045600267U})});
  for (const DType dtype : {kInt32, kInt64}) {
    Given({Constant({-1, -2}, dtype)}, kKeyAndCounter)
        .GivesAll(
            {Words({4310311667330486438}), Words({0, 6518117832910326126})});
  }
  Given({Constant(1)}, kKeyAndCounter).Fails({"the seed must have shape [2]"});
}

OP_CASE(StatelessRandomGetKeyCounter, GivesTheStateThatDrawsAsTheSeedDoes) {
  Given({Constant({1, 2})},
        [](const Tensor& seed) -> std::vector<Tensor> {
          const PhiloxState state = PhiloxStateOf(seed);
          return {PhiloxUniform({9}, state, kDouble), PhiloxNormal({9}, state),
                  PhiloxTruncatedNormal({9}, state),
                  PhiloxUniformInt({9}, state, -3, 1000),
                  PhiloxBits({9}, state)};
        })
      .GivesAll({StatelessRandomUniform({9}, {1, 2}, kDouble),
                 StatelessRandomNormal({9}, {1, 2}),
                 StatelessTruncatedNormal({9}, {1, 2}),
                 StatelessRandomUniformInt({9}, {1, 2}, -3, 1000),
                 StatelessRandomBits({9}, {1, 2})});
}

// The counter's low half wraps between the first block and the second.
OP_CASE(StatelessRandomUniformV2, CountsOnFromTheCounter) {
  const Literal expected = {0.019149303, 0.42320061, 0.93917501, 0.39048052,
                            0.027597189};
  const auto uniform = Keyed("StatelessRandomUniformV2");
  Given({Words({7}), Words({UINT64_MAX, 9}), Constant(1)}, uniform)
      .Gives(expected);
  Given({Words({7}), Words({UINT64_MAX, 9, 5}), Constant(3)}, uniform)
      .Gives(expected);
  Given({Words({7}), Words({UINT64_MAX, 9}), Constant(1)},
        Keyed("StatelessRandomNormalV2"))
      .Within(1e-6, 2e-6)
      .Gives({1.30516601, -2.49148965, 0.22499473, -0.27364987, 0.53493881});
}

OP_CASE(StatelessTruncatedNormal, DrawsAgainWhereTensorFlowDoes) {
  Given({Constant({5}), Constant({1, 2})}, Sampling(StatelessTruncatedNormal))
      .Within(1e-6)
      .Gives({0.54411012, 0.20738031, 0.07356432, 0.04643455, 0.16820592});
  const auto check = [](DType dtype, double tolerance,
                        const Literal& expected) {
    Given({Words({7}), Words({UINT64_MAX, 9}), Constant(1)},
          Keyed("StatelessTruncatedNormalV2", dtype))
        .Within(tolerance)
        .Gives(expected, dtype);
  };
  // The second normal number of this stream is -2.49.
  for (const DType dtype : {kFloat, kHalf, kBFloat16}) {
    check(dtype, 1e-6,
          {1.30516601, 0.22499473, -0.27364987, 0.53493881, -0.08591463});
  }
  check(kDouble, 1e-13,
        {-0.1629037652449168, -1.9301683603378412, 1.3856455562697687,
         -0.3369127409539119, 0.01312669494571321});
  Given({Constant({0}), Constant({1, 2})}, Sampling(StatelessTruncatedNormal))
      .Gives(Counting({0}, kFloat));
}

OP_CASE(StatelessRandomUniformInt, IsExactlyTensorFlows) {
  const auto draw = [](const Tensor& shape, const Tensor& low,
                       const Tensor& high) {
    return StatelessRandomUniformInt(shape, {1, 2}, low, high);
  };
  Given({Constant({5}), Constant(-3), Constant(1000)}, draw)
      .Gives({97, 284, 647, 168, 310});
  Given({Constant({3}), Constant(INT64_MIN), Constant(int64_t{1} << 62)}, draw)
      .Gives(
          {-1758491890574161364, -7632326399096814530, -5669154773972889453});
  Given({Constant({0}), Constant(3), Constant(3)}, draw).Gives(Counting({0}));
  Given({Constant({1}), Constant(3), Constant(3)}, draw)
      .Fails({"minval must be less than maxval", "3 and 3"});
  Given({Constant({1}), Constant({3}), Constant(4)}, draw)
      .Fails({"minval must be a scalar"});
}

OP_CASE(StatelessRandomUniformFullInt, IsExactlyTensorFlows) {
  Given({Constant({3}), Constant({1, 2})},
        Sampling(StatelessRandomBits, kUInt32))
      .Gives({1105988140, 1738052849, 3959391294}, kUInt32);
  const std::vector<Tensor> state = {Words({7}), Words({UINT64_MAX, 9}),
                                     Constant(1)};
  Given(state, Keyed("StatelessRandomUniformFullIntV2", kInt32))
      .Gives({847410044, -1791612048, -92784925, -1414399164, -377255858});
  Given(state, Keyed("StatelessRandomUniformFullIntV2", kUInt64))
      .Gives(Words({10751828921277379452U, 12371945925041993443U,
                    5549587234887534670U, 9429257155230253036U,
                    684466436214648390U}));
  // The last two digits of those, plus 100.
  Given(state, [](const Tensor& key, const Tensor& counter,
                  const Tensor& algorithm) {
    return RawOp("StatelessRandomUniformIntV2")
        .IntsInput({5})
        .Input(key)
        .Input(counter)
        .Input(algorithm)
        .Input(100, kInt64)
        .Input(200, kInt64)
        .Run();
  }).Gives({152, 143, 170, 136, 190}, kInt64);
}

OP_CASE(StatelessRandomGetAlg, IsPhilox) {
  Given({}, [] { return RawOp("StatelessRandomGetAlg").Run(); }).Gives(1);
  Given({Constant({1, 2})},
        [](const Tensor& seed) -> std::vector<Tensor> {
          return RawOp("StatelessRandomGetKeyCounterAlg").Input(seed).RunAll();
        })
      .GivesAll({Words({10413732777507651514U}),
                 Words({0, 17830669156045600267U}), Constant(1)});
}

OP_CASE(StatelessRandomUniformV2, RefusesBadState) {
  const auto uniform = Keyed("StatelessRandomUniformV2");
  const Tensor key = Words({7});
  const Tensor counter = Words({1, 2});
  Given({counter, counter, Constant(1)}, uniform)
      .Fails({"the key must have shape [1]"});
  Given({key, key, Constant(1)}, uniform).Fails({"the counter", "at least 2"});
  Given({key, Words(1), Constant(1)}, uniform).Fails({"the counter", "vector"});
  Given({key, counter, Constant({1})}, uniform)
      .Fails({"the algorithm", "scalar"});
  Given({key, counter, Constant(2)}, uniform)
      .Fails({"algorithm 2 is not supported"});
}

}  // namespace
}  // namespace unified
