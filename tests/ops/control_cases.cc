#include <tuple>
#include <vector>

#include "tests/ops/op_case.h"
#include "unified_api/control_flow.h"
#include "unified_api/ops.h"

namespace unified {
namespace {

using T = const Tensor&;

Tensor RawIf(T condition, T x, const Function& then,
             const Function& otherwise) {
  return RawOp("StatelessIf")
      .Input(condition)
      .InputList({x})
      .Attr("Tout", std::vector{kInt32})
      .Attr("then_branch", then.get())
      .Attr("else_branch", otherwise.get())
      .Run();
}

OP_CASE(StatelessIf, TakesOneBranch) {
  const auto model = [](T flag, T x) {
    return Cond(flag, [&] { return x + 1; }, [&] { return Concat({x, x}); });
  };
  Given({Constant(true), Constant({1})}, model).Gives({2});
  Given({Constant(false), Constant({1})}, model).Gives({1, 1});
  Given({Constant(1), Constant({1})}, model).Fails({"bool", "int32"});
  Given({Constant({true}), Constant({1})}, model)
      .Needing(Needs::kRanks)
      .Fails({"must be a scalar"});
}

OP_CASE(StatelessIf, TakesAnyTensorAsItsCondition) {
  const Function keep = Trace("keep", [](T x) { return x; }, {{kInt32}});
  const Function negate = Trace("negate", [](T x) { return -x; }, {{kInt32}});
  const auto model = [&](T condition) {
    return RawIf(condition, Constant(1), keep, negate);
  };
  for (const Tensor& yes :
       {Constant(2), Constant(0.5), Constant("a"), Constant({0, 0})}) {
    Given({yes}, model).Gives(1);
  }
  for (const Tensor& no :
       {Constant(0), Constant(0.0), Constant(""), Counting({0})}) {
    Given({no}, model).Gives(-1);
  }
}

OP_CASE(StatelessIf, ChecksItsFunctions) {
  const Function keep = Trace("keep", [](T x) { return x; }, {{kInt32}});
  const auto with = [&](const Function& other) {
    return [=](T x) { return RawIf(Constant(true), x, keep, other); };
  };
  Given({Constant(1)}, with(Trace("none", [] { return Constant(1); })))
      .Fails({"'none'", "0 inputs"});
  Given({Constant(1)},
        with(Trace("cast", [](T x) { return Cast(x, kFloat); }, {{kInt32}})))
      .Fails({"'cast' gives (float32)"});
}

OP_CASE(If, HasOnlyTheEffectsOfItsBranch) {
  const auto model = [](T flag) {
    Cond(flag, [&] { Assert(!flag, "taken"); });
    return flag;
  };
  Given({Constant(false)}, model).Gives(false);
  Given({Constant(true)}, model).Fails({"taken"});
}

OP_CASE(StatelessCase, TakesTheLastBranchForOtherIndices) {
  const auto model = [](T index, T x) {
    return Switch(
        index, [&] { return x; }, [&] { return x * 2; },
        [] { return Constant(-1); });
  };
  for (const auto& [index, result] :
       {std::pair(0, 5), {1, 10}, {2, -1}, {3, -1}, {-1, -1}}) {
    Given({Constant(index), Constant(5)}, model).Gives(result);
  }
  Given({Constant({0}), Constant(5)}, model)
      .Needing(Needs::kRanks)
      .Fails({"must be a scalar"});
}

OP_CASE(Case, HasOnlyTheEffectsOfItsBranch) {
  const auto model = [](T index) {
    Switch(index, [] {}, [&] { Assert(index == 0, "taken"); });
    return index;
  };
  Given({Constant(0)}, model).Gives(0);
  Given({Constant(1)}, model).Fails({"taken"});
}

OP_CASE(StatelessWhile, RunsWhileItsConditionHolds) {
  const auto power = [](T x, T n) {
    return While([&](T i, T) { return i < n; },
                 [&](T i, T p) { return std::tuple(i + 1, p * x); },
                 std::tuple(Constant(0), OnesLike(x)));
  };
  Given({Constant({2.0, 3.0}), Constant(4)}, power)
      .GivesAll({Constant(4), Constant({16.0, 81.0})});
  Given({Constant({2.0, 3.0}), Constant(0)}, power)
      .GivesAll({Constant(0), Constant({1.0, 1.0})});
}

OP_CASE(StatelessWhile, MaySwapItsValuesOrReplaceThemByConstants) {
  const auto model = [](T a, T b, T n) {
    return While([&](T i, T, T, T, T) { return i < n; },
                 [](T i, T x, T y, T, T) {
                   return std::tuple(i + 1, y, x + y, x, Constant("z"));
                 },
                 std::tuple(Constant(0), a, b, a, Constant("a")));
  };
  Given({Constant(0), Constant(1), Constant(10)}, model)
      .GivesAll({Constant(10), Constant(55), Constant(89), Constant(34),
                 Constant("z")});
}

OP_CASE(While, StopsAtTheFirstFailure) {
  const auto count = [](T n) {
    return While([&](T i) { return i < n; },
                 [](T i) {
                   Assert(i < 3, "too far", {i});
                   return i + 1;
                 },
                 Constant(0));
  };
  Given({Constant(3)}, count).Gives(3);
  Given({Constant(9)}, count).Fails({"too far", "3"});
}

OP_CASE(PlaceholderWithDefault, GivesItsInput) {
  const auto model = [](T x) {
    return RawOp("PlaceholderWithDefault")
        .Input(x)
        .Attr("shape", Shape({kAny}))
        .Run();
  };
  Given({Constant({1, 2})}, model).Gives({1, 2});
  Given({Constant(1)}, model).Fails({"PlaceholderWithDefault", "[?]"});
}

OP_CASE(FakeParam, GivesZeros) {
  const auto of = [](const Shape& shape) {
    return [=] {
      return RawOp("FakeParam")
          .Attr("dtype", kInt32)
          .Attr("shape", shape)
          .Run();
    };
  };
  Given({}, of({2})).Gives({0, 0});
  Given({}, of({kAny, 2})).Gives(Counting({0, 2}));
}

}  // namespace
}  // namespace unified
