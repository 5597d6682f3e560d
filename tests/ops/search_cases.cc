#include <cmath>
#include <cstdint>
#include <vector>

#include "tests/ops/labels.h"
#include "tests/ops/op_case.h"
#include "unified_api/ops/searching.h"

namespace unified {
namespace {

using In = const Tensor&;

auto Greatest(int k) {
  return [k](In x) {
    const auto [values, indices] = TopK(x, k);
    return std::vector{values, indices};
  };
}

OP_CASE(TopK, KeepsTheOrderOfEqualElements) {
  for (const DType dtype : kEveryDType) {
    if (!IsInteger(dtype) && !IsFloating(dtype)) continue;
    Given({Constant({{3, 7, 3, 7}, {0, 1, 2, 9}}, dtype)}, Greatest(3))
        .GivesAll({Constant({{7, 7, 3}, {9, 2, 1}}, dtype),
                   Constant({{1, 3, 0}, {3, 2, 1}})});
    if (!IsFloating(dtype)) continue;
    Given({Constant({-INFINITY, -0.0, -NAN, 0, -1, INFINITY}, dtype)},
          Greatest(6))
        .GivesAll({Constant({-NAN, INFINITY, -0.0, 0, -1, -INFINITY}, dtype),
                   Constant({2, 5, 1, 3, 4, 0})});
  }
  Given({Constant({-1, 4, 2})}, [](In x) {
    return RawOp("TopK").Input(x).Attr("k", 1).RunAll();
  }).GivesAll({Constant({4}), Constant({1})});
}

OP_CASE(TopK, ChecksItsSizes) {
  Given({Counting({2, 3})}, Greatest(0))
      .GivesAll({Counting({2, 0}), Counting({2, 0})});
  Given({Counting({2, 3})}, Greatest(4)).Fails({"k is 4", "[2,3]"});
  Given({Counting({2, 3})}, Greatest(-1)).Fails({"-1"});
  Given({Constant(1)}, Greatest(1)).Fails({"rank"});
  Given({Counting({40'000})}, [](In x) {
    return RawOp("TopKV2")
        .Input(x)
        .Input(1)
        .Attr("index_type", kInt16)
        .RunAll();
  }).Fails({"int16", "39999"});
}

OP_CASE(InTopK, CountsTiesAsHits) {
  const auto in_top_two = [](In x, In targets) {
    return InTopK(x, targets, 2);
  };
  const Tensor x = Constant({{1, 1, 1}, {1, 2, 3}, {1, 2, 3}, {NAN, 2, 3}});
  Given({x, Constant({2, 0, 1, 2})}, in_top_two)
      .Gives({true, false, true, false});
  Given({x, Constant({3, -1, 2, 0}, kInt64)}, [](In y, In targets) {
    return RawOp("InTopK").Input(y).Input(targets).Attr("k", 9).Run();
  }).Gives({false, false, true, false});
  Given({Counting({1, 0}, kFloat), Constant({0})}, in_top_two).Gives({false});
  Given({x, Constant({0})}, in_top_two).Fails({"[4,3]", "[1]"});
}

Tensor Lower(In sorted, In values) { return LowerBound(sorted, values); }
Tensor Upper(In sorted, In values) { return UpperBound(sorted, values); }

OP_CASE(Bounds, BracketEqualElements) {
  const std::vector<Tensor> inputs = {Constant({{1, 2, 2.0, 3}, {5, 5, 5, 5}}),
                                      Constant({{2, 9, NAN}, {4, 5, 6}})};
  Given(inputs, &Lower).Gives({{1, 4, 0}, {0, 0, 4}});
  Given(inputs, &Upper).Gives({{3, 4, 4}, {0, 4, 4}});
  Given({Counting({2, 2}), Counting({1, 2})}, &Lower).Fails({"[2,2]", "[1,2]"});
  Given({Counting({}), Counting({1, 2})}, &Upper).Fails({"matrices"});
}

OP_CASE(Bounds, FindEveryPositionOfEveryLength) {
  for (int64_t n = 0; n < 10; ++n) {
    Given({Counting({1, n}), Counting({1, n + 1})}, &Lower)
        .Gives(Counting({1, n + 1}));
  }
}

OP_CASE(Bucketize, PutsABoundaryInTheBucketAbove) {
  const auto buckets = [](const std::vector<float>& boundaries) {
    return [boundaries](In x) { return Bucketize(x, boundaries); };
  };
  Given({Constant({{-5, 0}, {3, 10}})}, buckets({0, 2.5, 10}))
      .Gives({{0, 1}, {2, 3}});
  Given({Constant(0.1, kDouble)}, buckets({0.1F})).Gives(0);
  Given({Constant({1})}, buckets({})).Gives({0});
  Given({Constant({1})}, buckets({2, 1})).Fails({"1 follows 2"});
}

std::vector<Tensor> Distinct(In x) {
  const auto [values, indices] = Unique(x);
  return {values, indices};
}

OP_CASE(Unique, ListsElementsAsTheyFirstOccur) {
  for (const DType dtype : kEveryDType) {
    if (IsComplex(dtype)) continue;
    Given({Labels({3, 2, 3, 3}, dtype)},
          [](In x) {
            const auto [values, indices, counts] = UniqueWithCounts(x);
            return std::vector{values, indices, counts};
          })
        .GivesAll(
            {Labels({3, 2}, dtype), Constant({0, 1, 0, 0}), Constant({3, 1})});
  }
  Given({Constant({NAN, 0, -0.0, NAN})}, &Distinct)
      .GivesAll({Constant({NAN, 0, NAN}), Constant({0, 1, 1, 2})});
  Given({Counting({0})}, &Distinct).GivesAll({Counting({0}), Counting({0})});
  Given({Counting({1, 1})}, &Distinct).Fails({"vector"});
}

}  // namespace
}  // namespace unified
