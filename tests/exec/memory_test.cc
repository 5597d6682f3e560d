// Loops and repeated calls do not allocate more, or keep more, as they go on.

#include <cstdint>
#include <tuple>

#include "tests/exec/heap_watch.h"
#include "tests/support/matchers.h"
#include "tests/support/tensors.h"
#include "unified_api/control_flow.h"
#include "unified_api/ops.h"
#include "unified_api/runtime.h"
#include "unified_api/variable.h"

namespace unified {
namespace {

using T = const Tensor&;

class Memory : public ::testing::Test {
 protected:
  // The allocations that 1,000 more turns of `state = turn(i, state)` cost.
  template <typename Turn>
  static int64_t CostOfTurns(const Tensor& initial, const Turn& turn) {
    const auto loop = [&](T count) {
      return While([&](T i, T) { return i < count; },
                   [&](T i, T x) { return std::tuple(i + 1, turn(i, x)); },
                   std::tuple(Constant(0), initial));
    };
    const Function f = Trace("loop", loop, {{kInt32, {}}});
    f(10);
    const int64_t few = AllocationsIn([&] { f(10); });
    EXPECT_GT(few, 0);
    return AllocationsIn([&] { f(1010); }) - few;
  }

  Runtime runtime_{{.threads = 1}};
  Tensor table_ = Noise({1010, 32});
  Tensor row_ = Noise({32});
};

TEST_F(Memory, ALoopBodyDoesNotAllocate) {
  EXPECT_EQ(CostOfTurns(Constant(1.0), [](T, T x) { return x * 0.5 + 1; }), 0);
  const Tensor weights = Noise({32, 32});
  EXPECT_EQ(CostOfTurns(weights,
                        [&](T, T x) {
                          return Softmax(MatMul(Tanh(MatMul(x, x)), weights));
                        }),
            0);
}

TEST_F(Memory, NorWhenItSlicesByTheCounter) {
  EXPECT_EQ(CostOfTurns(row_, [&](T i, T x) { return x + table_[i]; }), 0);
  EXPECT_EQ(CostOfTurns(row_, [&](T i, T x) { return x + table_[{i, 3}]; }), 0);
  EXPECT_EQ(
      CostOfTurns(row_,
                  [&](T i, T x) {
                    return x + Sum(SliceBlock(table_, {i % 9, 0}, {2, 32}), 0);
                  }),
      0);
}

TEST_F(Memory, NorWhenItBranchesOrLoops) {
  EXPECT_EQ(CostOfTurns(row_,
                        [](T i, T x) {
                          return Cond(
                              i % 2 == 0, [&] { return x + 1; },
                              [&] { return x * 0.5; });
                        }),
            0);
  EXPECT_EQ(CostOfTurns(Constant(0.0),
                        [](T i, T x) {
                          const Tensor limit = Cast(i, kFloat) * 3;
                          return While([&](T y) { return y < limit; },
                                       [](T y) { return y + 1; }, x);
                        }),
            0);
}

TEST_F(Memory, NorWhenItUpdatesAVariable) {
  const Variable total("total", row_);
  EXPECT_EQ(CostOfTurns(row_,
                        [&](T, T x) {
                          total += x;
                          return Tanh(total);
                        }),
            0);
}

TEST_F(Memory, AMillionTurnsKeepNothing) {
  const Function count =
      Trace("count",
            [](T n) {
              return While([&](T i) { return i < n; },
                           [](T i) { return i + 1; }, Constant(0));
            },
            {{kInt32, {}}});
  count(10);
  const int64_t few = AllocationsIn([&] { count(10); });
  EXPECT_EQ(AllocationsIn([&] { count(1'000'000); }), few);
  EXPECT_IDENTICAL(count(1'000'000), Constant(1'000'000));
}

TEST_F(Memory, StaysFlatOverAThousandSizes) {
  const Function f = Trace("f", [](T x) { return Sum(x * 2 + 1) - Dim(x, 0); },
                           {{kInt32, {kAny}}});
  int64_t halfway = 0;
  for (int size = 0; size < 1000; ++size) {
    if (size == 500) halfway = HeapBytesInUse();
    ASSERT_EQ(f(Counting({size}))[0].item<int>(), size * (size - 1));
  }
  // A plan takes over 1 KB.
  EXPECT_LT(HeapBytesInUse() - halfway, 32 << 10);
}

TEST_F(Memory, EagerPlansAreNotKeptForLongValues) {
  const Tensor data = Ones({10000});
  const auto sum_by = [&](int last) {
    const Tensor ids =
        Tabulate({10000}, kInt32, [&](int64_t i) { return i < last ? 0 : 1; });
    EXPECT_IDENTICAL(SegmentSum(data, ids),
                     Constant({last, 10000 - last}, kFloat));
  };
  sum_by(1);
  const int64_t before = HeapBytesInUse();
  for (int last = 2; last < 50; ++last) sum_by(last);
  EXPECT_LT(HeapBytesInUse() - before, 32 << 10);
}

}  // namespace
}  // namespace unified
