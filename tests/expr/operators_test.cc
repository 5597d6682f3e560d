#include "unified_api/ops/operators.h"

#include <complex>

#include "tests/support/matchers.h"
#include "unified_api/runtime.h"

namespace unified {
namespace {

template <typename A, typename B>
concept Multiplies = requires(A a, B b) { a* b; };
template <typename A, typename B>
concept Orders = requires(A a, B b) { a < b; };

// Both convert to Operand, but without a tensor no operator of ours is tried.
static_assert(!Multiplies<std::complex<float>, int>);
static_assert(!Orders<std::complex<float>, std::complex<float>>);
static_assert(Multiplies<std::complex<float>, Tensor>);
static_assert(Orders<Outputs, int>);

class OperatorsTest : public ::testing::Test {
  Runtime runtime_;
};

TEST_F(OperatorsTest, NumbersTakeTheTensorsDTypeOnEitherSide) {
  const Tensor x = Constant({2, 8}, kDouble);
  EXPECT_IDENTICAL(1 - x * 0.1, Constant({1 - 2 * 0.1, 1 - 8 * 0.1}, kDouble));
  EXPECT_IDENTICAL(4 / -x + x % 3, Constant({0.0, 1.5}, kDouble));
  EXPECT_THROWS(Constant({1}) * 0.5, kInvalidArgument, "0.5", "int32");
}

TEST_F(OperatorsTest, IntegerDivisionMatchesTheRemainder) {
  const Tensor x = Constant({7, -7});
  EXPECT_IDENTICAL(x / 2, Constant({3, -4}));
  EXPECT_IDENTICAL(x / -2 * -2 + x % -2, x);
}

TEST_F(OperatorsTest, ComparisonsGiveBoolTensors) {
  const Tensor x = Constant({1, 2, 3});
  EXPECT_IDENTICAL((x < 2) | (2 < x), x != 2);
  EXPECT_IDENTICAL((x <= 2) & (x >= 2), Constant({false, true, false}));
  EXPECT_IDENTICAL(!(x > 1), 1 == x);
}

TEST_F(OperatorsTest, CompoundAssignmentLeavesCopiesAlone) {
  const Tensor original = Constant(10);
  Tensor x = original;
  x += 5;
  x *= x;
  x -= 25;
  x /= 3;
  x %= 7;
  EXPECT_IDENTICAL(x, Constant(3));
  EXPECT_IDENTICAL(original, Constant(10));

  Tensor flags = Constant({true, false, false});
  flags |= Constant({false, true, false});
  flags &= Constant({false, true, true});
  EXPECT_IDENTICAL(flags, Constant({false, true, false}));
}

TEST_F(OperatorsTest, ErrorsNameTheCallersFile) {
  Tensor x = Constant({1, 2});
  EXPECT_THROWS(x += Constant({1, 2, 3}), kInvalidArgument,
                "operators_test.cc");
}

}  // namespace
}  // namespace unified
