#include <cmath>
#include <complex>
#include <cstdint>
#include <limits>
#include <vector>

#include "tests/ops/op_case.h"
#include "tests/support/matchers.h"
#include "unified_api/ops.h"
#include "unified_api/runtime.h"

namespace unified {
namespace {

using Complex = std::complex<double>;

constexpr double kInf = std::numeric_limits<double>::infinity();
constexpr double kNaN = std::numeric_limits<double>::quiet_NaN();
constexpr auto kEveryReal = {kInt8,  kInt16,    kInt32,  kInt64,
                             kUInt8, kUInt16,   kUInt32, kUInt64,
                             kHalf,  kBFloat16, kFloat,  kDouble};

// The model that applies a builder to two tensors.
auto Binary(Tensor (*builder)(const Operand&, const Operand&)) {
  return [builder](const Tensor& x, const Tensor& y) { return builder(x, y); };
}

OP_CASE(Arithmetic, ServesEveryRealType) {
  for (const DType dtype : kEveryReal) {
    const std::vector<Tensor> inputs = {Constant({8, 9, 3}, dtype),
                                        Constant({2, 3, 3}, dtype)};
    Given(inputs, Binary(Add)).Gives({10, 12, 6}, dtype);
    Given(inputs, Binary(Sub)).Gives({6, 6, 0}, dtype);
    Given(inputs, Binary(Mul)).Gives({16, 27, 9}, dtype);
    Given(inputs, Binary(Div)).Gives({4, 3, 1}, dtype);
    const std::vector<Tensor> mixed = {Constant({7, 2}, dtype),
                                       Constant({2, 5}, dtype)};
    Given(mixed, Binary(FloorDiv)).Gives({3, 0}, dtype);
    Given(mixed, Binary(FloorMod)).Gives({1, 2}, dtype);
    Given(mixed, Binary(Maximum)).Gives({7, 5}, dtype);
    Given(mixed, Binary(Minimum)).Gives({2, 2}, dtype);
  }
}

OP_CASE(Arithmetic, ServesComplexNumbers) {
  for (const DType dtype : {kComplex64, kComplex128}) {
    const std::vector<Tensor> inputs = {Constant(Complex(3, 4), dtype),
                                        Constant(Complex(0, 2), dtype)};
    Given(inputs, Binary(Add)).Gives(Complex(3, 6), dtype);
    Given(inputs, Binary(Sub)).Gives(Complex(3, 2), dtype);
    Given(inputs, Binary(Mul)).Gives(Complex(-8, 6), dtype);
    Given(inputs, Binary(RealDiv)).Gives(Complex(2, -1.5), dtype);
    Given(inputs, Binary(SquaredDifference)).Gives(Complex(13, 0), dtype);
    Given({inputs[0], Constant(2, dtype)}, Binary(Pow))
        .Within(1e-6)
        .Gives(Complex(-7, 24), dtype);
    Given(inputs, Binary(FloorDiv)).Fails({"FloorDiv", "no floor"});
  }
}

OP_CASE(Arithmetic, Broadcasts) {
  Given({Constant({{10}, {20}}), Constant({1, 2, 3})}, Binary(Sub))
      .Gives({{9, 8, 7}, {19, 18, 17}});
  Given({Counting({2, 0, 1}), Counting({3})}, Binary(Mul))
      .Gives(Counting({2, 0, 3}));
  Given({Counting({2, 3}), Counting({2})}, Binary(Add))
      .Fails({"AddV2", "[2,3]", "[2]"});
  Given({Constant(1), Constant(1.0)}, Binary(Add)).Fails({"int32", "float32"});
}

OP_CASE(Add, JoinsStrings) {
  Given({Constant({"a", "bc"}), Constant("!")}, Binary(Add))
      .Gives({"a!", "bc!"});
}

OP_CASE(Add, RoundsHalvesAfterEveryOp) {
  // 2049 is no half, and the tie goes to 2048 each time.
  Given({Constant({2048}, kHalf)}, [](const Tensor& x) {
    return x + 1 + 1;
  }).Gives({2048}, kHalf);
}

OP_CASE(Add, NeverFusesWithAProduct) {
  // A fused multiply-add would give 2^-24.
  Given({Constant({1 + 0x1p-12})}, [](const Tensor& x) {
    return x * x - (1 + 0x1p-11);
  }).Gives({0.0});
}

OP_CASE(AddN, AddsFromFirstToLast) {
  const auto sum = [](const Tensor& a, const Tensor& b, const Tensor& c) {
    return AddN({a, b, c});
  };
  Given({Constant({1e8, 1.0}), Constant({1.0, 2.0}), Constant({-1e8, 4.0})},
        sum)
      .Gives({0.0, 7.0});
  Given({Constant({5, 6})}, [](const Tensor& x) {
    return AddN({x});
  }).Gives({5, 6});
  Given({Counting({2}), Counting({2}), Counting({1})}, sum)
      .Fails({"AddN", "input 2", "[1]", "[2]"});
}

OP_CASE(Division, RoundsAsNamed) {
  const std::vector<Tensor> inputs = {Constant({7, -7, 7, -7}),
                                      Constant({2, 2, -2, -2})};
  Given(inputs, Binary(Div)).Gives({3, -3, -3, 3});
  Given(inputs, Binary(FloorDiv)).Gives({3, -4, -4, 3});
  Given(inputs, Binary(FloorMod)).Gives({1, 1, -1, -1});
  Given(inputs, Binary(RealDiv)).Fails({"RealDiv", "int32", "FloorDiv"});

  const std::vector<Tensor> floats = {Constant({7.5, -7.5, 1.0}),
                                      Constant({2.0, 2.0, 0.0})};
  Given(floats, Binary(RealDiv)).Gives({3.75, -3.75, kInf});
  Given(floats, Binary(FloorDiv)).Gives({3.0, -4.0, kInf});
  Given(floats, Binary(FloorMod)).Gives({1.5, 0.5, kNaN});
}

OP_CASE(Division, OfIntegersByZeroFails) {
  for (const auto divide : {Div, FloorDiv, FloorMod}) {
    Given({Constant({1, 2}), Constant({1, 0})}, Binary(divide))
        .Fails({"division by zero"});
    Given({Counting({0}), Constant(0)}, Binary(divide)).Gives(Counting({0}));
  }
}

OP_CASE(Pow, RaisesIntegersAndFloats) {
  Given({Constant({-3, 0, 2, 2}), Constant({3, 0, 10, 32})}, Binary(Pow))
      .Gives({-27, 1, 1024, 0});
  Given({Constant(2), Constant({1, -1})}, Binary(Pow))
      .Fails({"Pow", "negative power"});
  Given({Constant({-1.5, 4.0, -4.0, 2.0}), Constant({3.0, 0.5, 0.5, -2.0})},
        Binary(Pow))
      .Gives({-3.375, 2.0, kNaN, 0.25});
}

OP_CASE(Extremes, PropagateNaN) {
  const std::vector<Tensor> inputs = {Constant({kNaN, 1.0, -kInf}),
                                      Constant({1.0, kNaN, 2.0})};
  Given(inputs, Binary(Maximum)).Gives({kNaN, kNaN, 2.0});
  Given(inputs, Binary(Minimum)).Gives({kNaN, kNaN, -kInf});
}

OP_CASE(SquaredDifference, SquaresTheDifference) {
  Given({Constant({1, 5}), Constant(3)}, Binary(SquaredDifference))
      .Gives({4, 4});
}

// The shape that tracing infers for `count` elements reshaped to `sizes(x)`.
template <typename Sizes>
Shape InferredShape(const Shape& shape, Sizes sizes) {
  Shape inferred;
  Trace("f",
        [&](const Tensor& x) {
          Tensor filled = Fill(sizes(x), 1);
          inferred = filled.shape();
          return filled;
        },
        {Spec{kFloat, shape}});
  return inferred;
}

TEST(ArithmeticShapesTest, SizesAreFollowedThroughArithmetic) {
  const Runtime runtime;
  const auto sizes = [](const Tensor& x) {
    const Tensor wide = Cast(ShapeOf(x), kInt64);
    return Minimum(Maximum((wide * 3 + 2 - Constant({1, 1, 0}, kInt64)) / 2, 3),
                   10);
  };
  EXPECT_EQ(InferredShape({1, kAny, 5}, sizes), Shape({3, kAny, 8}));
}

TEST(ArithmeticShapesTest, SizesThatOverflowOrFailAreNotFollowed) {
  const Runtime runtime;
  EXPECT_EQ(InferredShape({4, 1},
                          [](const Tensor& x) {
                            return ShapeOf(x) * (1 << 30) / (1 << 30);
                          }),
            Shape({kAny, 1}));
  EXPECT_EQ(InferredShape({4}, [](const Tensor& x) { return ShapeOf(x) / 0; }),
            Shape({kAny}));
}

// The quotients are 16.999 and 9.974, and round to whole numbers.
OP_CASE(FloorDiv, RoundsTheQuotientOfShortFloatsFirst) {
  const auto divide = [](const Tensor& x, const Tensor& y) {
    return FloorDiv(x, y);
  };
  Given({Constant(17.015625, kHalf), Constant(1.0009765625, kHalf)}, divide)
      .Gives(17, kHalf);
  Given({Constant(12.0, kBFloat16), Constant(1.203125, kBFloat16)}, divide)
      .Gives(10, kBFloat16);
}

}  // namespace
}  // namespace unified
