// Gradients through calls, branches and loops.

#include <tuple>
#include <vector>

#include "tests/support/all_modes.h"
#include "tests/support/tensors.h"
#include "unified_api/gradient_check.h"
#include "unified_api/unified_api.h"

namespace unified {
namespace {

using T = const Tensor&;

constexpr GradientCheckOptions kThorough = {.order = 2,
                                            .in_all_modes = Needs::kNothing};

class ControlGradients : public ::testing::Test {
  Runtime runtime_;
};

// Applies `turn` to `state` so many times.
template <typename Turn>
Tensor Repeat(T turns, T state, const Turn& turn) {
  return While([&](T i, T) { return i < turns; },
               [&](T i, T y) { return std::pair(i + 1, turn(y)); },
               std::pair(Constant(0), state))
      .second;
}

Tensor FourthPower(T x) {
  return Repeat(Constant(3), x, [&](T y) { return MatMul(y, x); });
}

TEST_F(ControlGradients, OfALoopToTheThirdOrder) {
  const Function loaded =
      Function::FromGraphDef(Trace("f", FourthPower, {{kFloat}}).ToGraphDef());
  const auto expect_derivatives = [](const auto& f) {
    const auto model = [&](T x) {
      return std::tuple(Tensor(f(x)), Grad(f)(x), Grad(Grad(f))(x),
                        Grad(Grad(Grad(f)))(x));
    };
    EXPECT_TRUE(Are(RunInAllModes(model, {Fill({1, 1}, 2.0)}),
                    {Fill({1, 1}, 16.0), Fill({1, 1}, 32.0), Fill({1, 1}, 48.0),
                     Fill({1, 1}, 48.0)}));
  };
  expect_derivatives(&FourthPower);
  expect_derivatives(loaded);
}

TEST_F(ControlGradients, OfALoopWhoseValueGrows) {
  const auto f = [](T a) {
    return Sum(Repeat(Constant(2), a, [](T y) { return Concat({y, y}); }));
  };
  EXPECT_TRUE(
      Are(RunInAllModes(Grad(f), {Constant({3.0})}), {Constant({4.0})}));
}

TEST_F(ControlGradients, OfALoopOfNoTurns) {
  const auto model = [](T turns, T start, T scale) {
    const auto f = [&](const std::pair<Tensor, Tensor>& x) {
      return Repeat(turns, x.first, [&](T y) { return y * x.second; });
    };
    return Grad(f)(std::pair(start, scale));
  };
  EXPECT_TRUE(
      Are(RunInAllModes(model, {Constant(0), Constant(5.0), Constant(3.0)}),
          {Constant(1.0), Constant(0.0)}));
  EXPECT_TRUE(
      Are(RunInAllModes(model, {Constant(2), Constant(5.0), Constant(3.0)}),
          {Constant(9.0), Constant(30.0)}));
}

TEST_F(ControlGradients, OfValuesThatAreSwappedDroppedOrFollowedOnlyLater) {
  const auto model = [](T x, T w) {
    const auto turn = [&](T i, T a, T b, T /*dropped*/, T late) {
      return std::tuple(i + 1, Tanh(b) * w, a + Sum(late), Concat({a, a}),
                        Sin(a));
    };
    const auto [i, a, b, dropped, late] = While(
        [](T n, T, T, T, T) { return n < 3; }, turn,
        std::tuple(Constant(0), x, Ones({2}, kDouble), x, Zeros({1}, kDouble)));
    return std::pair(a * b, dropped);
  };
  EXPECT_OK(CheckGradients(model, {Noise({2}, kDouble), Noise({}, kDouble, 1)},
                           kThorough));
}

TEST_F(ControlGradients, OfBranches) {
  const auto model = [](T index, T x, T y) {
    return Switch(
        index, [&] { return Exp(x) * y; }, [&] { return Concat({Sin(x), x}); },
        [&] { return y; }, [] { return Constant(1.0, kDouble); });
  };
  for (int index = 0; index < 4; ++index) {
    EXPECT_OK(CheckGradients(
        model, {Constant(index), Noise({2}, kDouble), Noise({2}, kDouble, 1)},
        kThorough))
        << index;
  }
}

TEST_F(ControlGradients, ABranchNotTakenGivesZerosAndNoNans) {
  const auto root = [](T x) {
    return Cond(x > 0, [&] { return Sqrt(x); }, [] { return Constant(0.0); });
  };
  EXPECT_TRUE(Are(RunInAllModes(Grad(root), {Constant(0.0)}), {Constant(0.0)}));
}

TEST_F(ControlGradients, ABranchNotTakenNeedNotSuitTheShapes) {
  const Function f =
      Trace("f",
            [](T x) {
              return Cond(
                  Dim(x, 0) == 4, [&] { return Reshape(x, {2, 2}); },
                  [&] { return x * 2; });
            },
            {{kFloat, {kAny}}});
  EXPECT_TRUE(Are(RunInAllModes(Grad(f), {Ones({3})}), {Fill({3}, 2.0)}));
}

TEST_F(ControlGradients, NorNeedItsGradientSuitTheSeed) {
  const auto f = [](T x) {
    const auto unsized = [&] {
      return Repeat(Constant(0), x, [](T y) { return Concat({y, y}); }) + x[0];
    };
    return Cond(Sum(x) > 0, [&] { return x[Slice(0, 2)]; }, unsized);
  };
  EXPECT_TRUE(
      Are(RunInAllModes(Grad(f), {Ones({3})}), {Constant({1.0, 1.0, 0.0})}));
}

TEST_F(ControlGradients, OfNestedLoopsBranchesAndCalls) {
  const Function squash =
      Trace("squash", [](T y) { return Tanh(y); }, {{kDouble}});
  const auto model = [&](T x, T w) {
    return Repeat(Constant(3), x, [&](T y) {
      return Cond(
          Sum(y) > 0,
          [&] {
            return Repeat(Constant(2), -y,
                          [&](T z) { return squash(z * w + y * 0.1); });
          },
          [&] { return 1 - y * w; });
    });
  };
  EXPECT_OK(CheckGradients(
      model, {Constant({0.5, 0.8}, kDouble), Constant({0.9, 1.3}, kDouble)},
      kThorough));
}

TEST_F(ControlGradients, OfScanAndLists) {
  const auto model = [](T xs, T w) {
    const auto turn = [&](T state, T x) {
      const Tensor next = Tanh(state * w + x);
      return std::pair(next, next * x);
    };
    const auto [last, all] = Scan(turn, w, xs);
    const TensorList rows = TensorList::Unstack(all);
    return std::pair(
        all, Repeat(Constant(2), last, [&](T y) { return y * rows.Get(1); }));
  };
  EXPECT_OK(CheckGradients(
      model, {Noise({3, 2}, kDouble), Noise({2}, kDouble, 1)}, kThorough));
}

TEST_F(ControlGradients, EffectsHappenOnceAndAreNotReplayed) {
  const Variable w("w", 2.0);
  const Variable other("other", Ones({2}));
  const auto model = [&](T x) {
    const auto turn = [&](T y) {
      Tensor next = y * w;
      w += 1;
      return Cond(
          y < 0, [&] { return next + Sum(other); }, [&] { return next; });
    };
    const auto [value, gradients] =
        ValueAndGrad([&] { return Repeat(Constant(3), x, turn); }, {w, other});
    return std::tuple(value, gradients[0].second, gradients[1].second);
  };
  EXPECT_TRUE(Are(RunInAllModes(model, {Constant(1.0)}),
                  {Constant(24.0), Constant(26.0), Zeros({2})}));
  EXPECT_IDENTICAL(w.Read(), Constant(5.0));

  const auto noisy = [](T x) {
    return Repeat(Constant(3), x, [](T y) { return y * RandomUniform({}); });
  };
  const auto results = RunInAllModes(ValueAndGrad(noisy), {Constant(1.0)});
  ASSERT_OK(results);
  EXPECT_OK(CheckClose((*results)[1], (*results)[0]));
}

TEST_F(ControlGradients, ForwardModeGoesThroughALoop) {
  const auto model = [](T x) {
    return Jvp(FourthPower, x, OnesLike(x)).second;
  };
  EXPECT_TRUE(
      Are(RunInAllModes(model, {Fill({1, 1}, 2.0)}), {Fill({1, 1}, 32.0)}));
}

TEST_F(ControlGradients, EagerCallablesMayReadValues) {
  const auto f = [](T x) {
    const auto turn = [&](T y) { return y.item<float>() < 5 ? y * x : y + x; };
    const Tensor y = Repeat(Constant(3), x, turn);
    const Tensor z = Cond(y > 0, [&] { return turn(y); }, [&] { return x; });
    return Map([&](T item) { return turn(item); }, Stack({z, x}));
  };
  // Gives {x^3 + 3x, x^2}.
  EXPECT_IDENTICAL(Grad(f)(Constant(2.0)), Constant(19.0));
}

TEST_F(ControlGradients, AMissingGradientInABodyIsNamed) {
  const auto f = [](T x) {
    return Repeat(Constant(2), x,
                  [](T y) { return RawOp("PreventGradient").Input(y).Run(); });
  };
  EXPECT_TRUE(AlwaysFails(Grad(f), {Constant(1.0)}, {"PreventGradient"},
                          absl::StatusCode::kNotFound));
}

}  // namespace
}  // namespace unified
