#include "unified_api/ops/matmul.h"

#include <complex>
#include <cstdint>
#include <limits>
#include <vector>

#include "gtest/gtest.h"
#include "tests/ops/op_case.h"

namespace unified {
namespace {

using namespace std::complex_literals;

auto Product(MatMulOptions options = {}) {
  return
      [=](const Tensor& a, const Tensor& b) { return MatMul(a, b, options); };
}

auto BatchProduct(BatchMatMulOptions options = {}) {
  return [=](const Tensor& a, const Tensor& b) {
    return BatchMatMul(a, b, options);
  };
}

OP_CASE(MatMul, MultipliesEveryDType) {
  for (const DType dtype :
       {kHalf, kBFloat16, kFloat, kDouble, kInt32, kInt64, kUInt8, kUInt16,
        kUInt32, kUInt64, kComplex64, kComplex128}) {
    Given({Counting({2, 3}, dtype), Counting({3, 2}, dtype)}, Product())
        .Gives({{10, 13}, {28, 40}}, dtype);
  }
}

OP_CASE(MatMul, TransposesEitherSide) {
  const std::vector<Tensor> inputs = {Constant({{1., 2.}, {3., 4.}}),
                                      Constant({{5., 6.}, {7., 8.}})};
  Given(inputs, Product({.transpose_a = true})).Gives({{26., 30.}, {38., 44.}});
  Given(inputs, Product({.transpose_b = true})).Gives({{17., 23.}, {39., 53.}});
  Given(inputs, Product({true, true})).Gives({{23., 31.}, {34., 46.}});
}

OP_CASE(MatMul, TransposesWithoutConjugating) {
  Given({Constant({{1i}, {2. + 0i}}), Constant({{1i}, {3. + 0i}})},
        Product({.transpose_a = true}))
      .Gives({{5}}, kComplex64);
}

OP_CASE(MatMul, TakesEmptyMatrices) {
  Given({Counting({2, 0}, kFloat), Counting({0, 2}, kFloat)}, Product())
      .Gives({{0., 0.}, {0., 0.}});
  Given({Counting({0, 3}), Counting({3, 2})}, Product())
      .Gives(Counting({0, 2}));
}

OP_CASE(MatMul, RoundsSixteenBitFloatsOnlyOnce) {
  // In bfloat16, 256 + 1 is 256.
  Given({Constant({{256, 1, 1}}, kBFloat16),
         Constant({{1}, {1}, {1}}, kBFloat16)},
        Product())
      .Gives({{258}}, kBFloat16);
}

OP_CASE(MatMul, WrapsIntegersAround) {
  Given({Constant({{1 << 30, 1}}), Constant({{6}, {5}})}, Product())
      .Gives({{std::numeric_limits<int32_t>::min() + 5}});
  Given({Constant({{200}}, kUInt8), Constant({{2}}, kUInt8)}, Product())
      .Gives({{144}}, kUInt8);
}

OP_CASE(MatMul, DoesNotSkipZeros) {
  constexpr double kInfinity = std::numeric_limits<double>::infinity();
  Given({Constant({{0., 1.}}), Constant({{kInfinity, 1.}, {1., kInfinity}})},
        Product())
      .Gives({{std::numeric_limits<double>::quiet_NaN(), kInfinity}});
}

OP_CASE(MatMul, GivesTheSameBitsWithPackedWeights) {
  constexpr int64_t kM = 9;
  constexpr int64_t kK = 300;
  constexpr int64_t kN = 70;
  const Tensor x = Noise({kM, kK}, kFloat, 1);
  const Tensor weights = Noise({kN, kK}, kFloat, 2);
  const Tensor expected = Tabulate({kM, kN}, kFloat, [&](int64_t i) {
    const float* row = &x.values<float>()[i / kN * kK];
    const float* column = &weights.values<float>()[i % kN * kK];
    double sum = 0;
    for (int k = 0; k < kK; ++k) sum += double{row[k]} * column[k];
    return sum;
  });
  Given({x},
        [&](const Tensor& a) {
          return MatMul(a, weights, {.transpose_b = true});
        })
      .Within(0, 3e-5)
      .Gives(expected);
}

OP_CASE(MatMul, RefusesShapesThatDoNotFit) {
  Given({Counting({2, 3}), Counting({4, 5})}, Product())
      .Fails({"MatMul", "3 columns", "4 rows"});
  Given({Counting({2, 3}), Counting({3, 5})}, Product({.transpose_b = true}))
      .Fails({"3 columns", "transposed, has 5 rows"});
  Given({Counting({3}), Counting({3, 5})}, Product()).Fails({"matrices"});
  Given({Counting({1, 2, 3}), Counting({3, 5})}, Product())
      .Fails({"BatchMatMul takes batches"});
}

OP_CASE(MatMul, RefusesAResultTooLargeToAddress) {
  constexpr int64_t kHuge = int64_t{1} << 40;
  Given({Counting({kHuge, 0}), Counting({0, kHuge})}, Product())
      .Fails({"MatMul", "1099511627776"});
}

OP_CASE(BatchMatMulV2, BroadcastsBatches) {
  Given({Counting({2, 1, 1, 2}), Counting({3, 2, 1})}, BatchProduct())
      .Gives({{{{1}}, {{3}}, {{5}}}, {{{3}}, {{13}}, {{23}}}});
  Given({Counting({2, 1, 2}, kInt16), Counting({2, 2}, kInt16)}, BatchProduct())
      .Gives({{{2, 3}}, {{6, 11}}}, kInt16);
  Given({Counting({0, 1, 2}), Counting({1, 2, 3})}, BatchProduct())
      .Gives(Counting({0, 1, 3}));
}

OP_CASE(BatchMatMulV2, ConjugatesAdjoints) {
  const Tensor column = Constant({{1. + 2i}, {3i}});
  Given({column, column}, BatchProduct({.adjoint_a = true}))
      .Gives({{14}}, kComplex64);
  Given({column, column}, BatchProduct({.adjoint_b = true}))
      .Gives({{5. + 0i, 6. - 3i}, {6. + 3i, 9. + 0i}});
}

OP_CASE(BatchMatMulV2, RefusesShapesThatDoNotFit) {
  Given({Counting({2, 1, 1}), Counting({3, 1, 1})}, BatchProduct())
      .Fails({"[2] and [3] do not broadcast"});
  Given({Counting({2}), Counting({2, 1})}, BatchProduct())
      .Fails({"rank 2 or more"});
}

OP_CASE(BatchMatMul, NeedsEqualBatches) {
  const auto product = [](const Tensor& a, const Tensor& b) {
    return RawOp("BatchMatMul").Inputs(a, b).Attr("adj_y", true).Run();
  };
  Given({Counting({2, 1, 2}), Counting({2, 1, 2})}, product)
      .Gives({{{1}}, {{13}}});
  Given({Counting({1, 1, 2}), Counting({2, 1, 2})}, product)
      .Fails({"[1] and [2] must be equal"});
}

template <typename Model>
Shape TracedShape(const Model& model, const Shape& a, const Shape& b) {
  Shape shape;
  Trace("product",
        [&](const Tensor& x, const Tensor& y) { shape = model(x, y).shape(); },
        {{kFloat, a}, {kFloat, b}});
  return shape;
}

TEST(MatMulShapes, KeepWhatIsKnown) {
  const Shape unknown = Shape::Unknown();
  EXPECT_EQ(TracedShape(Product(), {kAny, 3}, {kAny, 5}), Shape({kAny, 5}));
  EXPECT_EQ(TracedShape(Product({true, false}), {3, 2}, unknown),
            Shape({2, kAny}));
  EXPECT_EQ(TracedShape(BatchProduct(), {kAny, 1, 2, 3}, {7, 3, kAny}),
            Shape({kAny, 7, 2, kAny}));
  EXPECT_EQ(TracedShape(BatchProduct(), unknown, {3, 4}), unknown);
}

TEST(EinsumShapes, KeepWhatIsKnown) {
  const auto einsum = [](const char* equation) {
    return [=](const Tensor& a, const Tensor& b) {
      return Einsum(equation, a, b);
    };
  };
  const Shape unknown = Shape::Unknown();
  EXPECT_EQ(TracedShape(einsum("bij,bjk->bik"), unknown, {7, 3, 4}),
            Shape({7, kAny, 4}));
  EXPECT_EQ(TracedShape(einsum("...i,...i->i..."), {5, 1, kAny}, {kAny, 3}),
            Shape({3, 5, kAny}));
  EXPECT_EQ(TracedShape(einsum("...i,i->..."), unknown, {3}), unknown);
}

}  // namespace
}  // namespace unified
