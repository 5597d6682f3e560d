// Each block of host memory is refused in its turn: those of tensors, scratch
// space, packed weights, operations and graphs.

#include <atomic>
#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <tuple>
#include <utility>
#include <vector>

#include "absl/cleanup/cleanup.h"
#include "core/memory/host_memory_gate.h"
#include "core/status.h"
#include "tests/formats/scratch.h"
#include "tests/safety/faults/saved_things.h"
#include "tests/support/matchers.h"
#include "tests/support/tensors.h"
#include "unified_api/monitoring.h"
#include "unified_api/unified_api.h"

namespace unified {
namespace {

using Tensors = std::vector<Tensor>;

struct BlockGate {
  static bool Passes() {
    if (!is_armed) return true;
    const int64_t spared = left--;
    return spared > 0 || (spared < 0 && !stays_shut);
  }

  static inline std::atomic<bool> is_armed = false;
  static inline std::atomic<bool> stays_shut = false;
  static inline std::atomic<int64_t> left = 0;
};

struct Trial {
  std::function<Tensors()> run;
  // What a failure must leave as it was.
  std::function<Tensors()> state = [] { return Tensors(); };
};

// Copies, since holding a variable's value would change how it is updated.
std::vector<Array> CopiesOf(const Tensors& tensors) {
  std::vector<Array> copies;
  for (const Tensor& x : tensors) copies.push_back(OrThrow(x.array().Clone()));
  return copies;
}

void ExpectSameBits(const Tensors& actual, const std::vector<Array>& expected) {
  ASSERT_EQ(actual.size(), expected.size());
  for (size_t i = 0; i < actual.size(); ++i) {
    EXPECT_IDENTICAL(actual[i], Tensor(expected[i]));
  }
}

// Refuses each block of a trial, once and from then on. Every turn has a new
// runtime and a new trial, so that planning meets the fault too.
void RefuseEachBlock(const std::function<Trial()>& prepare, int threads = 1) {
  SetHostMemoryGate(BlockGate::Passes);
  const absl::Cleanup open_again = [] { SetHostMemoryGate(nullptr); };
  std::vector<Array> before;
  std::vector<Array> results;
  std::vector<Array> after;
  {
    const Runtime runtime({.threads = threads});
    const Trial trial = prepare();
    before = CopiesOf(trial.state());
    results = CopiesOf(trial.run());
    after = CopiesOf(trial.state());
  }
  int failures = 0;
  const auto turn = [&](int64_t spared, bool stays_shut) {
    const Runtime runtime({.threads = threads});
    const Trial trial = prepare();
    BlockGate::left = spared;
    BlockGate::stays_shut = stays_shut;
    BlockGate::is_armed = true;
    absl::StatusOr<Tensors> outcome = Try(trial.run);
    BlockGate::is_armed = false;
    SCOPED_TRACE(
        Cat("block ", spared, stays_shut ? " on: " : ": ", outcome.status()));
    if (!outcome.ok()) {
      ++failures;
      EXPECT_FAILS(outcome, kResourceExhausted, "memory");
      ExpectSameBits(trial.state(), before);
      outcome = Try(trial.run);
      ASSERT_OK(outcome);
    }
    ExpectSameBits(*outcome, results);
    ExpectSameBits(trial.state(), after);
  };
  const int64_t live_bytes = monitoring::ReadRuntimeMetrics().live_bytes;
  int64_t n = 0;
  do {
    for (const bool stays_shut : {false, true}) {
      turn(n, stays_shut);
      EXPECT_EQ(monitoring::ReadRuntimeMetrics().live_bytes, live_bytes)
          << "block " << n;
    }
    ++n;
  } while (BlockGate::left < 0 && !::testing::Test::HasFailure());
  EXPECT_GT(failures, 0);
  ::testing::Test::RecordProperty("blocks", static_cast<int>(n - 1));
}

using Body = std::function<Tensors(const Tensor&)>;

void RefuseInEager(const Body& body, const Tensor& x, int threads = 1) {
  RefuseEachBlock([&] { return Trial{[&] { return body(x); }}; }, threads);
}

void RefuseInCall(const Body& body, const Tensor& x, int threads = 1) {
  RefuseEachBlock(
      [&] {
        const Function f = Trace("f", body, {Spec{x.dtype(), x.shape()}});
        return Trial{[f, &x]() -> Tensors { return f(x); }};
      },
      threads);
}

// A function whose trace has succeeded must be sound.
void RefuseInTrace(const Body& body, const Tensor& x) {
  RefuseEachBlock([&] {
    return Trial{[&, f = std::optional<Function>()]() mutable -> Tensors {
      if (!f) f = Trace("f", body, {Spec{x.dtype(), x.shape()}});
      return (*f)(x);
    }};
  });
}

Tensors MapsAndSums(const Tensor& x) {
  return {Softmax(Tanh(x * 2 + 1)), Transpose(x) + 1, ArgMax(x, 1),
          TopK(x, 3).values};
}

Tensors LoopAndBranch(const Tensor& x) {
  const auto [n, y] = While(
      [](const Tensor& i, const Tensor&) { return i < 3; },
      [&](const Tensor& i, const Tensor& y) {
        return std::tuple(
            i + 1, Cond(i < 1, [&] { return y * x; }, [&] { return y + x; }));
      },
      std::tuple(0, x));
  return {y};
}

Body GradientOf(const std::function<Tensor(const Tensor&)>& loss) {
  return [loss](const Tensor& x) -> Tensors { return {Grad(loss)(x)}; };
}

Tensor DenseLoss(const Tensor& x) { return Sum(Relu(MatMul(x, x))); }

Tensor LoopLoss(const Tensor& x) {
  return Sum(std::get<1>(While(
      [](const Tensor& i, const Tensor&) { return i < 2; },
      [](const Tensor& i, const Tensor& y) { return std::tuple(i + 1, y * y); },
      std::tuple(0, x))));
}

TEST(TensorMemory, MapsAndReductions) {
  const Tensor x = Noise({2, 2100});
  RefuseInEager(MapsAndSums, x);
  RefuseInCall(MapsAndSums, x);
}

TEST(TensorMemory, ScratchOnThePoolsThreads) {
  RefuseInCall([](const Tensor& x) -> Tensors { return {TopK(x, 200).values}; },
               Noise({16, 256}), /*threads=*/2);
}

TEST(TensorMemory, ProductsWithPackedWeights) {
  const Tensor w = Noise({64, 96}, kFloat, 1);
  const Body layer = [&](const Tensor& x) -> Tensors {
    return {Relu(MatMul(x, w) + 1)};
  };
  RefuseInEager(layer, Noise({24, 64}));
  RefuseInCall(layer, Noise({24, 64}));
}

TEST(TensorMemory, Convolutions) {
  // The first is wide enough for Winograd's algorithm.
  const Tensor wide = Noise({3, 3, 32, 32}, kFloat, 1);
  const Tensor narrow = Noise({2, 2, 32, 8}, kFloat, 2);
  const Body layers = [&](const Tensor& x) -> Tensors {
    return {MaxPool(Conv2D(Conv2D(x, wide, {.padding = kSame}), narrow), 2)};
  };
  RefuseInCall(layers, Noise({1, 12, 12, 32}));
}

TEST(TensorMemory, LoopsAndBranches) {
  RefuseInEager(LoopAndBranch, Noise({600}));
  RefuseInTrace(LoopAndBranch, Noise({600}));
}

TEST(TensorMemory, Lists) {
  const Body lists = [](const Tensor& x) -> Tensors {
    const TensorList list = TensorList::Unstack(x);
    return {list.Push(list.Get(0)).Set(1, list.Get(2)).Stack(), list.Stack()};
  };
  RefuseInEager(lists, Noise({3, 2}));
  RefuseInCall(lists, Noise({3, 2}));
}

TEST(TensorMemory, StringsAndEmptyTensors) {
  const Body strings = [](const Tensor& x) -> Tensors {
    const Tensor text = StringJoin({AsString(x), Constant("5")});
    return {text, StringToNumber(text), AsString(Zeros({0}) + Sum(x))};
  };
  RefuseInEager(strings, Noise({3}));
  RefuseInTrace(strings, Noise({3}));
}

TEST(TensorMemory, Tables) {
  const Tensor keys = Constant({"a", "b", "c"});
  RefuseEachBlock([&] {
    const auto table = LookupTable::Mutable("t", kString, kInt32);
    table.Insert(Constant({"b"}), Constant({7}));
    return Trial{[&, table] {
                   table.Insert(keys, Constant({1, 2, 3}));
                   return Tensors();
                 },
                 [&, table] { return Tensors{table.Find(keys, -1)}; }};
  });
  RefuseInTrace(
      [&](const Tensor& x) -> Tensors {
        const LookupTable table("t", keys, Constant({1, 2, 3}));
        return {table.Find(x, -1), table.Export().values};
      },
      Constant({"c", "z"}));
}

// Updates three variables, of which those in the mask `held` are being read.
void RefuseInUpdate(
    const std::function<void(const std::vector<Variable>&)>& update) {
  for (const unsigned held : {0U, 1U, 2U, 4U}) {
    SCOPED_TRACE(held);
    RefuseEachBlock([&] {
      std::vector<Variable> variables;
      Tensors readers;
      for (unsigned i = 0; i < 3; ++i) {
        variables.emplace_back(Abs(Noise({4, 300}, kFloat, i)) + 1);
        if ((held >> i & 1U) != 0) readers.push_back(variables[i].Read());
      }
      return Trial{
          [&, variables, readers] {
            update(variables);
            return readers;
          },
          [variables] { return Tensors(variables.begin(), variables.end()); }};
    });
  }
}

TEST(TensorMemory, AnOptimiserUpdatesAllItsVariablesOrNone) {
  const Tensor gradient = Noise({4, 300});
  const Tensor half = Constant(0.5);
  RefuseInUpdate([&](const std::vector<Variable>& v) {
    RawOp("ResourceApplyAdam")
        .Inputs(v[0].handle(), v[1].handle(), v[2].handle())
        .Inputs(half, half, half, half, half, half, gradient)
        .RunAll();
  });
}

TEST(TensorMemory, AnUpdateOfRepeatedRowsIsWholeOrUndone) {
  const Tensor rows = Noise({3, 300});
  const Tensor indices = Constant({2, 0, 2});
  const Tensor half = Constant(0.5);
  RefuseInUpdate([&](const std::vector<Variable>& v) {
    RawOp("ResourceSparseApplyAdagrad")
        .Inputs(v[0].handle(), v[1].handle())
        .Inputs(half, rows)
        .Input(indices)
        .RunAll();
  });
}

TEST(TensorMemory, PlainUpdates) {
  const Tensor delta = Noise({4, 300});
  RefuseInUpdate([&](const std::vector<Variable>& v) { v[0] += delta; });
}

TEST(TensorMemory, RandomNumbers) {
  RefuseInTrace(
      [](const Tensor& x) -> Tensors { return {x + 0 * RandomNormal({2})}; },
      Constant({1.0, 2.0}));
}

TEST(TensorMemory, BackwardPasses) {
  RefuseInEager(GradientOf(DenseLoss), Noise({4, 4}));
  RefuseInTrace(GradientOf(DenseLoss), Noise({4, 4}));
}

// `scripts/test --full` runs this.
TEST(TensorMemory, DISABLED_LongBackwardPassesOfLoops) {
  RefuseInEager(GradientOf(LoopLoss), Noise({3}));
  RefuseInTrace(GradientOf(LoopLoss), Noise({3}));
}

class TensorMemoryAndFiles : public ::testing::TestWithParam<SavedThing> {
 protected:
  const Runtime runtime{{.threads = 1}};
  const SavedThing& thing = GetParam();
  const Scratch scratch;
  const Scratch workshop;
  const std::string path = scratch.Path(thing.name);
};

// What has been loaded must be sound.
TEST_P(TensorMemoryAndFiles, Loading) {
  thing.make(1, workshop.folder())(path);
  RefuseEachBlock([&] {
    return Trial{[&, reader = SavedThing::Reader()]() mutable {
      if (!reader) reader = thing.load(path);
      return reader();
    }};
  });
}

INSTANTIATE_TEST_SUITE_P(Of, TensorMemoryAndFiles,
                         ::testing::ValuesIn(SavedThings()),
                         ::testing::PrintToStringParamName());

}  // namespace
}  // namespace unified
