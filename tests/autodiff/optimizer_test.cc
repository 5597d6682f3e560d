#include "unified_api/optimizer.h"

#include <cmath>
#include <complex>
#include <cstdint>
#include <limits>
#include <memory>
#include <string>
#include <vector>

#include "tests/support/all_modes.h"
#include "tests/support/matchers.h"
#include "tests/support/tensors.h"
#include "unified_api/control_flow.h"
#include "unified_api/ops.h"
#include "unified_api/runtime.h"

namespace unified {
namespace {

using T = const Tensor&;
using Tensors = std::vector<Tensor>;
using ::testing::ElementsAre;

class Optimizers : public ::testing::Test {
 protected:
  static Tensors ValuesOf(const std::vector<Variable>& variables) {
    return {variables.begin(), variables.end()};
  }

  // In every mode, the variable and its slots after a step with each gradient.
  // With `rows`, the gradients are sparse.
  static absl::StatusOr<Tensors> AfterSteps(const Optimizer& optimizer,
                                            const Tensors& gradients,
                                            const Tensors& rows = {}) {
    const Variable& w = optimizer.variables()[0];
    Tensors inputs = gradients;
    inputs.insert(inputs.end(), rows.begin(), rows.end());
    const auto steps = [&](const Tensors& given) {
      for (size_t i = 0; i < gradients.size(); ++i) {
        optimizer.Apply(
            {{w, rows.empty() ? Gradient(given[i])
                              : Gradient::OfRows(given[rows.size() + i],
                                                 given[i], Dim(w, 0))}});
      }
      Tensors results = ValuesOf(optimizer.slots(w));
      results.insert(results.begin(), w);
      return results;
    };
    return RunInAllModes(steps, inputs);
  }

  // One of each kind of update, each on a variable of its own.
  static std::vector<std::unique_ptr<Optimizer>> EachKind(T initial) {
    const auto fresh = [&] { return std::vector{Variable("w", initial + 0)}; };
    std::vector<std::unique_ptr<Optimizer>> all;
    all.push_back(std::make_unique<Sgd>(fresh()));
    all.push_back(std::make_unique<Sgd>(fresh(), SgdOptions{0.1, 0.9}));
    all.push_back(std::make_unique<Sgd>(fresh(), SgdOptions{0.1, 0.9, true}));
    all.push_back(std::make_unique<Adam>(fresh()));
    return all;
  }

