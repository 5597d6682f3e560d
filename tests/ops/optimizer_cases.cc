// Numbers with many digits are those of TensorFlow 2.19's CPU kernels.

#include <cstddef>
#include <initializer_list>
#include <vector>

#include "tests/ops/op_case.h"
#include "unified_api/ops/optimizers.h"

namespace unified {
namespace {

using T = const Tensor&;
using Tensors = std::vector<Tensor>;
using V = const std::vector<Variable>&;

Tensor DoubleValues(const Literal& values) { return Constant(values, kDouble); }

// A model whose inputs are a gradient, and the values of variables for `step`.
template <typename Step>
auto Stepping(const Step& step) {
  return [step](const Tensors& inputs) {
    std::vector<Variable> variables;
    for (size_t i = 1; i < inputs.size(); ++i)
      variables.emplace_back(inputs[i]);
    step(variables, inputs[0]);
    return Tensors(variables.begin(), variables.end());
  };
}

// The gradient, and the values of the first `count` variables.
Tensors Start(size_t count) {
  Tensors inputs = {DoubleValues({0.5, -1}), DoubleValues({1, 2}),
                    DoubleValues({0.5, 0.25}), DoubleValues({2, 3}),
                    DoubleValues({4, 0.1})};
  inputs.resize(1 + count);
  return inputs;
}

template <typename Step>
void Check(const Step& step, std::initializer_list<Literal> expected,
           SourceLocation location = SourceLocation::Current()) {
  Tensors values;
  for (const Literal& value : expected) values.push_back(DoubleValues(value));
  Given(Start(values.size()), Stepping(step), location)
      .Within(1e-9)
      .GivesAll(values);
}

OP_CASE(Optimizers, Descend) {
  Check([](V v, T g) { ApplyGradientDescent(v[0], g, 0.1); }, {{0.95, 2.1}});
  Check([](V v, T g) { ApplyMomentum(v[0], v[1], g, {0.1, 0.5}); },
        {{0.925, 2.0875}, {0.75, -0.875}});
  Check([](V v, T g) { ApplyMomentum(v[0], v[1], g, {0.1, 0.5, true}); },
        {{0.9125, 2.14375}, {0.75, -0.875}});
  Check([](V v, T g) { ApplyKerasMomentum(v[0], v[1], g, {0.1, 0.5}); },
        {{1.2, 2.225}, {0.2, 0.225}});
  Check([](V v, T g) { ApplyKerasMomentum(v[0], v[1], g, {0.1, 0.5, true}); },
        {{1.05, 2.2125}, {0.2, 0.225}});
}

OP_CASE(Optimizers, KeepMoments) {
  const Literal m = {0.5, 0.125};
  const AdamOptions options = {.rate = 0.1};
  Check([&](V v, T g) { ApplyAdam(v[0], {v[1], v[2]}, g, 2, options); },
        {{0.9916766557, 1.998301182}, m, {1.99825, 2.998}});
  Check(
      [&](V v, T g) { ApplyAmsgrad(v[0], {v[1], v[2]}, v[3], g, 2, options); },
      {{0.9941170822, 1.998301182}, m, {1.99825, 2.998}, {4, 2.998}});
  Check([&](V v, T g) { ApplyAdaMax(v[0], {v[1], v[2]}, g, 2, options); },
        {{0.8682893486, 1.978048224}, m, {1.998, 2.997}});
}

OP_CASE(Optimizers, ScaleByPastGradients) {
  Check([](V v, T g) { ApplyAdagrad(v[0], v[1], g, {.rate = 0.1}); },
        {{0.9422649797, 2.089442711}, {0.75, 1.25}});
  Check([](V v, T g) { ApplyAdadelta(v[0], {v[1], v[2]}, g, {.rate = 0.1}); },
        {{0.8987260711, 2.32302909},
         {0.4875, 0.2875},
         {1.951282043, 3.371738966}});
  const RmsPropOptions options = {.rate = 0.1, .momentum = 0.5};
  Check([&](V v, T g) { ApplyRmsProp(v[0], {v[1], v[2]}, g, options); },
        {{-0.07254761737, 0.6754115769},
         {0.475, 0.325},
         {1.072547617, 1.324588423}});
  Check([&](V v, T g) { ApplyRmsProp(v[0], {v[2], v[3], v[1]}, g, options); },
        {{-1.039840952, 2.009928876},
         {0.5, 0.125},
         {1.825, 2.8},
         {2.039840952, -0.009928875587}});
}

OP_CASE(ResourceApplyFtrlV2, TakesAnyPowerAndChecksItsScalars) {
  const auto with = [](const FtrlOptions& options) {
    return [=](V v, T g) { ApplyFtrl(v[0], {v[1], v[2]}, g, options); };
  };
  const Literal squares = {0.75, 1.25};
  Check(with({.rate = 0.1, .l1 = 1, .l2 = 0.2, .l2_shrinkage = 0.3}),
        {{-0.0563796304, 0.7047012311}, squares, {1.510813774, -9.160679775}});
  Check(with({.rate = 0.1, .power = -0.75}),
        {{-0.04798956617, 1.232681085}, squares, {0.3867610863, -14.57247241}});
  Check(with({.rate = 0.1, .power = -0.75, .l1 = 15}),
        {{0, 0}, squares, {0.3867610863, -14.57247241}});
  Given(Start(3), Stepping(with({.rate = 0}))).Fails({"lr must be positive"});
  Given(Start(3), Stepping(with({.l2 = -1}))).Fails({"l2 must not", "-1"});
  Given(Start(3), Stepping(with({.power = 1}))).Fails({"lr_power"});
}

OP_CASE(Optimizers, TakeAStepForEachRepeatedIndex) {
  const Tensor g = DoubleValues({3, 1, 4});
  const Tensor w = DoubleValues({1, 2, 3});
  const Tensor zeros = DoubleValues({0, 0, 0});
  Given({g, w, zeros}, Stepping([](V v, T rows) {
          SparseApplyAdagrad(v[0], v[1], {2, 0, 2}, rows, {1, 0});
        }))
      .Within(1e-15)
      .GivesAll({DoubleValues({0, 2, 1.2}), DoubleValues({1, 0, 25})});
  Given({g, w, zeros}, Stepping([](V v, T rows) {
          SparseApplyKerasMomentum(v[0], v[1], {2, 0, 2}, rows, {1, 0.5});
        }))
      .GivesAll({DoubleValues({0, 2, -5.5}), DoubleValues({-1, 0, -5.5})});
  Given({g, w, zeros}, Stepping([](V v, T rows) {
          SparseApplyAdagrad(v[0], v[1], {1, 1}, rows);
        }))
      .Fails({"grad", "[3]", "[2]"});
}

OP_CASE(Optimizers, RefuseInputsThatDoNotFit) {
  const auto step = Stepping([](V v, T g) { ApplyMomentum(v[0], v[1], g); });
  const Tensor two = DoubleValues({1, 2});
  const Tensor three = DoubleValues({1, 2, 3});
  Given({three, two, two}, step).Fails({"grad", "[2]", "[3]"});
  Given({two, two, three}, step).Fails({"accum", "[2]", "[3]"});
  Given({two, two, Constant({1, 2})}, step).Fails({"int32", "float64"});
  Given({two, two}, Stepping([](V v, T g) { ApplyMomentum(v[0], v[0], g); }))
      .Fails({"given twice"});
  Given({two, two},
        Stepping([](V v, T g) { ApplyGradientDescent(v[0], g, g); }))
      .Fails({"alpha", "scalar"});
}

}  // namespace
}  // namespace unified
