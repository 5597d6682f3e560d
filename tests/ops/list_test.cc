// What lists promise beyond their values: old versions, time and memory.

#include <algorithm>
#include <array>
#include <cstdint>
#include <functional>
#include <random>
#include <thread>
#include <tuple>
#include <utility>
#include <vector>

#include "gtest/gtest.h"
#include "ops/variants/persistent_vector.h"
#include "tests/support/matchers.h"
#include "tests/support/tensors.h"
#include "unified_api/control_flow.h"
#include "unified_api/ops/operators.h"
#include "unified_api/ops/optionals.h"
#include "unified_api/runtime.h"
#include "unified_api/tensor_list.h"
#include "unified_api/trace.h"

namespace unified {
namespace {

// Copying the list in each of so many turns would take minutes.
constexpr int kTurns = 100'000;

// Counts the items that have been made with it and are still alive.
class Census {
 public:
  Array NewItem() {
    ++alive_;
    return OrThrow(Array::Borrow(kInt32, {}, &element_, sizeof(element_),
                                 [this] { --alive_; }));
  }
  int alive() const { return alive_; }

 private:
  int32_t element_ = 0;
  int alive_ = 0;
};

// Changes and reads versions at random, beside plain copies. 0 means unset.
void CheckRandomVersions(const PersistentVector& origin, uint32_t seed) {
  const auto number = [](const Array& item) {
    return item.has_value() ? item.values<int32_t>()[0] : 0;
  };
  std::mt19937 random(seed);
  std::vector<std::pair<PersistentVector, std::vector<int>>> versions;
  versions.emplace_back(origin.Resized(origin.size()), origin.size());
  for (int step = 1; step <= 4000; ++step) {
    const size_t count = versions.size();
    const auto& [from, plain] =
        versions[random() % 4 == 0 ? random() % count : count - 1];
    std::vector<int> wanted = plain;
    const size_t index = random() % (plain.size() + 2);
    PersistentVector next;
    if (step % 37 == 0) {
      next = from.Resized(index + 8);
      wanted.resize(index + 8);
    } else if (step % 5 == 0 && !plain.empty()) {
      next = from.WithoutLast();
      wanted.pop_back();
    } else {
      next = from.With(index, Constant(step).array());
      wanted.resize(std::max(wanted.size(), index + 1));
      wanted[index] = step;
    }
    versions.emplace_back(std::move(next), std::move(wanted));
    if (count == 60) versions.erase(versions.begin() + step * 7 % 60);

    const auto& [version, items] = versions[random() % versions.size()];
    ASSERT_EQ(version.size(), items.size());
    for (size_t i = 0; i < items.size(); ++i) {
      ASSERT_EQ(number(version[i]), items[i]) << "in step " << step;
    }
  }
}

TEST(PersistentVector, KeepsEveryVersionOnEveryThread) {
  const PersistentVector origin = PersistentVector().Resized(30);
  std::array<std::jthread, 3> threads;
  for (uint32_t seed = 0; std::jthread & thread : threads) {
    thread = std::jthread(CheckRandomVersions, std::cref(origin), seed++);
  }
}

TEST(PersistentVector, AnOldVersionKeepsFewLaterItemsAlive) {
  constexpr size_t kSize = 20;
  Census census;
  {
    const PersistentVector first = PersistentVector().Resized(kSize);
    PersistentVector latest = first.Resized(kSize);
    for (int turn = 0; turn < 5000; ++turn) {
      // A change that is dropped must not use up the other one's copy.
      EXPECT_EQ(latest.With(0, census.NewItem()).size(), kSize);
      latest = latest.With(turn % kSize, census.NewItem());
      ASSERT_LE(census.alive(), 4 * kSize);
    }
    EXPECT_FALSE(first[0].has_value());
  }
  EXPECT_EQ(census.alive(), 0);
}

TEST(TensorList, ALongLoopPushesSetsGetsAndPops) {
  const Runtime runtime;
  const auto repeat = [](const auto& turn, const auto& state) {
    using State = std::decay_t<decltype(state)>;
    return std::get<1>(
        While([](const Tensor& i, const State&) { return i < kTurns; },
              [&](const Tensor& i, const State& s) {
                return std::tuple(i + 1, turn(i, s));
              },
              std::tuple(Constant(0), state)));
  };
  const auto model = [&]() -> std::vector<Tensor> {
    const TensorList empty = TensorList::Empty(kInt32, {});
    const TensorList up = repeat(
        [](const Tensor& i, const TensorList& list) { return list.Push(i); },
        empty);
    // Each turn reads the first version, and writes an ever later one.
    const TensorList down = repeat(
        [&](const Tensor& i, const TensorList& list) {
          return list.Set(i, up.Get(kTurns - 1 - i));
        },
        up);
    const auto [none, again] = repeat(
        [](const Tensor&, const std::pair<TensorList, TensorList>& lists) {
          const auto [rest, last] = lists.first.Pop();
          return std::pair(rest, lists.second.Push(last));
        },
        std::pair(down, empty));
    return {again.Stack(), none.Size(), up.Stack(), empty.Size()};
  };
  const Outputs results = Trace("lists", model, {})();
  EXPECT_IDENTICAL(results[0], Counting({kTurns}));
  EXPECT_IDENTICAL(results[1], Constant(0));
  EXPECT_IDENTICAL(results[2], Counting({kTurns}));
  EXPECT_IDENTICAL(results[3], Constant(0));
}

TEST(TensorList, DeepNestingIsFreedWithoutRecursion) {
  const Runtime runtime;
  const Tensor core = Constant(1);
  Tensor nest = OptionalFromValue({core});
  for (int level = 0; level < kTurns / 2; ++level) {
    nest = OptionalFromValue({TensorList::Empty(kVariant).Push(nest).handle()});
  }
  EXPECT_FALSE(core.array().buffer()->is_unique());
  nest = Tensor();
  EXPECT_TRUE(core.array().buffer()->is_unique());
}

TEST(TensorList, ListsThatHoldEachOthersVersionsAreFreed) {
  const Runtime runtime;
  const Tensor core = Constant(1);
  {
    const Tensor item = OptionalFromValue({core});
    const TensorList a = TensorList::Empty(kVariant).Push(item);
    const TensorList b = TensorList::Empty(kVariant).Push(item);
    EXPECT_IDENTICAL(a.Push(a.handle()).Size(), Constant(2));
    EXPECT_IDENTICAL(a.Push(b.handle()).Size(), b.Push(a.handle()).Size());
  }
  EXPECT_TRUE(core.array().buffer()->is_unique());
}

TEST(TensorList, CopiesBorrowedItems) {
  const Runtime runtime;
  int32_t memory = 1;
  const Tensor lent(
      OrThrow(Array::Borrow(kInt32, {1}, &memory, sizeof(memory), {})));
  const TensorList pushed = TensorList::Empty(kInt32).Push(lent);
  const TensorList unstacked = TensorList::Unstack(lent);
  const TensorList split = TensorList::Split(lent, {1});
  const Tensor optional = OptionalFromValue({lent});
  memory = 2;
  for (const Tensor& kept : {pushed.Get(0), unstacked.Stack(), split.Concat(),
                             OptionalGetValue(optional, {{kInt32}})[0]}) {
    EXPECT_IDENTICAL(kept, Constant({1}));
  }
}

TEST(TensorList, PassesInAndOutOfFunctions) {
  const Runtime runtime;
  const TensorList captured = TensorList::Empty(kInt32, {}).Push(1);
  const Function extend =
      Trace("extend", [&](const Tensor& x) { return captured.Push(x); },
            {Spec{kInt32, {}}});
  EXPECT_IDENTICAL(extend(Constant(2)).As<TensorList>().Stack(),
                   Constant({1, 2}));
  EXPECT_IDENTICAL(extend(Constant(3)).As<TensorList>().Stack(),
                   Constant({1, 3}));
  const auto inside = [&] {
    return extend(Constant(2)).As<TensorList>().Get(0);
  };
  EXPECT_THROWS(Trace("inside", inside, {}), kFailedPrecondition, "FromHandle");
}

TEST(TensorList, TracingKnowsTheShapesOfItems) {
  const Runtime runtime;
  const auto model = [](const Tensor& x) -> std::vector<Tensor> {
    // What the handle carries counts too.
    const TensorList list =
        TensorList::FromHandle(TensorList::Unstack(x).handle(), {kFloat});
    return {list.Get(0), list.Resize(9).Stack(), list.Gather({0, 0})};
  };
  const Function traced = Trace("shapes", model, {Spec{kFloat, {5, kAny, 3}}});
  EXPECT_EQ(traced.outputs()[0].shape, Shape({kAny, 3}));
  EXPECT_EQ(traced.outputs()[1].shape, Shape({kAny, kAny, 3}));
  EXPECT_EQ(traced.outputs()[2].shape, Shape({2, kAny, 3}));
}

}  // namespace
}  // namespace unified