  Runtime runtime_{{.threads = 1}};
  Variable w_{"w", Constant({1.0, 2.0})};
  Variable table_{"table", Constant({1.0, 2.0, 3.0})};
  Tensors gradients_ = {Constant({2.0, -4.0}), Constant({1.0, 0.0})};
  // Row 0 has 1 + 3 and then nothing, row 1 nothing, and row 2 has 2 and 4.
  Tensors rows_ = {Constant({0, 2, 0}), Constant({2})};
  Tensors values_ = {Constant({1.0, 2.0, 3.0}), Constant({4.0})};
};

// Kingma and Ba's algorithm for one number, with their "epsilon hat".
double AdamByHand(double w, const std::vector<double>& gradients, double rate,
                  double beta1, double beta2, double epsilon) {
  double m = 0;
  double v = 0;
  for (int t = 1; const double g : gradients) {
    m = beta1 * m + (1 - beta1) * g;
    v = beta2 * v + (1 - beta2) * g * g;
    w -= rate * std::sqrt(1 - std::pow(beta2, t)) / (1 - std::pow(beta1, t)) *
         m / (std::sqrt(v) + epsilon);
    ++t;
  }
  return w;
}

TEST_F(Optimizers, SgdDescends) {
  EXPECT_TRUE(Are(AfterSteps(Sgd({w_}, {.rate = 0.5}), gradients_),
                  {Constant({-0.5, 4.0})}));
}

// In the next two the velocity is [-1, 2], and then [-0.75, 0.5].
TEST_F(Optimizers, SgdWithMomentum) {
  EXPECT_TRUE(
      Are(AfterSteps(Sgd({w_}, {.rate = 0.5, .momentum = 0.25}), gradients_),
          {Constant({-0.75, 4.5}), Constant({-0.75, 0.5})}));
}

TEST_F(Optimizers, SgdWithNesterovsMomentum) {
  const Sgd sgd({w_}, {.rate = 0.5, .momentum = 0.25, .nesterov = true});
  EXPECT_TRUE(Are(AfterSteps(sgd, gradients_),
                  {Constant({1 - 1.25 - 0.6875, 2 + 2.5 + 0.125}),
                   Constant({-0.75, 0.5})}));
}

TEST_F(Optimizers, AdamFollowsThePaper) {
  const Variable w(Constant({1.0, 2.0}, kDouble));
  const auto results = AfterSteps(
      Adam({w}, {.rate = 0.1, .beta1 = 0.8, .beta2 = 0.9, .epsilon = 0.01}),
      {Constant({2, -4}, kDouble), Constant({1, 0}, kDouble)});
  ASSERT_OK(results);
  const Tensors wanted = {
      Constant({AdamByHand(1, {2, 1}, 0.1, 0.8, 0.9, 0.01),
                AdamByHand(2, {-4, 0}, 0.1, 0.8, 0.9, 0.01)},
               kDouble),
      Constant({0.52, -0.64}, kDouble), Constant({0.46, 1.44}, kDouble)};
  for (size_t i = 0; i < wanted.size(); ++i)
    EXPECT_OK(CheckClose(results->at(i), wanted[i], {1e-14, 0}));
}

TEST_F(Optimizers, SparseSgdAddsRepeatedRows) {
  EXPECT_TRUE(Are(AfterSteps(Sgd({table_}, {.rate = 0.5}), values_, rows_),
                  {Constant({-1.0, 2.0, 0.0})}));
}

TEST_F(Optimizers, SparseMomentumLeavesOtherRowsAlone) {
  const Sgd sgd({table_}, {.rate = 0.5, .momentum = 0.25});
  EXPECT_TRUE(
      Are(AfterSteps(sgd, values_, rows_),
          {Constant({-1.0, 2.0, -0.25}), Constant({-2.0, 0.0, -2.25})}));
}

TEST_F(Optimizers, SparseAdamLeavesOtherRowsAlone) {
  const auto results =
      AfterSteps(Adam({table_}, {.rate = 0.1}), values_, rows_);
  ASSERT_OK(results);
  EXPECT_OK(
      CheckClose(results->at(0),
                 Constant({AdamByHand(1, {4}, 0.1, 0.9, 0.999, 1e-7), 2.0,
                           AdamByHand(3, {2, 4}, 0.1, 0.9, 0.999, 1e-7)})));
  EXPECT_OK(CheckClose(results->at(1), Constant({0.4, 0.0, 0.58})));
}

TEST_F(Optimizers, ASparseStepOnAllRowsHasTheBitsOfADenseOne) {
  for (const DType dtype : {kHalf, kFloat, kDouble}) {
    const Tensors g = {Noise({3, 5}, dtype, 1), Noise({3, 5}, dtype, 2)};
    const Tensor order = Constant({2, 0, 1});
    const auto dense = EachKind(Noise({3, 5}, dtype));
    const auto sparse = EachKind(Noise({3, 5}, dtype));
    for (size_t i = 0; i < dense.size(); ++i) {
      EXPECT_TRUE(
          Are(AfterSteps(*sparse[i], {Gather(g[0], order), Gather(g[1], order)},
                         {order, order}),
              OrThrow(AfterSteps(*dense[i], g))))
          << dtype << ", kind " << i;
    }
  }
}

TEST_F(Optimizers, ASparseGradientMayHaveNoRows) {
  for (const auto& optimizer : EachKind(table_)) {
    const auto results = AfterSteps(*optimizer, {Zeros({0})}, {Counting({0})});
    ASSERT_OK(results);
    EXPECT_IDENTICAL(results->front(), table_);
  }
}

TEST_F(Optimizers, ALookupNeitherCopiesNorScansItsTable) {
  constexpr int64_t kRows = 1000;
  for (const auto& optimizer : EachKind(Ones({kRows, 2}))) {
    const Variable& table = optimizer->variables()[0];
    const auto step = [&](T ids) {
      optimizer->Minimize([&] { return Sum(Square(SparseRead(table, ids))); });
    };
    const Function traced = Trace("step", step, {{kInt32, {kAny}}});
    for (const NodeView& node : traced.nodes()) {
      for (const Spec& output : node.outputs()) {
        if (output.dtype == kFloat && output.shape.rank() > 0) {
          EXPECT_NE(output.shape[0], kRows) << node.name();
        }
      }
    }
    const void* memory = table.Read().array().data();
    step(Constant({7, 3, 7}));
    EXPECT_EQ(table.Read().array().data(), memory);
    traced(Constant({9}));
    EXPECT_EQ(table.Read().array().data(), memory);
    EXPECT_IDENTICAL(Where(Max(table, 1) < 1),
                     Constant({{3}, {7}, {9}}, kInt64));
  }
}

// Gather reads the whole value, which must be let go before the update.
TEST_F(Optimizers, NorDoesALookupWithGatherCopyIt) {
  const Variable table("table", Ones({1000, 2}));
  const Adam adam({table});
  const auto step = [&](T ids) {
    adam.Minimize([&] { return Sum(Square(Gather(table, ids))); });
  };
  const void* memory = table.Read().array().data();
  step(Constant({7}));
  EXPECT_EQ(table.Read().array().data(), memory);
  const Tensor row = SparseRead(table, {7});
  Trace("step", step, {{kInt32, {kAny}}})(Constant({9}));
  EXPECT_EQ(table.Read().array().data(), memory);
  EXPECT_IDENTICAL(SparseRead(table, {7}), row);
}

TEST_F(Optimizers, MinimizeGivesTheLossAndSkipsWhatItDoesNotUse) {
  const Sgd sgd({w_, table_}, {.rate = 0.25, .momentum = 0.5});
  sgd.slots(table_)[0].Assign(Ones({3}));
  const auto step = [&](T x) {
    const Tensor loss = sgd.Minimize([&] { return Sum(Square(w_ - x)); });
    return Tensors{loss, w_, table_, sgd.slots(table_)[0], sgd.steps()};
  };
  EXPECT_TRUE(Are(RunInAllModes(step, {Constant({3.0, 1.0})}),
                  {Constant(5.0), Constant({2.0, 1.5}),
                   Constant({1.0, 2.0, 3.0}), Ones({3}), Constant(1, kInt64)}));
}

TEST_F(Optimizers, ATracedStepFollowsTheRate) {
  const Sgd sgd({w_}, {.rate = 1});
  const Function step = Trace("step", [&] { sgd.Apply({{w_, Ones({2})}}); });
  step();
  sgd.SetRate(0.25);
  step();
  EXPECT_IDENTICAL(w_, Constant({-0.25, 0.75}));
  EXPECT_IDENTICAL(sgd.rate(), Constant(0.25, kDouble));
}

TEST_F(Optimizers, AScheduleAndStepsRunInALoop) {
  const Sgd sgd({w_});
  const auto train = [&](T count) {
    const auto turn = [&](T i) {
      sgd.SetRate(Pow(0.5, Cast(sgd.steps(), kFloat)));
      sgd.Minimize([&] { return w_ * 2; });
      return i + 1;
    };
    While([&](T i) { return i < count; }, turn, 0);
    return w_.Read();
  };
  EXPECT_TRUE(
      Are(RunInAllModes(train, {Constant(3)}), {Constant({-2.5, -1.5})}));
}

TEST_F(Optimizers, VariablesMayDifferInDTypeAndShareAName) {
  const Variable wide("w", Constant(1.0, kDouble));
  const Variable z("w", Constant(std::complex<float>(2, 4)));
  const Sgd sgd({w_, wide, z}, {.rate = 0.5, .momentum = 0.5});
  sgd.Apply({{z, z.Read()}, {wide, wide.Read()}, {w_, w_.Read()}});
  EXPECT_IDENTICAL(w_, Constant({0.5, 1.0}));
  EXPECT_IDENTICAL(wide, Constant(0.5, kDouble));
  EXPECT_IDENTICAL(z, Constant(std::complex<float>(1, 2)));
}

TEST_F(Optimizers, ItsStateIsAllThatIsNeededToResume) {
  const Adam adam({w_}, {.rate = 0.1});
  std::vector<std::string> names;
  for (const Variable& variable : adam.state())
    names.push_back(variable.name());
  EXPECT_THAT(names, ElementsAre("rate", "steps", "w/m", "w/v"));

  adam.Apply({{w_, gradients_[0]}});
  const Variable copy(w_.Read());
  const Adam resumed({copy});
  for (size_t i = 0; i < names.size(); ++i)
    resumed.state()[i].Assign(adam.state()[i]);
  adam.Apply({{w_, gradients_[1]}});
  resumed.Apply({{copy, gradients_[1]}});
  EXPECT_IDENTICAL(copy, w_);
}

TEST_F(Optimizers, ABadStepChangesNothing) {
  const Adam adam({w_, table_});
  const Tensor g = gradients_[0];
  const auto apply = [&](const Variable& variable, const Gradient& gradient) {
    adam.Apply({{w_, g}, {variable, gradient}});
  };
  const Variable namesake("w", g);
  EXPECT_TRUE(AlwaysFails([&] { apply(namesake, g); }, {},
                          {"'w' of float32[2] is not among the 2 variables"}));
  EXPECT_THROWS(adam.slots(namesake), kInvalidArgument, "is not among");
  EXPECT_THROWS(apply(w_, g), kInvalidArgument, "'w'", "two gradients");
  EXPECT_THROWS(apply(table_, g), kInvalidArgument, "gradient float32[2]",
                "'table' of float32[3]");
  EXPECT_THROWS(apply(table_, Ones({3}, kDouble)), kInvalidArgument,
                "gradient float64[3]");
  EXPECT_THROWS(apply(table_, Gradient::OfRows(rows_[1], g, Constant(3))),
                kInvalidArgument, "sparse values float32[2]", "'table'");
  EXPECT_IDENTICAL(w_, Constant({1.0, 2.0}));
  EXPECT_IDENTICAL(adam.steps(), Constant(0, kInt64));
}

TEST_F(Optimizers, RefuseVariablesThatTheyCannotTrain) {
  EXPECT_THROWS(Sgd({w_, table_, w_}), kInvalidArgument, "'w'", "twice");
  EXPECT_THROWS(Sgd({Variable("n", 1)}), kInvalidArgument, "'n' of int32");
  EXPECT_THROWS(Adam({Variable(Zeros({}, kComplex64))}), kInvalidArgument,
                "Adam cannot", "complex64");
  EXPECT_THROWS(Adam({Variable(Zeros({}, kBFloat16))}), kInvalidArgument,
                "0.999 is 1", "bfloat16");

  std::vector<Variable> leaked;
  Trace("f", [&] { leaked.emplace_back("local", 1.0); });
  EXPECT_THROWS(Sgd(leaked), kInvalidArgument, "'local'", "belongs to a trace");
  EXPECT_THROWS(Trace("f", [&] { const Sgd sgd({w_}); }), kFailedPrecondition,
                "outside any trace");
}

TEST_F(Optimizers, RefuseBadOptions) {
  constexpr double kNan = std::numeric_limits<double>::quiet_NaN();
  EXPECT_THROWS(Sgd({w_}, {.rate = -1}), kInvalidArgument, "the rate", "-1");
  EXPECT_THROWS(Sgd({w_}, {.momentum = 1.5}), kInvalidArgument, "momentum",
                "from 0 to 1", "1.5");
  EXPECT_THROWS(Adam({w_}, {.beta1 = 1}), kInvalidArgument, "below 1");
  EXPECT_THROWS(Adam({w_}, {.epsilon = kNan}), kInvalidArgument, "epsilon");
  EXPECT_THROWS(Adam({w_}).SetRate(w_), kInvalidArgument, "real scalar",
                "float32[2]");
  EXPECT_THROWS(Adam({w_}).SetRate(kNan), kInvalidArgument, "the rate", "nan");
}

}  // namespace
}  // namespace unified
