// What the values of single runs do not show: memory, failures and threads.

#include <cstdint>
#include <functional>
#include <set>
#include <thread>
#include <vector>

#include "tests/support/matchers.h"
#include "tests/support/tensors.h"
#include "unified_api/unified_api.h"

namespace unified {
namespace {

using T = const Tensor&;

class State : public ::testing::Test {
 protected:
  void OnFourThreads(const std::function<void(int)>& work) const {
    std::vector<std::jthread> threads(4);
    for (int i = 0; i < 4; ++i) {
      threads[i] = std::jthread([&, i] {
        const ContextScope scope(runtime_.context());
        EXPECT_OK(Try([&] { work(i); }));
      });
    }
  }

 private:
  Runtime runtime_{{.threads = 2}};
};

std::vector<const void*> Addresses(const std::vector<Variable>& variables) {
  std::vector<const void*> addresses;
  addresses.reserve(variables.size());
  for (const Variable& v : variables) {
    addresses.push_back(v.Read().array().data());
  }
  return addresses;
}

TEST_F(State, UpdatesAreInPlaceUnlessAReadIsHeld) {
  const Shape shape = {300, 200};
  const std::vector<Variable> v = {Variable(Noise(shape)),
                                   Variable(Ones(shape)), Variable(Ones(shape)),
                                   Variable(Ones(shape))};
  const Tensor g = Noise(shape, kFloat, 1);
  const Tensor rows = Noise({2, 200});
  const std::vector<std::function<void()>> updates = {
      [&] { v[0] += g; },
      [&] {
        const Tensor decay = 0.1F * Tanh(v[0]);
        v[0] -= decay;
      },
      [&] { ScatterAdd(v[0], {5, 5}, rows); },
      [&] { ScatterDiv(v[0], {5, 5}, 2); },
      [&] { ScatterNdUpdate(v[0], Constant({{1}, {2}}), rows); },
      [&] { AssignSlice(v[0], {Slice(3, 9), Slice(4, 8)}, 1); },
      [&] { ApplyGradientDescent(v[0], g, 0.1); },
      [&] { ApplyAdagrad(v[0], v[1], g); },
      [&] { SparseApplyAdagrad(v[0], v[1], {7, 7}, rows); },
      [&] { ApplyAdadelta(v[0], {v[1], v[2]}, g); },
      [&] { ApplyFtrl(v[0], {v[1], v[3]}, g); },
      [&] { ApplyRmsProp(v[0], {v[1], v[3]}, g); },
      [&] { ApplyMomentum(v[0], v[3], g, {.nesterov = true}); },
      [&] { ApplyAdam(v[0], {v[3], v[1]}, g, 1); },
      [&] { ApplyAmsgrad(v[0], {v[3], v[1]}, v[2], g, 1); },
      [&] { ApplyAdaMax(v[0], {v[3], v[1]}, g, 1); },
  };
  for (size_t i = 0; i < updates.size(); ++i) {
    SCOPED_TRACE(i);
    const auto update = [&] { updates[i](); };
    const Function traced = Trace("update", update);
    const std::vector<const void*> before = Addresses(v);
    update();
    EXPECT_EQ(Addresses(v), before);
    traced();
    EXPECT_EQ(Addresses(v), before);

    const Tensor held = v[0];
    const Tensor copy(OrThrow(held.array().Clone()));
    traced();
    EXPECT_TRUE(SameBits(held.array(), copy.array()));
    EXPECT_NE(Addresses(v)[0], before[0]);
  }
}

TEST_F(State, BorrowedMemoryIsNeitherKeptNorWritten) {
  std::vector<int32_t> memory = {1, 2};
  const Variable v(Constant({0, 0}));
  v.Assign(Tensor(OrThrow(Array::Borrow(kInt32, {2}, memory.data(), 8, {}))));
  memory[0] = 100;
  v += Constant({1, 1});
  EXPECT_IDENTICAL(v.Read(), Constant({2, 3}));
  EXPECT_THAT(memory, ::testing::ElementsAre(100, 2));
}

TEST_F(State, AFailedUpdateChangesNothing) {
  const Variable v(Constant({8, 8}));
  EXPECT_THROWS(ScatterAdd(v, {0, 2}, 1), kInvalidArgument, "index 2");
  EXPECT_THROWS(ScatterNdUpdate(v, Constant({{0}, {-1}}), Constant({1, 1})),
                kInvalidArgument, "index -1");
  EXPECT_THROWS(ScatterDiv(v, {0, 0}, Constant({2, 0})), kInvalidArgument,
                "by zero");
  EXPECT_IDENTICAL(v.Read(), Constant({8, 8}));

  const Variable w(Ones({2}));
  const Variable squares(Ones({2}));
  EXPECT_THROWS(SparseApplyAdagrad(w, squares, {0, 2}, Ones({2})),
                kInvalidArgument, "index 2 at position 1");
  EXPECT_THROWS(SparseApplyAdagrad(w, squares, {0, 0, 2}, Ones({3})),
                kInvalidArgument, "index 2 at position 2");
  EXPECT_IDENTICAL(w.Read(), Ones({2}));
  EXPECT_IDENTICAL(squares.Read(), Ones({2}));
}

TEST_F(State, ThreadsLoseNoUpdateAndSeeNoneHalfDone) {
  const Variable v(Zeros({1000}, kInt32));
  const Tensor ones = Ones({1000}, kInt32);
  const Function add = Trace("add", [&] { v += ones; });
  OnFourThreads([&](int /*thread*/) {
    for (int i = 0; i < 200; ++i) {
      add();
      ScatterAdd(v, Range(1000), 1);
      const Tensor seen = v;
      ASSERT_THAT(seen.values<int32_t>(),
                  ::testing::Each(seen.at<int32_t>({0})));
    }
  });
  EXPECT_IDENTICAL(v.Read(), 1600 * ones);
}

TEST_F(State, UpdatesThatNameVariablesInOppositeOrdersFinish) {
  const std::vector<Variable> v = {Variable(0.0), Variable(0.0)};
  OnFourThreads([&](int thread) {
    for (int i = 0; i < 500; ++i) {
      ApplyMomentum(v[thread % 2], v[1 - thread % 2], 1,
                    {.rate = 0, .momentum = 1});
    }
  });
  EXPECT_IDENTICAL(v[0].Read(), Constant(1000.0));
  EXPECT_IDENTICAL(v[1].Read(), Constant(1000.0));
}

TEST_F(State, ThreadsThatShareAGeneratorDrawDifferentNumbers) {
  const Generator generator(1);
  std::vector<std::vector<uint64_t>> drawn(4);
  OnFourThreads([&](int thread) {
    for (int i = 0; i < 200; ++i) {
      drawn[thread].push_back(generator.Bits({}).item<uint64_t>());
    }
  });
  std::set<uint64_t> all;
  for (const auto& part : drawn) all.insert(part.begin(), part.end());
  EXPECT_EQ(all.size(), 800);
}

TEST(Generator, GivesOneStreamEagerAndTracedAndIsNewOnEachCall) {
  const auto model = [](T x) {
    return x + RandomUniform(ShapeOf(x)) + RandomNormal({}) +
           TruncatedNormal({1}) + Cast(RandomUniformInt({}, 0, 9), kFloat);
  };
  const auto stream = [&](uint64_t seed, bool is_traced) {
    const Runtime runtime({.seed = seed});
    const Function traced = Trace("draw", model, {{kFloat, {kAny}}});
    std::vector<Tensor> draws;
    for (const int size : {3, 3, 5}) {
      draws.push_back(is_traced ? traced(Zeros({size})) : model(Zeros({size})));
    }
    EXPECT_FALSE(SameBits(draws[0].array(), draws[1].array()));
    return Concat(draws);
  };
  EXPECT_IDENTICAL(stream(1, true), stream(1, false));
  EXPECT_FALSE(SameBits(stream(1, true).array(), stream(2, true).array()));
}

TEST(Generator, RepeatsFromASavedState) {
  const Runtime runtime({.seed = 5});
  const Generator generator(5);
  const Tensor saved = generator.state();
  const Tensor first = generator.Normal({4});
  EXPECT_IDENTICAL(RandomNormal({4}), first);
  generator.state().Assign(saved);
  EXPECT_IDENTICAL(generator.Normal({4}), first);
  EXPECT_THROWS(Generator(Variable("s", 1)), kInvalidArgument, "int64[3]",
                "'s'");
}

}  // namespace
}  // namespace unified
