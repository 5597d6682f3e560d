#include <complex>
#include <limits>
#include <vector>

#include "tests/ops/op_case.h"
#include "unified_api/ops.h"

namespace unified {
namespace {

std::vector<Tensor> Equalities(const Tensor& x, const Tensor& y) {
  return {Equal(x, y), NotEqual(x, y)};
}

OP_CASE(Comparisons, OrderRealNumbers) {
  const auto compare = [](const Tensor& x, const Tensor& y) {
    return std::vector{Less(x, y), LessEqual(x, y), Greater(x, y),
                       GreaterEqual(x, y)};
  };
  for (const DType dtype :
       {kInt8, kUInt16, kInt32, kUInt64, kHalf, kBFloat16, kFloat, kDouble}) {
    Given({Constant({1, 2, 3}, dtype), Constant(2, dtype)}, compare)
        .GivesAll(
            {Constant({true, false, false}), Constant({true, true, false}),
             Constant({false, false, true}), Constant({false, true, true})});
  }
  Given({Constant(std::numeric_limits<float>::quiet_NaN()), Constant(1.0)},
        compare)
      .GivesAll(std::vector(4, Constant(false)));
}

OP_CASE(Equal, ServesEveryKindOfElement) {
  const auto check = [](const Literal& x, const Literal& y) {
    Given({Constant(x), Constant(y)}, [](const Tensor& a, const Tensor& b) {
      return Equalities(a, b);
    }).GivesAll({Constant({true, false}), Constant({false, true})});
  };
  constexpr float kNaN = std::numeric_limits<float>::quiet_NaN();
  check({1, 2}, 1);
  check({0.0F, kNaN}, {-0.0F, kNaN});
  check({false, true}, false);
  check({"ab", "a"}, "ab");
  check({std::complex(1.0, 2.0), std::complex(1.0, 3.0)},
        std::complex(1.0, 2.0));
}

OP_CASE(Equal, MayCallOtherShapesUnequal) {
  const auto lenient = [](const Tensor& x, const Tensor& y) {
    const auto apply = [&](const char* op) {
      return RawOp(op)
          .Inputs(x, y)
          .Attr("incompatible_shape_error", false)
          .Run();
    };
    return std::vector{apply("Equal"), apply("NotEqual")};
  };
  Given({Counting({2}), Counting({3})}, lenient)
      .GivesAll({Constant(false), Constant(true)});
  Given({Counting({2}), Counting({1})}, lenient)
      .GivesAll({Constant({true, false}), Constant({false, true})});
  Given({Counting({2}), Counting({3})}, [](const Tensor& x, const Tensor& y) {
    return Equal(x, y);
  }).Fails({"Equal", "[2]", "[3]"});
}

OP_CASE(Logic, FollowsTheTruthTables) {
  Given({Constant({{false}, {true}}), Constant({false, true})},
        [](const Tensor& x, const Tensor& y) {
          return std::vector{LogicalAnd(x, y), LogicalOr(x, y), LogicalNot(y)};
        })
      .GivesAll({Constant({{false, false}, {false, true}}),
                 Constant({{false, true}, {true, true}}),
                 Constant({true, false})});
  Given({Constant(1)}, [](const Tensor& x) {
    return LogicalNot(x);
  }).Fails({"bool", "int32"});
}

OP_CASE(SelectV2, BroadcastsAllThreeInputs) {
  const auto select = [](const Tensor& c, const Tensor& t, const Tensor& e) {
    return Select(c, t, e);
  };
  const Tensor rows = Constant({{true}, {false}});
  for (const DType dtype :
       {kUInt8, kHalf, kFloat, kInt64, kComplex64, kComplex128}) {
    Given({rows, Constant({1, 2}, dtype), Constant(9, dtype)}, select)
        .Gives({{1, 2}, {9, 9}}, dtype);
  }
  Given({rows, Constant("yes"), Constant("no")}, select)
      .Gives({{"yes"}, {"no"}});
  Given({rows, Constant(false), Constant(true)}, select)
      .Gives({{false}, {true}});
  Given({rows, Counting({2}), Counting({3})}, select)
      .Fails({"SelectV2", "[3]"});
}

}  // namespace
}  // namespace unified
