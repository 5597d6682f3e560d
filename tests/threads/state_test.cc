// Threads share variables, tables, lists, generators and saved models.

#include <algorithm>
#include <cstdint>
#include <string>
#include <vector>

#include "core/status.h"
#include "tests/formats/scratch.h"
#include "tests/threads/one_runtime.h"

namespace unified {
namespace {

TEST_F(OneRuntime, ThreadsLoseNoUpdateWhetherEagerOrTraced) {
  const Variable counts("counts", Zeros({100}, kInt32));
  const Tensor ones = Ones({100}, kInt32);
  const auto step = [&] {
    counts += ones;
    const Tensor seen = counts.Read();
    return Max(seen) - Min(seen);
  };
  const Function traced = Trace("step", step);
  Together(50, [&](int thread, int /*round*/) {
    const DeviceScope device(thread % 4 < 2 ? "CPU:0" : "CPU:1");
    EXPECT_IDENTICAL(thread % 2 == 0 ? step() : traced()[0], Constant(0));
  });
  EXPECT_IDENTICAL(counts.Read(), ones * (50 * kManyThreads));
}

TEST_F(OneRuntime, ThreadsReadAVariableThatOthersReshape) {
  const Variable ones("ones", Ones({1}, kInt32), {.shape = Shape{kAny}});
  const Function surplus = Trace("surplus", [&] {
    const Tensor seen = ones.Read();
    return Sum(seen) - Dim(seen, 0);
  });
  Together(100, [&](int thread, int /*round*/) {
    ones.Assign(Ones({thread + 1}, kInt32));
    EXPECT_IDENTICAL(surplus(), Constant(0));
  });
}

// The gradient is 1 at any value, so the steps commute.
TEST_F(OneRuntime, ThreadsTrainOneVariable) {
  const Variable weights("weights", Zeros({16}));
  Together(10, [&](int /*thread*/, int /*round*/) {
    const auto [loss, gradients] =
        ValueAndGrad([&] { return Sum(weights); }, {weights});
    weights -= gradients[0].second.Dense();
  });
  EXPECT_IDENTICAL(weights.Read(), Fill({16}, -10.0 * kManyThreads));
}

TEST_F(OneRuntime, ThreadsInsertFindAndRemoveInOneTable) {
  const auto table = LookupTable::Mutable("squares", kInt32, kInt32);
  Together(30, [&](int thread, int round) {
    const int key = (round * kManyThreads) + thread;
    table.Insert(Constant({key, -key - 1}), Constant({key * key, 0}));
    table.Remove(-key - 1);
    EXPECT_IDENTICAL(table.Find(Constant({key, -key - 1}), -1),
                     Constant({key * key, -1}));
    const auto [keys, values] = table.Export();
    EXPECT_IDENTICAL(values, Square(Relu(keys)));
  });
  EXPECT_EQ(table.Size().item<int64_t>(), 30 * kManyThreads);
}

TEST_F(OneRuntime, ThreadsDeriveListsFromOne) {
  const TensorList shared = TensorList::Unstack(Constant({0, 1, 2}));
  Together(30, [&](int thread, int round) {
    EXPECT_IDENTICAL(shared.Set(0, thread).Push(round).Stack(),
                     Constant({thread, 1, 2, round}));
    EXPECT_IDENTICAL(shared.Stack(), Constant({0, 1, 2}));
  });
}

TEST_F(OneRuntime, ThreadsDrawTheNumbersThatOneThreadWould) {
  constexpr int kRounds = 20;
  const Function traced =
      Trace("draw", [] { return Generator::Default().Bits({}); });
  std::vector<uint64_t> drawn(size_t{kRounds} * kManyThreads);
  Together(kRounds, [&](int thread, int round) {
    const Tensor bits =
        round % 2 == 0 ? Generator::Default().Bits({}) : traced()[0];
    drawn[(round * kManyThreads) + thread] = bits.item<uint64_t>();
  });
  const Generator alone(7);
  std::vector<uint64_t> expected(drawn.size());
  for (uint64_t& bits : expected) bits = alone.Bits({}).item<uint64_t>();
  std::ranges::sort(drawn);
  std::ranges::sort(expected);
  EXPECT_EQ(drawn, expected);
}

TEST_F(OneRuntime, ThreadsShareRegularExpressions) {
  Together(12, [&](int thread, int round) {
    const std::string text = Cat("a", thread, "b", round);
    EXPECT_IDENTICAL(RegexReplace(Constant(text), Cat(thread, "b", round), "!"),
                     Constant("a!"));
  });
}

TEST_F(OneRuntime, ThreadsSaveAndLoadAModelThatOthersUpdate) {
  const Scratch scratch;
  const Variable pair("pair", Constant({0.0, 1.0}));
  const Function gap = Trace("gap", [&] {
    const Tensor seen = pair.Read();
    return seen[1] - seen[0];
  });
  Save(scratch.Path("shared"), {{"serving_default", gap}});
  const SavedModel shared = Load(scratch.Path("shared"));
  SaveVariables(scratch.Path("first"), {pair});
  const Checkpoint first = OrThrow(Checkpoint::Open(scratch.Path("first")));
  Together(2, [&](int thread, int /*round*/) {
    pair += Ones({2});
    const std::string own = scratch.Path(Cat("own_", thread));
    Save(own, {{"serving_default", gap}});
    EXPECT_IDENTICAL(Load(own).signature()(), Constant(1.0));
    EXPECT_IDENTICAL(shared.signature()(), Constant(1.0));
    EXPECT_IDENTICAL(Tensor(OrThrow(first.Read("pair"))), Constant({0.0, 1.0}));
    shared.variables()[0] += Ones({2});
  });
  EXPECT_IDENTICAL(shared.variables()[0].Read(),
                   Constant({0.0, 1.0}) + (2 * kManyThreads));
}

}  // namespace
}  // namespace unified
