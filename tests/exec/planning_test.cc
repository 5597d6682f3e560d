// What the planner makes of functions: their steps, memory and cached plans.

#include <array>
#include <cstdint>
#include <memory>
#include <random>
#include <variant>
#include <vector>

#include "devices/cpu/cpu_device.h"
#include "exec/compiled_function.h"
#include "exec/executor.h"
#include "exec/plan/arena_layout.h"
#include "tests/support/matchers.h"
#include "unified_api/eager_context.h"
#include "unified_api/ops.h"
#include "unified_api/runtime.h"
#include "unified_api/trace.h"

namespace unified {
namespace {

class Planning : public ::testing::Test {
 protected:
  std::shared_ptr<const Segment> FirstSegment(
      const Function& function, const std::vector<Tensor>& arguments) {
    std::vector<const Array*> arrays;
    arrays.reserve(arguments.size());
    for (const Tensor& argument : arguments)
      arrays.push_back(&argument.array());
    CompiledFunction* compiled =
        *CompiledFunction::Of(**AsGraphFunction(function.get()), executor_);
    return *compiled->SegmentAt(compiled->entry(), executor_, arrays);
  }

  template <typename Body>
  std::shared_ptr<const Segment> SegmentOf(
      const Body& body, const std::vector<Tensor>& arguments) {
    std::vector<Spec> specs;
    specs.reserve(arguments.size());
    for (const Tensor& argument : arguments)
      specs.push_back({argument.dtype()});
    return FirstSegment(Trace("f", body, specs), arguments);
  }

  Runtime runtime_;
  Executor executor_{*CpuDevice::Create({})};
  Tensor square_ = Ones({64, 64});
};

TEST_F(Planning, FusesMapsIntoOneStepWithoutScratch) {
  const auto body = [](const Tensor& x) {
    const Tensor shared = Tanh(x * 2 + 1);
    return std::pair(
        shared, Select(x > 0, Reshape(Exp(Reshape(shared, {-1})), {64, 64}),
                       shared * shared));
  };
  const auto segment = SegmentOf(body, {square_});
  EXPECT_EQ(segment->plan.num_steps(), 1);
  EXPECT_EQ(segment->plan.scratch_size(), 0);
}

TEST_F(Planning, NeedsNoStepForViewsOrShapeArithmetic) {
  const auto body = [](const Tensor& x) {
    return MatMul(Transpose(x, {1, 0})[Slice(0, 32)],
                  Reshape(x, {Dim(x, 0) * 2 / 2, -1}));
  };
  const auto segment = SegmentOf(body, {square_});
  EXPECT_TRUE(segment->is_last);
  EXPECT_EQ(segment->plan.num_steps(), 1);
}

TEST_F(Planning, FoldsConstants) {
  const auto body = [&](const Tensor& x) {
    return MatMul(x, Exp(MatMul(square_, square_) / 100));
  };
  EXPECT_EQ(SegmentOf(body, {square_})->plan.num_steps(), 1);
}

TEST_F(Planning, ReusesTheSpaceOfDeadResults) {
  const auto body = [](Tensor x) {
    for (int i = 0; i < 50; ++i) x = Relu(MatMul(x, x));
    return x;
  };
  EXPECT_EQ(SegmentOf(body, {square_})->plan.scratch_size(),
            2 * square_.array().byte_size());
}

TEST_F(Planning, ALongSumDoesNotKeepAllItsTerms) {
  const auto body = [](const Tensor& x) {
    Tensor term = x;
    Tensor sum = x;
    for (int i = 0; i < 200; ++i) sum += term = MatMul(term, x);
    return sum;
  };
  EXPECT_LE(SegmentOf(body, {square_})->plan.scratch_size(),
            16 * square_.array().byte_size());
}

TEST_F(Planning, KeysPlansByShapesAndByTheValuesTheyRead) {
  const Function f = Trace(
      "f", [](const Tensor& x, const Tensor& axis) { return Sum(x, axis); },
      {{kFloat}, {kInt32}});
  const auto first = FirstSegment(f, {square_, Constant(0)});
  EXPECT_TRUE(first->is_last);
  EXPECT_EQ(first, FirstSegment(f, {square_ + 1, Constant(0)}));
  EXPECT_NE(first, FirstSegment(f, {square_, Constant(1)}));
  EXPECT_NE(first, FirstSegment(f, {Ones({2}), Constant(0)}));
}

TEST_F(Planning, ForgetsOldPlans) {
  const Function f =
      Trace("f", [](const Tensor& x) { return Sum(x); }, {{kFloat}});
  const std::weak_ptr<const Segment> oldest = FirstSegment(f, {square_});
  const std::weak_ptr<const Segment> in_use = FirstSegment(f, {Constant(1.0)});
  for (int size = 0; size < 1000; ++size) {
    ASSERT_EQ(f(Ones({size}))[0].item<float>(), size);
    f(1.0);
  }
  EXPECT_TRUE(oldest.expired());
  EXPECT_FALSE(in_use.expired());
}

TEST(PackedConstants, AreSharedWhileInUse) {
  PackedConstants packed;
  const Array constant = Constant({{1, 2}, {3, 4}}).array();
  const View view = View::Dense(0, kInt32, {2, 2});
  int packs = 0;
  const auto get = [&](const View& seen) {
    return *packed.GetOrPack(constant, seen, 0,
                             [&] { return ++packs, constant.Clone(); });
  };
  auto held = get(view);
  EXPECT_EQ(get(view), held);
  EXPECT_NE(get(TransposeMatrices(view)), held);
  EXPECT_EQ(packs, 2);
  held.reset();
  get(view);
  EXPECT_EQ(packs, 3);
}

TEST(ArenaLayout, NeverOverlapsAndJoinsGaps) {
  std::mt19937 random(1);
  ArenaLayout arena;
  std::vector<std::array<int64_t, 2>> live;
  for (int turn = 0; turn < 2000; ++turn) {
    if (live.size() > random() % 40) {
      std::swap(live[random() % live.size()], live.back());
      arena.Free(live.back()[0], live.back()[1]);
      live.pop_back();
      continue;
    }
    const auto size = static_cast<int64_t>(1 + random() % 5000);
    const int64_t offset = arena.Allocate(size);
    ASSERT_LE(offset + size, arena.size());
    for (const auto& [start, length] : live)
      ASSERT_TRUE(offset + size <= start || start + length <= offset);
    live.push_back({offset, size});
  }
  for (const auto& [start, length] : live) arena.Free(start, length);
  const int64_t size = arena.size();
  EXPECT_EQ(arena.Allocate(size), 0);
  EXPECT_EQ(arena.size(), size);
}

}  // namespace
}  // namespace unified
