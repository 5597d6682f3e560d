// Products with a variable's matrix, which is kept packed while it is steady.

#include <cstdint>
#include <functional>
#include <optional>

#include "core/monitoring/tallies.h"
#include "tests/support/many_threads.h"
#include "tests/support/matchers.h"
#include "unified_api/unified_api.h"

namespace unified {
namespace {

class SteadyWeights : public ::testing::Test {
 protected:
  // Neither is a whole number of blocks or of vectors.
  static constexpr int64_t kRows = 515;
  static constexpr int64_t kColumns = 530;
  static constexpr int64_t kBytes = kRows * kColumns * sizeof(float);
  static constexpr int kManyCalls = 12;

  // Only the variable holds its value, so updates are in place.
  static Variable NewWeights() {
    return Variable(RandomNormal({kRows, kColumns}));
  }

  // Checks `product` again and again against what it gives for a fresh copy.
  static void Settle(const Variable& w,
                     const std::function<Tensor(const Tensor&)>& product) {
    const Tensor wanted = product(Tensor(OrThrow(w.Read().array().Clone())));
    for (int i = 0; i < kManyCalls; ++i) EXPECT_IDENTICAL(product(w), wanted);
  }
  void Settle(const Variable& w) const {
    Settle(w, [&](const Tensor& b) { return MatMul(x_, b); });
  }

  // How many matrices' worth of memory has been taken since `before`.
  static int64_t CopiesSince(int64_t before) {
    return (Tallies::LiveBytes() - before + kBytes / 2) / kBytes;
  }

  Runtime runtime_{{.threads = 2, .seed = 1}};
  const Tensor x_ = RandomNormal({1, kRows});
};

TEST_F(SteadyWeights, KeepACopyUntilTheyChangeOrEnd) {
  const int64_t before = Tallies::LiveBytes();
  std::optional<Variable> w = NewWeights();
  Settle(*w);
  EXPECT_EQ(CopiesSince(before), 2);
  SparseRead(*w, {0});
  EXPECT_EQ(CopiesSince(before), 2);
  ScatterAdd(*w, {0}, 1);
  EXPECT_EQ(CopiesSince(before), 1);
  Settle(*w);
  EXPECT_EQ(CopiesSince(before), 2);
  w.reset();
  EXPECT_EQ(CopiesSince(before), 0);
}

TEST_F(SteadyWeights, FollowEveryKindOfUpdate) {
  const Variable w = NewWeights();
  Settle(w);
  w += OnesLike(w);
  Settle(w);
  ScatterUpdate(w, {3}, 7);
  Settle(w);
  w.Assign(RandomNormal({kRows, kColumns}));
  Settle(w);
}

TEST_F(SteadyWeights, TellViewsApart) {
  const Variable w(RandomNormal({2, kColumns, kColumns}));
  for (const int64_t rows : {1, 7, 40}) {
    const Tensor x = RandomNormal({rows, kColumns});
    const auto products = [&](const Tensor& b) {
      return Stack({Relu(MatMul(x, b[0]) + 1), MatMul(x, b[1]),
                    MatMul(x, b[0], {.transpose_b = true})});
    };
    const Function traced = Trace("f", products, {{kFloat, w.shape()}});
    Settle(w, [&](const Tensor& b) { return traced(b); });
  }
}

TEST_F(SteadyWeights, MayBeSharedByVariables) {
  const Variable first = NewWeights();
  const Variable second(first.Read());
  Settle(first);
  Settle(second);
  first += OnesLike(first);
  Settle(second);
  second -= OnesLike(second);
  Settle(first);
  Settle(second);
}

TEST_F(SteadyWeights, AreNotPackedWhileTheyAreTrained) {
  const Variable w = NewWeights();
  const int64_t before = Tallies::LiveBytes();
  for (int i = 0; i < kManyCalls; ++i) {
    MatMul(MatMul(x_, w), w, {.transpose_b = true});
    EXPECT_EQ(CopiesSince(before), 0);
    ScatterAdd(w, {0}, 1);
  }
}

TEST_F(SteadyWeights, AreNotPackedWhereMemoryIsScarce) {
  const Variable w = NewWeights();
  const int64_t before = Tallies::LiveBytes();
  const Runtime scarce(
      {.threads = 1, .limits = {.memory_bytes = before + 2 * kBytes}});
  Settle(w);
  EXPECT_EQ(CopiesSince(before), 0);
}

// Under a limit on memory that leaves room for the copy.
class PackedWeights : public SteadyWeights {
 protected:
  void SetUp() override {
    Settle(w);
    ASSERT_EQ(CopiesSince(before), 1);
  }

  const Variable w = NewWeights();
  const int64_t before = Tallies::LiveBytes();
  const int64_t limit = 2 * (before + 2 * kBytes);
  const Runtime limited{{.threads = 1, .limits = {.memory_bytes = limit}}};
};

TEST_F(PackedWeights, GiveWayToATensorThatNeedsTheirRoom) {
  EXPECT_OK(Array::Allocate(kUInt8, {limit - before - kBytes / 2}).status());
  EXPECT_EQ(CopiesSince(before), 0);
  Settle(w);
  EXPECT_EQ(CopiesSince(before), 1);
}

TEST_F(PackedWeights, StayIfATensorCouldNeverFit) {
  EXPECT_EQ(Array::Allocate(kUInt8, {limit + 1}).status().code(),
            absl::StatusCode::kResourceExhausted);
  EXPECT_EQ(CopiesSince(before), 1);
}

TEST_F(SteadyWeights, MayBeUpdatedWhileOthersMultiply) {
  const Variable w(Zeros({kRows, kColumns}));
  const Tensor ones = Ones({1, kRows});
  OnManyThreads([&](int thread) {
    const ContextScope scope(runtime_.context());
    for (int i = 0; i < kManyCalls; ++i) {
      if (thread == 0 && i % 4 == 3) w += OnesLike(w);
      const Tensor value = w;
      EXPECT_IDENTICAL(MatMul(ones, value),
                       Fill({1, kColumns}, kRows * value.at<float>({0, 0})));
    }
  });
}

}  // namespace
}  // namespace unified
