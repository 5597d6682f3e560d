#include <cstdint>
#include <limits>
#include <vector>

#include "tests/ops/labels.h"
#include "tests/ops/op_case.h"
#include "unified_api/ops/filling.h"
#include "unified_api/ops/shaping.h"

namespace unified {
namespace {

Tensor FillWith(const Tensor& shape, const Tensor& value) {
  return Fill(shape, value);
}

OP_CASE(Fill, RepeatsAValueOfAnyDType) {
  for (const DType dtype : kEveryDType) {
    Given({Constant({2, 3}), Labels(7, dtype)}, &FillWith)
        .Gives(Labels({{7, 7, 7}, {7, 7, 7}}, dtype));
  }
  Given({Counting({0}), Constant(7)}, &FillWith).Gives(7);
  Given({Constant({2, 0}, kInt64), Constant(7)}, &FillWith)
      .Gives(Counting({2, 0}));
  Given({Constant(2), Constant({7})}, &FillWith).Gives({7, 7});
}

OP_CASE(Fill, RefusesBadShapesAndValues) {
  const Tensor one = Constant(1);
  constexpr int64_t kHuge = int64_t{1} << 40;
  Given({Constant({2, -1}), one}, &FillWith).Fails({"negative size -1"});
  Given({Constant({{2}}), one}, &FillWith).Fails({"must be a vector"});
  Given({Constant({kHuge, kHuge}), one}, &FillWith).Fails({"too many"});
  Given({Constant({2}), Constant({1, 2})}, &FillWith)
      .Fails({"must be a scalar"});
}

OP_CASE(Fill, MakesZerosAndOnes) {
  Given({Counting({2})},
        [](const Tensor& x) {
          return std::vector{Zeros({2}), Ones({Dim(x, 0)}, kInt64),
                             Zeros({1}, kString), Ones({}, kBool),
                             Fill({1}, 0.1, kDouble)};
        })
      .GivesAll({Constant({0, 0}, kFloat), Constant({1, 1}, kInt64),
                 Constant({""}), Constant(true), Constant({0.1}, kDouble)});
}

OP_CASE(ZerosLike, TakesAnyDType) {
  const auto zeros = [](const Tensor& x) { return ZerosLike(x); };
  for (const DType dtype : kEveryDType) {
    Given({Labels({{1, 3}}, dtype)}, zeros)
        .Gives(dtype == kString ? Constant({{"", ""}})
                                : Labels({{0, 0}}, dtype));
  }
  Given({Counting({0, 2})}, zeros).Gives(Counting({0, 2}));
}

OP_CASE(OnesLike, TakesAnyDTypeButString) {
  const auto ones = [](const Tensor& x) { return OnesLike(x); };
  for (const DType dtype : kEveryDType) {
    if (dtype == kString) continue;
    Given({Labels({{0, 2}}, dtype)}, ones).Gives(Labels({{1, 1}}, dtype));
  }
  Given({Constant("text")}, ones).Fails({"string"});
}

// The range from `start` to `limit`, with all three numbers as inputs.
Given RangeOf(const Literal& start, const Literal& limit, const Literal& delta,
              DType dtype, SourceLocation at = SourceLocation::Current()) {
  static constexpr auto kRange = [](const std::vector<Tensor>& bounds) {
    return Range(bounds[0], bounds[1], bounds[2]);
  };
  return {
      {Constant(start, dtype), Constant(limit, dtype), Constant(delta, dtype)},
      kRange,
      at};
}

OP_CASE(Range, CountsInEachOfItsDTypes) {
  for (const DType dtype : {kInt8, kInt16, kInt32, kInt64, kUInt16, kUInt32,
                            kHalf, kBFloat16, kFloat, kDouble}) {
    RangeOf(3, 10, 3, dtype).Gives({3, 6, 9}, dtype);
    RangeOf(3, 9, 3, dtype).Gives({3, 6}, dtype);
    RangeOf(3, 3, 1, dtype).Gives(Counting({0}, dtype));
    if (!IsUnsignedInteger(dtype))
      RangeOf(2, -3, -2, dtype).Gives({2, 0, -2}, dtype);
  }
  RangeOf(0, 1000, 1, kInt32).Gives(Counting({1000}));
  RangeOf({1}, {3}, {1}, kInt32).Gives({1, 2});
}

OP_CASE(Range, TakesNumbersAndComputedLimits) {
  Given({Counting({3})},
        [](const Tensor& x) {
          return std::vector{Range(Dim(x, 0)), Range(1, Dim(x, 0, kInt64)),
                             Range(0, 1, 0.25)};
        })
      .GivesAll({Constant({0, 1, 2}), Constant({1, 2}, kInt64),
                 Constant({0.0, 0.25, 0.5, 0.75})});
}

OP_CASE(Range, SpansTheWholeOfAnIntegerType) {
  constexpr int64_t kMin = std::numeric_limits<int64_t>::min();
  constexpr int64_t kMax = std::numeric_limits<int64_t>::max();
  RangeOf(-128, 127, 100, kInt8).Gives({-128, -28, 72}, kInt8);
  RangeOf(kMin, kMax, kMax, kInt64).Gives({kMin, -1, kMax - 1}, kInt64);
  RangeOf(kMax, kMin, kMin, kInt64).Gives({kMax, -1}, kInt64);
  RangeOf(kMin, kMax, 1, kInt64).Fails({"too many steps"});
}

OP_CASE(Range, RoundsAsTensorFlowDoes) {
  // Each number is start + i * delta, so errors do not pile up.
  RangeOf(0.1, 100, 0.1, kFloat).Gives(Tabulate({999}, kFloat, [](int64_t i) {
    return 0.1F + static_cast<float>(i) * 0.1F;
  }));
  RangeOf(0, 0.45, 0.1, kHalf)
      .Gives(
          {0.0, 0.0999755859375, 0.199951171875, 0.2998046875, 0.39990234375},
          kHalf);
}

OP_CASE(Range, RefusesStepsThatNeverArrive) {
  constexpr double kInfinity = std::numeric_limits<double>::infinity();
  constexpr double kNan = std::numeric_limits<double>::quiet_NaN();
  RangeOf(0, 5, 0, kInt32).Fails({"delta must not be 0"});
  RangeOf(5, 0, 1, kInt32).Fails({"steps of 1 do not lead from 5 to 0"});
  RangeOf(0, 5, -0.5, kFloat).Fails({"do not lead"});
  RangeOf(0, kNan, 1, kFloat).Fails({"do not lead"});
  RangeOf(0, 1, kNan, kFloat).Fails({"do not lead"});
  RangeOf(0, kInfinity, 1, kFloat).Fails({"too many steps"});
  RangeOf(kInfinity, kInfinity, 1, kDouble).Fails({"too many steps"});
  RangeOf({0, 1}, 5, 1, kInt32).Fails({"start must be a scalar"});
}

}  // namespace
}  // namespace unified
