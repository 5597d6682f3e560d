// The upper level: Trace and Function.

#include "unified_api/trace.h"

#include <array>
#include <optional>
#include <stdexcept>
#include <string_view>
#include <tuple>
#include <vector>

#include "core/status.h"
#include "tests/support/matchers.h"
#include "unified_api/ops.h"
#include "unified_api/runtime.h"

namespace unified {
namespace {

using ::testing::ElementsAre;

std::vector<std::string_view> NodeNames(const Function& function) {
  std::vector<std::string_view> names;
  for (const NodeView& node : function.nodes()) names.push_back(node.name());
  return names;
}

class Tracing : public ::testing::Test {
 protected:
  Runtime runtime_;
};

TEST_F(Tracing, PrintsAndShowsItsNodes) {
  const Tensor weights = Ones({3, 4});
  const Function f =
      Trace("layer",
            [&](const Tensor& x) {
              return Relu(MatMul(x, weights, {.transpose_b = true}) + 0.5);
            },
            {{kFloat, {kAny, 4}, "x"}}, {.output_names = {"y"}});
  EXPECT_EQ(Cat(f),
            "function layer(x: float32[?,4]) -> (y: float32[?,3]) {\n"
            "  Const: float32[3,4] = Const(value=float32[3,4])\n"
            "  MatMul: float32[?,3] = MatMul(x, Const, transpose_b=true)\n"
            "  Const_1: float32[] = Const(value=0.5)\n"
            "  AddV2: float32[?,3] = AddV2(MatMul, Const_1)\n"
            "  Relu: float32[?,3] = Relu(AddV2)\n"
            "  return Relu\n}");
  const NodeView product = f.nodes()[2];
  EXPECT_EQ(product.op(), "MatMul");
  EXPECT_THAT(product.inputs(),
              ElementsAre(NodeView::Input{"x"}, NodeView::Input{"Const"}));
  EXPECT_THAT(product.outputs(), ElementsAre(Spec{kFloat, {kAny, 3}}));
  EXPECT_THAT(product.location().file, ::testing::EndsWith("trace_test.cc"));
}

TEST_F(Tracing, NamesAreScopedAndUnique) {
  const auto body = [](Tensor x) {
    x = Identity(-x, "Neg_1");
    {
      const NameScope outer("a");
      const NameScope inner("b");
      x = -(-x);
    }
    EXPECT_THROWS(NameScope("no spaces"), kInvalidArgument, "'no spaces'");
    return -x;
  };
  EXPECT_THAT(
      NodeNames(Trace("f", body, {{kFloat}})),
      ElementsAre("input", "Neg", "Neg_1", "a/b/Neg", "a/b/Neg_1", "Neg_2"));
}

TEST_F(Tracing, TakesAndReturnsSeveralTensors) {
  const Function f = Trace("f",
                           [](const Tensor& a, const Tensor& b) {
                             return std::tuple(a - b, std::array{a, b});
                           },
                           {{kDouble, {}, "a"}, {kDouble, {}, "b"}});
  const Outputs results = f(5, 2);
  ASSERT_EQ(results.size(), 3);
  EXPECT_IDENTICAL(results[0], Constant(3, kDouble));
  EXPECT_IDENTICAL(results["output_2"], Constant(2, kDouble));
  EXPECT_THROWS(results[3], kInvalidArgument, "3 outputs");
  EXPECT_THROWS(results["sum"], kNotFound, "output_0, output_1");
  EXPECT_THROWS(Relu(results), kInvalidArgument, "3 outputs");

  EXPECT_IDENTICAL(f.CallByName({{"b", results[1]}, {"a", results[2]}})[0],
                   Constant(-3, kDouble));
  EXPECT_IDENTICAL(f({{"b", results[1]}, {"a", results[2]}})[0],
                   Constant(-3, kDouble));
  EXPECT_THROWS(f.CallByName({{"c", results[0]}}), kInvalidArgument, "'c'",
                "a: float64[]");
  EXPECT_THROWS(f.CallByName({{"a", results[0]}}), kInvalidArgument,
                "no value for 'b'");

  const Function sum =
      Trace("sum", [](const std::vector<Tensor>& all) { return AddN(all); },
            {{kInt32}, {kInt32}, {kInt32}});
  EXPECT_IDENTICAL(sum(1, 2, 3), Constant(6));
  EXPECT_THROWS(Trace("f", [](const Tensor& x) { return x; }), kInvalidArgument,
                "1 tensor", "0 inputs");
}

TEST_F(Tracing, CapturesEagerTensorsOnceAndByValue) {
  std::array<float, 1> memory = {2};
  const Tensor lent(
      *Array::Borrow(kFloat, {}, memory.data(), sizeof memory, nullptr));
  const Tensor owned = Constant(3.0);
  const Function f = Trace("f", [&] {
    const Tensor product = owned * owned * lent * lent;
    memory[0] = 10;
    return product * lent;
  });
  memory[0] = 100;
  EXPECT_THAT(NodeNames(f), ElementsAre("Const", "Mul", "Const_1", "Mul_1",
                                        "Mul_2", "Const_2", "Mul_3"));
  EXPECT_IDENTICAL(f(), Constant(360.0));
  EXPECT_THROWS(
      Trace("g", [] { return Tensor(MakeRef<EagerTensor>(Array())); }),
      kInvalidArgument, "no value");
}

TEST_F(Tracing, CapturesTensorsOfEnclosingTraces) {
  std::optional<Function> escaped;
  const auto outer = [&](const Tensor& x) {
    const auto middle = [&](const Tensor& y) {
      escaped = Trace("inner", [&] { return x * x - y; });
      return (*escaped)();
    };
    return Trace("middle", middle, {{kInt32}})(x + 1);
  };
  EXPECT_IDENTICAL(Trace("outer", outer, {{kInt32}})(5), Constant(19));

  EXPECT_TRUE(escaped->inputs().empty());
  EXPECT_EQ(escaped->get()->captures().size(), 2);
  EXPECT_THROWS((*escaped)(), kInvalidArgument,
                "'inner' uses tensors of an enclosing trace");
  EXPECT_THROWS(Trace("later", *escaped), kFailedPrecondition,
                "a capture of 'inner'", "finished");
}

TEST_F(Tracing, ALeakedTensorNamesTheLineThatMadeIt) {
  Tensor leaked;
  const std::string next_line = Cat("trace_test.cc:", __LINE__ + 1);
  const auto leak = [&](const Tensor& x) { leaked = -x; };
  Trace("leaky", leak, {{kFloat}});
  EXPECT_THROWS(Trace("next", [&] { return leaked + 1; }), kFailedPrecondition,
                next_line, "'leaky'");
}

TEST_F(Tracing, FunctionsWithOneNameDoNotCollide) {
  const Function add =
      Trace("step", [](const Tensor& x) { return x + 1; }, {{kInt32}});
  const Function mul =
      Trace("step", [](const Tensor& x) { return x * 10; }, {{kInt32}});
  const Function both = Trace(
      "step",
      [&](const Tensor& x) { return std::pair(add(mul(x)), mul(add(x))); },
      {{kInt32}});
  for (const Function& f : {both, Function::FromGraphDef(both.ToGraphDef())}) {
    EXPECT_IDENTICAL(Stack(std::vector<Tensor>(f(2))), Constant({21, 30}));
  }
}

TEST_F(Tracing, ANestedCallStillChecksShapes) {
  const Function pair =
      Trace("pair", [](const Tensor& x) { return -x; }, {{kInt32, {2}}});
  const Function any =
      Trace("any", [&](const Tensor& x) { return pair(x); }, {{kInt32}});
  EXPECT_IDENTICAL(any(Constant({1, 2})), Constant({-1, -2}));
  EXPECT_THROWS(any(Constant({1, 2, 3})), kInvalidArgument,
                "[3] does not fit [2]", "'pair/input'");
}

TEST_F(Tracing, ANestedCallChecksEvenWhatItDoesNotRead) {
  const Function ignore = Trace(
      "ignore", [](const Tensor&) { return Constant(1); }, {{kInt32, {2}}});
  const Function any = Trace("any", ignore, {{kInt32}});
  EXPECT_IDENTICAL(any(Constant({1, 2})), Constant(1));
  EXPECT_THROWS(any(Constant({1, 2, 3})), kInvalidArgument, "does not fit [2]");
}

TEST_F(Tracing, ACallableMayHaveDefaultArguments) {
  const auto scale = [](const Tensor& x, const Tensor& by = Constant(2)) {
    return x * by;
  };
  EXPECT_IDENTICAL(Trace("one", scale, {{kInt32}})(5), Constant(10));
  EXPECT_IDENTICAL(Trace("two", scale, {{kInt32}, {kInt32}})(5, 3),
                   Constant(15));
}

TEST_F(Tracing, AFailedTraceLeavesNothingBehind) {
  EXPECT_THROW(Trace("f", [] { throw std::logic_error("mine"); }),
               std::logic_error);
  EXPECT_EQ(&CurrentContext(), &runtime_.context());
  EXPECT_IDENTICAL(Trace("f", [] { return Constant(1); })(), Constant(1));
}

TEST_F(Tracing, EffectsAreChainedInProgramOrder) {
  const Function second = Trace(
      "second", [](const Tensor& x) { Assert(x > 2, "second"); }, {{kInt32}});
  const auto body = [&](const Tensor& x) {
    Assert(x > 1, "first");
    second(x);
    Assert(x > 3, "third");
  };
  const Function f = Trace("f", body, {{kInt32}});
  EXPECT_THAT(f.nodes().back().control_inputs(), ElementsAre("second"));
  for (const Function& g :
       {f, Function::FromGraphDef(f.ToGraphDef({.inline_calls = true}))}) {
    EXPECT_THROWS(g(1), kInvalidArgument, "first");
    EXPECT_THROWS(g(2), kInvalidArgument, "second");
    EXPECT_THROWS(g(3), kInvalidArgument, "third");
    EXPECT_EQ(g(4).size(), 0);
  }
}

}  // namespace
}  // namespace unified
