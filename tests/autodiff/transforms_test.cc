// Grad and its kin, in every mode.

#include <map>
#include <string>
#include <tuple>
#include <vector>

#include "tests/support/all_modes.h"
#include "tests/support/tensors.h"
#include "unified_api/gradient_check.h"
#include "unified_api/unified_api.h"

namespace unified {
namespace {

using T = const Tensor&;
using Named = std::map<std::string, Tensor>;

class Transforms : public ::testing::Test {
  Runtime runtime_;
};

Tensor Cube(T x) { return x * x * x; }

TEST_F(Transforms, GradNests) {
  const auto model = [](T x) {
    return std::tuple(Grad(Cube)(x), Grad(Grad(Cube))(x),
                      Grad(Grad(Grad(Cube)))(x));
  };
  EXPECT_TRUE(Are(RunInAllModes(model, {Constant(5.0)}),
                  {Constant(75.0), Constant(30.0), Constant(6.0)}));
  EXPECT_IDENTICAL(Trace("slope", Grad(Cube), {{kFloat}})(2), Constant(12.0));
  EXPECT_THROWS(Grad(Cube)(Constant(5)), kInvalidArgument, "int32");
}

TEST_F(Transforms, NestedDerivativesAreNotConfused) {
  const auto outer = [](T x) {
    return x * Grad([&](T y) { return x + y; })(x);
  };
  EXPECT_TRUE(
      Are(RunInAllModes(Grad(outer), {Constant(7.0)}), {Constant(1.0)}));
}

TEST_F(Transforms, ValueAndGradTakesStructuresAndPassesOnExtras) {
  const auto loss = [](const Named& w, T x) {
    return std::pair(w.at("a") * x + w.at("b"), x + 1);
  };
  const Named weights = {
      {"a", Constant(2.0)}, {"b", Constant(3.0)}, {"unused", Constant(4.0)}};
  const auto [value, gradients] =
      ValueAndGrad(loss)(weights, Constant({5.0, 6.0}));
  EXPECT_IDENTICAL(value.first, Constant({13.0, 15.0}));
  EXPECT_IDENTICAL(value.second, Constant({6.0, 7.0}));
  EXPECT_IDENTICAL(gradients.at("a"), Constant(11.0));
  EXPECT_IDENTICAL(gradients.at("b"), Constant(2.0));
  EXPECT_FALSE(gradients.at("unused").has_value());

  const Function traced =
      Trace("f", [&](T x) { return Grad(loss)(weights, x); }, {{kFloat}});
  const auto found =
      traced(1).As<std::map<std::string, std::optional<Tensor>>>();
  EXPECT_TRUE(found.at("a").has_value());
  EXPECT_FALSE(found.at("unused").has_value());
}

TEST_F(Transforms, VariablesGetTheSumOverTheirReads) {
  const Variable w("w", 3.0);
  const Variable unused("unused", 0.0);
  const auto model = [&](T x) {
    const auto loss = [&] {
      const Tensor first = w * x;
      w += 1;
      return first + w * w;
    };
    auto [value, gradients] = ValueAndGrad(loss, {w, unused});
    EXPECT_FALSE(gradients[1].second.has_value());
    w -= 0.5 * gradients[0].second;
    return std::pair(value, gradients[0].second);
  };
  EXPECT_TRUE(Are(RunInAllModes(model, {Constant(2.0)}),
                  {Constant(22.0), Constant(10.0)}));
  EXPECT_IDENTICAL(w.Read(), Constant(-1.0));
  EXPECT_THROWS(
      ValueAndGrad([] { return Constant(1.0); }, {Variable("steps", 0)}),
      kInvalidArgument, "'steps'");
}

TEST_F(Transforms, AnEmbeddingsGradientHasOnlyTheRowsUsed) {
  const Variable table("table", Ones({1000, 2}));
  const Function look_up =
      Trace("look_up", [&](T ids) { return Gather(table, ids); }, {{kInt32}});
  const auto model = [&](T ids) {
    const Gradient gradient = ValueAndGrad(
                                  [&] {
                                    const Tensor first = Sum(look_up(ids) * 2);
                                    return first + Sum(Gather(table, {7}));
                                  },
                                  {table})
                                  .second[0]
                                  .second;
    return std::tuple(gradient.rows(), gradient.values(), gradient.Dense()[7]);
  };
  EXPECT_TRUE(Are(
      RunInAllModes(model, {Constant({7, 9})}),
      {Constant({7, 7, 9}, kInt64),
       Constant({{1.0, 1.0}, {2.0, 2.0}, {2.0, 2.0}}), Constant({3.0, 3.0})}));
}

TEST_F(Transforms, VjpJvpAndJacobianAgree) {
  const auto f = [](T x) {
    return Stack({x[0] * x[1], x[1] + 1, x[0] * x[0]});
  };
  const auto model = [&](T x) {
    const auto [y, pull_back] = Vjp(f, x);
    return std::tuple(y, pull_back(Constant({1.0, 10.0, 100.0})),
                      pull_back(Constant({1.0, 0.0, 0.0})),
                      Jvp(f, x, Constant({1.0, 10.0})).second, Jacobian(f, x));
  };
  EXPECT_TRUE(Are(RunInAllModes(model, {Constant({2.0, 3.0})}),
                  {Constant({6.0, 4.0, 4.0}), Constant({403.0, 12.0}),
                   Constant({3.0, 2.0}), Constant({23.0, 10.0, 4.0}),
                   Constant({{3.0, 2.0}, {0.0, 1.0}, {4.0, 0.0}})}));
  EXPECT_THROWS(Jvp(f, Ones({2}), Ones({3})), kInvalidArgument, "tangent 0",
                "[3]");
}

TEST_F(Transforms, AHessianIsTheJacobianOfAGradient) {
  const auto model = [](T x) {
    return Jacobian(Grad([](T v) { return Sum(Cube(v)) + v[0] * v[1]; }), x);
  };
  EXPECT_TRUE(Are(RunInAllModes(model, {Constant({1.0, 2.0})}),
                  {Constant({{6.0, 1.0}, {1.0, 12.0}})}));
}

TEST_F(Transforms, JvpGivesZerosForWhatDoesNotDependOnItsArgument) {
  const auto f = [](const std::vector<Tensor>& x) {
    return std::tuple(Constant(5.0), Size(x[0]), x[0] * 3);
  };
  const auto model = [&](T x) {
    return Jvp(f, std::vector{x, x}, {x, x}).second;
  };
  EXPECT_TRUE(Are(RunInAllModes(model, {Constant(2.0)}),
                  {Constant(0.0), Constant(0), Constant(6.0)}));
}

TEST_F(Transforms, ACustomGradientSurvivesCallsAndFiles) {
  const auto rounded = [](T x) {
    return CustomGradient(x, Round(x) * x, [&](T dy) { return dy * x * x; });
  };
  const Function loaded =
      Function::FromGraphDef(Trace("f", rounded, {{kFloat}}).ToGraphDef());
  const auto model = [&](T x) {
    return std::tuple(rounded(x), Grad(rounded)(x), Grad(loaded)(x),
                      Grad(Grad(loaded))(x));
  };
  EXPECT_TRUE(
      Are(RunInAllModes(model, {Constant(2.5)}),
          {Constant(5.0), Constant(6.25), Constant(6.25), Constant(5.0)}));
  EXPECT_THROWS(CustomGradient(Ones({2}), Ones({}), [](T dy) { return dy; }),
                kInvalidArgument, "custom gradient 0", "float32[2]");
}

TEST_F(Transforms, TheCheckerFindsAWrongGradientOfAnyOrder) {
  const std::vector<Tensor> inputs = {Noise({3}, kDouble), Constant(2)};
  EXPECT_OK(CheckGradients([](T x, T n) { return Cube(x) * Cast(n, kDouble); },
                           inputs, {.order = 3}));
  const auto halved = [](T x, T) {
    return CustomGradient(x, x * x, [&](T dy) { return dy * x; });
  };
  EXPECT_FAILS(CheckGradients(halved, inputs), kFailedPrecondition,
               "order 1 for input 0", "element 0");
  const auto flat = [](T x, T) {
    return CustomGradient(x, x * x,
                          [&](T dy) { return 2 * dy * StopGradient(x); });
  };
  EXPECT_OK(CheckGradients(flat, inputs));
  EXPECT_FAILS(CheckGradients(flat, inputs, {.order = 2}), kFailedPrecondition,
               "order 2");
  EXPECT_FAILS(CheckGradients(Cube, {Constant(1)}), kInvalidArgument,
               "no input");
}

}  // namespace
}  // namespace unified
