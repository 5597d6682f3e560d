// Large graphs need no deep stack, and the paths that keep their cost linear
// give the right results. benchmarks/growth_benchmark.cc shows the cost itself.

#include <cstddef>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "gmock/gmock.h"
#include "gtest/gtest.h"
#include "tests/formats/scratch.h"
#include "tests/safety/large_graphs.h"
#include "tests/safety/small_stack.h"
#include "unified_api/autodiff.h"
#include "unified_api/control_flow.h"
#include "unified_api/ops.h"
#include "unified_api/raw_op.h"
#include "unified_api/runtime.h"
#include "unified_api/trace.h"
#include "unified_api/variable.h"

namespace unified {
namespace {

class Growth : public ::testing::TestWithParam<LargeGraph> {
 protected:
  static auto Expecting(int size) {
    return [size](std::string_view stage, std::optional<double> sum) {
      if (sum) {
        EXPECT_EQ(*sum, size) << stage;
      }
    };
  }

  static void CheckLife(int size) {
    RunOnSmallStack(
        [&] { TakeThroughLife(GetParam(), size, Expecting(size)); });
  }

  static void CheckFormats(int size) {
    const Scratch scratch;
    RunOnSmallStack([&] {
      TakeThroughFormats(GetParam(), size, scratch.folder(), Expecting(size));
    });
  }
};

TEST_P(Growth, LivesOnASmallStack) { CheckLife(GetParam().quick_size); }

// Smaller, since text is slow.
TEST_P(Growth, IsWrittenAndReadOnASmallStack) {
  CheckFormats(GetParam().quick_size / 4);
}

// `scripts/test --full` runs these two.
TEST_P(Growth, DISABLED_LongLifeAtFullSize) { CheckLife(GetParam().full_size); }

TEST_P(Growth, DISABLED_LongFormatsAtFullSize) {
  CheckFormats(GetParam().full_size);
}

INSTANTIATE_TEST_SUITE_P(Graphs, Growth, ::testing::ValuesIn(LargeGraphs()),
                         [](const auto& info) {
                           return std::string(info.param.name);
                         });

class LargeFunctions : public ::testing::Test {
 protected:
  static constexpr int kTerms = 160;

  // All terms live across all later segments. Their lengths follow from the
  // values of `x`, and `each` may change them.
  template <typename Each>
  static Tensor ManySegments(const Tensor& x, const Each& each) {
    std::vector<Tensor> terms = {x};
    for (int i = 1; i < kTerms; ++i) {
      const Tensor length = Cast(Sum(terms.back()), kInt32) % 3 + 1;
      terms.push_back(each(i, Fill(Reshape(length, {1}), Sum(x) + i)));
    }
    return Concat(terms);
  }

  static Tensor Plainly(const Tensor& x) {
    return ManySegments(x, [](int, const Tensor& term) { return term; });
  }

  static size_t CountControlEdges(const Function& function) {
    size_t count = 0;
    for (const NodeView& node : function.nodes()) {
      count += node.control_inputs().size();
    }
    return count;
  }

  Runtime runtime_{{.threads = 1}};
  const std::vector<Spec> vector_ = {{kFloat, {kAny}}};
};

TEST_F(LargeFunctions, SegmentsFollowTheValuesThatWait) {
  const Function f = Trace("f", Plainly, vector_);
  for (const int size : {1, 2, 1, 3}) {
    const Tensor x = Ones({size});
    EXPECT_TRUE(SameBits(f(x)[0].array(), Plainly(x).array())) << size;
  }
}

TEST_F(LargeFunctions, ALoopsBodyMayHaveManySegments) {
  const auto loop = [](const Tensor& x) {
    const auto turn = [](const Tensor& count, const Tensor& last) {
      return std::pair(count + 1, Plainly(last[Slice(0, 2)]) / 64);
    };
    return While([](const Tensor& count, const Tensor&) { return count < 4; },
                 turn, std::pair(Constant(0), x))
        .second;
  };
  const Tensor x = Ones({2});
  EXPECT_TRUE(
      SameBits(Trace("f", loop, vector_)(x)[0].array(), loop(x).array()));
}

TEST_F(LargeFunctions, AWaitingVariableMayChangeItsShapeThroughAnotherHandle) {
  const auto body = [](const Tensor& x, const Tensor& a, const Tensor& b) {
    return ManySegments(x, [&](int i, const Tensor& term) {
      if (i % 8 != 0) return term;
      RawOp("AssignVariableOp").Input(a).Input(term).RunAll();
      return RawOp("ReadVariableOp").Input(b).Attr("dtype", kFloat).Run();
    });
  };
  const Function f =
      Trace("f", body, {vector_[0], {kResource, {}}, {kResource, {}}});
  const Tensor handle = RawOp("VarHandleOp")
                            .Attr("dtype", kFloat)
                            .Attr("shape", Shape({kAny}))
                            .Run();
  const Tensor x = Ones({1});
  EXPECT_TRUE(SameBits(f(x, handle, handle)[0].array(), Plainly(x).array()));
}

TEST_F(LargeFunctions, ALateSegmentNamesItsError) {
  const auto body = [](const Tensor& x) {
    return ManySegments(x, [](int i, const Tensor& term) {
      return i == kTerms - 2 ? Reshape(term, {7}) : term;
    });
  };
  const Function f = Trace("f", body, vector_);
  EXPECT_THAT(std::string(Try([&] { f(Ones({1})); }).message()),
              ::testing::HasSubstr("Reshape"));
}

TEST_F(LargeFunctions, NestedEffectsKeepTheirOrderWithFewEdges) {
  constexpr int kDepth = 100;
  const Variable digits("digits", Constant(0));
  int expected = 0;
  Function inner = Trace("f", [] {});
  for (int i = 0; i < kDepth; ++i) {
    inner = Trace("f", [&] {
      digits.Assign((digits * 3 + i) % 1009);
      inner();
    });
    expected = (expected * 3 + kDepth - 1 - i) % 1009;
  }
  inner();
  EXPECT_EQ(digits.Read().item<int>(), expected);
  EXPECT_LT(CountControlEdges(Function::FromGraphDef(
                inner.ToGraphDef({.inline_calls = true}))),
            30 * kDepth);
}

TEST_F(LargeFunctions, ManyResultsWaitForManyEffectsTogether) {
  constexpr int kCount = 50;
  const Variable calls("calls", Constant(0));
  const Function count = Trace("count", [&] { calls += 1; });
  const Function f = Trace("f", [&] {
    const std::vector<Tensor> results(kCount, calls.Read());
    for (int i = 0; i < kCount; ++i) count();
    return results;
  });
  const Function imported =
      Function::FromGraphDef(f.ToGraphDef({.inline_calls = true}));
  EXPECT_LT(CountControlEdges(imported), 10 * kCount);
  EXPECT_EQ(imported()[0].item<int>(), 0);
  EXPECT_EQ(imported()[kCount - 1].item<int>(), kCount);
}

TEST_F(LargeFunctions, ManySingleRowsAddUpAsTheirTermsWould) {
  Gradient sparse;
  Tensor expected = Zeros({3, 2});
  for (int i = 0; i < 40; ++i) {
    const Gradient row = Gradient::OfRows(
        Constant({i % 3}), StatelessRandomNormal({1, 2}, {i, 0}), Constant(3));
    sparse.Accumulate(row);
    expected += row.Dense();
  }
  EXPECT_TRUE(SameBits(sparse.Dense().array(), expected.array()));
}

}  // namespace
}  // namespace unified
