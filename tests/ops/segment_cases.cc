#include <cmath>
#include <cstdint>
#include <limits>
#include <vector>

#include "tests/ops/labels.h"
#include "tests/ops/op_case.h"
#include "unified_api/ops/segments.h"

namespace unified {
namespace {

using In = const Tensor&;

constexpr float kInf = std::numeric_limits<float>::infinity();

auto Sorted(decltype(&SegmentSum) reduce) {
  return [reduce](In x, In ids) { return reduce(x, ids); };
}

OP_CASE(Segments, ReduceRunsOfAnyNumericDType) {
  for (const DType dtype : kEveryDType) {
    if (dtype == kBool || dtype == kString) continue;
    const std::vector<Tensor> inputs = {
        Constant({{2, 8}, {4, 2}, {5, 7}}, dtype), Constant({0, 0, 2})};
    Given(inputs, Sorted(SegmentSum)).Gives({{6, 10}, {0, 0}, {5, 7}}, dtype);
    Given(inputs, Sorted(SegmentMean)).Gives({{3, 5}, {0, 0}, {5, 7}}, dtype);
    Given(inputs, Sorted(SegmentProd)).Gives({{8, 16}, {1, 1}, {5, 7}}, dtype);
    if (IsComplex(dtype)) continue;
    Given(inputs, Sorted(SegmentMax)).Gives({{4, 8}, {0, 0}, {5, 7}}, dtype);
    Given(inputs, Sorted(SegmentMin)).Gives({{2, 2}, {0, 0}, {5, 7}}, dtype);
  }
}

OP_CASE(Segments, KeepInfinitiesAndNans) {
  const std::vector<Tensor> inputs = {Constant({-kInf, NAN, 1.0F}),
                                      Constant({0, 1, 1}, kInt64)};
  Given(inputs, Sorted(SegmentMax)).Gives({-kInf, NAN});
  Given(inputs, Sorted(SegmentMin)).Gives({-kInf, NAN});
}

OP_CASE(Segments, SumLongRunsAccurately) {
  // Added one by one in floats, the first sum would be 0.01% too small.
  constexpr int64_t kLength = 100'000;
  Given({Tabulate({kLength + 3}, kFloat, [](int64_t) { return 0.1; }),
         Tabulate({kLength + 3}, kInt32,
                  [](int64_t i) { return i < kLength ? 0 : 2; })},
        Sorted(SegmentSum))
      .Within(1e-5)
      .Gives({10'000, 0, 0.3});
}

OP_CASE(Segments, RoundIntegerMeansTowardsZero) {
  Given({Constant({-3, 0}), Constant({0, 0})}, Sorted(SegmentMean)).Gives({-1});
  const auto zero = [](int64_t) { return 0; };
  Given({Tabulate({256}, kInt8, zero), Tabulate({256}, kInt32, zero)},
        Sorted(SegmentMean))
      .Gives({0}, kInt8);
}

OP_CASE(Segments, CheckTheirIds) {
  const auto sum = Sorted(SegmentSum);
  const Tensor x = Constant({1, 2});
  Given({Counting({0, 3}), Counting({0})}, sum).Gives(Counting({0, 3}));
  Given({x, Constant({1, 0})}, sum).Fails({"sorted", "0 follows 1"});
  Given({x, Constant({-1, 0})}, sum).Fails({"-1"});
  Given({x, Constant({0})}, sum).Fails({"[2]", "[1]"});
  Given({x, Constant({0, std::numeric_limits<int64_t>::max()})}, sum)
      .Fails({"too large"});
}

OP_CASE(SparseSegments, ReduceChosenRows) {
  const auto bags = [](decltype(&SparseSegmentSum) reduce,
                       const std::optional<Operand>& count = std::nullopt) {
    return [=](In x, In indices) {
      return reduce(x, indices, {0, 0, 0, 0, 2}, count);
    };
  };
  const Tensor x = Constant({1.0F, 3.0F, 5.0F});
  const Tensor indices = Constant({0, 2, 1, 1, 2});
  Given({x, indices}, bags(SparseSegmentSum)).Gives({12, 0, 5}, kFloat);
  Given({x, indices}, bags(SparseSegmentMean)).Gives({3, 0, 5}, kFloat);
  Given({x, indices}, bags(SparseSegmentSqrtN)).Gives({6, 0, 5}, kFloat);
  Given({x, indices}, bags(SparseSegmentSum, 4)).Gives({12, 0, 5, 0}, kFloat);
  Given({x, indices}, bags(SparseSegmentMean, 4)).Gives({3, 0, 5, 0}, kFloat);
  Given({x, indices}, bags(SparseSegmentSqrtN, 3)).Gives({6, 0, 5}, kFloat);
  Given({x, indices}, bags(SparseSegmentSum, 2)).Fails({"2 is not in [0, 2)"});
  Given({x, Counting({5})}, bags(SparseSegmentSum)).Fails({"[0, 3)"});
  Given({x, Counting({2})}, bags(SparseSegmentSum)).Fails({"indices", "[5]"});
}

auto Unsorted(decltype(&UnsortedSegmentSum) reduce, int count = 3) {
  return [=](In x, In ids) { return reduce(x, ids, count); };
}

OP_CASE(UnsortedSegments, DropNegativeIds) {
  const Tensor ids = Constant({{2, -1}, {0, 2}});
  const Tensor x = Constant({{3, 9}, {4, 5}}, kInt8);
  Given({x, ids}, Unsorted(UnsortedSegmentSum)).Gives({4, 0, 8}, kInt8);
  Given({x, ids}, Unsorted(UnsortedSegmentProd)).Gives({4, 1, 15}, kInt8);
  Given({x, ids}, Unsorted(UnsortedSegmentMax)).Gives({4, -128, 5}, kInt8);
  Given({x, ids}, Unsorted(UnsortedSegmentMin)).Gives({4, 127, 3}, kInt8);
  Given({Constant({1, 2}, kHalf), Constant(1)}, Unsorted(UnsortedSegmentMax, 2))
      .Gives({{-65504, -65504}, {1, 2}}, kHalf);
  Given({x, ids}, Unsorted(UnsortedSegmentSum, 2)).Fails({"index 2", "[0, 2)"});
  Given({x, ids}, Unsorted(UnsortedSegmentSum, 0)).Fails({"index 2", "[0, 0)"});
  Given({x, Constant(-1)}, Unsorted(UnsortedSegmentSum, 0))
      .Gives(Counting({0, 2, 2}, kInt8));
  Given({x, ids}, Unsorted(UnsortedSegmentSum, -1)).Fails({"num_segments"});
  Given({x, Counting({3})}, Unsorted(UnsortedSegmentSum)).Fails({"[2,2]"});
}

OP_CASE(Bincount, CountsEachRow) {
  const auto count = [](In x) { return Bincount(x, 3); };
  const Tensor x = Constant({{1, 1, 5}, {0, 2, 2}});
  const Tensor weights = Counting({2, 3}, kFloat);
  Given({x}, count).Gives({{0, 2, 0}, {1, 0, 2}});
  Given({Counting({0}, kInt64)}, count).Gives({0, 0, 0});
  Given({x}, [](In y) {
    return Bincount(y, 3, {.binary = true});
  }).Gives({{0, 1, 0}, {1, 0, 1}});
  const auto weigh = [](In y, In w) { return Bincount(y, 3, {.weights = w}); };
  Given({x, weights}, weigh).Gives({{0, 1, 0}, {3, 0, 9}}, kFloat);
  Given({x, weights}, [](In y, In w) {
    return RawOp("Bincount").Input(y).Input(3).Input(w).Run();
  }).Gives({3, 1, 9}, kFloat);
  Given({Constant({1, -4})}, count).Fails({"-4"});
  Given({Counting({1, 1, 1})}, count).Fails({"at most 2"});
  Given({x, Counting({3})}, weigh).Fails({"weights", "[3]"});
}

}  // namespace
}  // namespace unified
