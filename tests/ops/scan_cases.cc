#include <complex>
#include <cstdint>

#include "tests/ops/op_case.h"
#include "unified_api/ops/cumulative.h"
#include "unified_api/ops/shaping.h"

namespace unified {
namespace {

auto SumAlong(int64_t axis, CumulativeOptions options = {}) {
  return [=](const Tensor& x) { return Cumsum(x, axis, options); };
}

auto ProductAlong(int64_t axis, CumulativeOptions options = {}) {
  return [=](const Tensor& x) { return Cumprod(x, axis, options); };
}

OP_CASE(Cumsum, TakesEveryNumber) {
  for (const DType dtype :
       {kInt8, kInt16, kInt32, kInt64, kUInt8, kUInt16, kUInt32, kUInt64, kHalf,
        kBFloat16, kFloat, kDouble, kComplex64, kComplex128}) {
    const Tensor x = Constant({2, 3, 4}, dtype);
    Given({x}, SumAlong(0)).Gives({2, 5, 9}, dtype);
    Given({x}, ProductAlong(0)).Gives({2, 6, 24}, dtype);
  }
}

OP_CASE(Cumsum, ExclusiveAndReverse) {
  const Tensor x = Constant({2, 3, 4});
  Given({x}, SumAlong(0, {.exclusive = true})).Gives({0, 2, 5});
  Given({x}, SumAlong(0, {.reverse = true})).Gives({9, 7, 4});
  Given({x}, SumAlong(0, {true, true})).Gives({7, 4, 0});
  Given({x}, ProductAlong(0, {true, true})).Gives({12, 4, 1});
}

OP_CASE(Cumsum, AlongAnyAxis) {
  const Tensor x = Counting({2, 2, 2});
  Given({x}, SumAlong(0)).Gives({{{0, 1}, {2, 3}}, {{4, 6}, {8, 10}}});
  Given({x}, SumAlong(-2)).Gives({{{0, 1}, {2, 4}}, {{4, 5}, {10, 12}}});
  Given({x, Constant(2, kInt64)}, [](const Tensor& x, const Tensor& axis) {
    return Cumsum(x, axis);
  }).Gives({{{0, 1}, {2, 5}}, {{4, 9}, {6, 13}}});
  Given({Counting({2, 3})}, [](const Tensor& x) {
    return Cumsum(Transpose(x, {1, 0}));
  }).Gives({{0, 3}, {1, 7}, {3, 12}});
}

OP_CASE(Cumsum, HalvesAreAccumulatedAsFloats) {
  Given({Constant({2048, 1, 1, 1, 1}, kHalf)}, SumAlong(0))
      .Gives({2048, 2048, 2050, 2052, 2052}, kHalf);
}

OP_CASE(Cumprod, WrapsAroundAndMultipliesComplexNumbers) {
  Given({Constant({100, 3, 2}, kUInt8)}, ProductAlong(0))
      .Gives({100, 44, 88}, kUInt8);
  using Complex = std::complex<float>;
  Given({Constant({Complex(1, 2), Complex(3, 4)}, kComplex64)}, ProductAlong(0))
      .Gives({Complex(1, 2), Complex(-5, 10)}, kComplex64);
}

OP_CASE(Cumsum, OfNothing) {
  for (const int64_t axis : {0, 1}) {
    Given({Counting({2, 0})}, SumAlong(axis)).Gives(Counting({2, 0}));
  }
}

OP_CASE(Cumsum, RefusesBadAxes) {
  Given({Counting({2, 3})}, SumAlong(2)).Fails({"Cumsum", "axis 2"});
  Given({Constant(1)}, ProductAlong(0)).Fails({"Cumprod", "axis 0"});
  Given({Counting({3}), Constant({0})}, [](const Tensor& x,
                                           const Tensor& axis) {
    return Cumsum(x, axis);
  }).Fails({"the axis must be a scalar"});
}

}  // namespace
}  // namespace unified
