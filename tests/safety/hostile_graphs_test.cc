// GraphDefs that no tracer would write.

#include <string>
#include <string_view>
#include <vector>

#include "core/status.h"
#include "graph/function_def.h"
#include "graph/graph_def.h"
#include "graph/graph_import.h"
#include "gtest/gtest.h"
#include "tests/support/graph_lines.h"
#include "tests/support/matchers.h"
#include "unified_api/unified_api.h"

namespace unified {
namespace {

class HostileGraph : public ::testing::Test {
 protected:
  static Function Imported(const Lines& lines,
                           const ImportOptions& options = {}) {
    return Function(OrThrow(ImportGraph(GraphOf(lines), options)));
  }

  static Tensor NewVariableOf(DType dtype) {
    return RawOp("VarHandleOp")
        .Attr("dtype", dtype)
        .Attr("shape", Shape())
        .Run();
  }

  static void Assign(const Tensor& handle, const Tensor& value) {
    RawOp("AssignVariableOp").Input(handle).Input(value).RunAll();
  }

  Runtime runtime;
};

TEST_F(HostileGraph, NothingMutableCanHoldItself) {
  const Tensor of_handles = NewVariableOf(kResource);
  EXPECT_THROWS(Assign(of_handles, of_handles), kUnimplemented, "a resource");

  // An old version of a list keeps the newer ones' items alive.
  const Tensor of_lists = NewVariableOf(kVariant);
  const TensorList empty = TensorList::Empty(kResource, {});
  Assign(of_lists, empty.handle());
  const Tensor nested = OptionalFromValue({empty.Push(of_lists).handle()});
  EXPECT_THROWS(Assign(of_lists, nested), kUnimplemented, "holds a resource");

  const Outputs array =
      RawOp("TensorArrayV3").Input(1).Attr("dtype", kVariant).RunAll();
  EXPECT_THROWS(RawOp("TensorArrayWriteV3")
                    .Input(array[0])
                    .Input(0)
                    .Input(OptionalFromValue({array[0]}))
                    .Input(array[1])
                    .Run(),
                kUnimplemented, "a TensorArray cannot hold");

  const Tensor stack =
      RawOp("StackV2").Input(-1).Attr("elem_type", kVariant).Run();
  EXPECT_THROWS(
      RawOp("StackPushV2").Input(stack).Input(OptionalFromValue({stack})).Run(),
      kUnimplemented, "a stack cannot hold");
}

TEST_F(HostileGraph, AnObjectWhereAValueDecidesThePlanIsRefused) {
  // The back edge is not checked, so the second turn gets a variant.
  Lines lines = CountingLoop() + Lines{{"none", "OptionalNone", {"^i/body"}},
                                       {"y", "Range", {"zero", "v/exit", "n"}}};
  AddLoopVariable(lines, "v", "zero", "none");
  EXPECT_FALSE(Try([&] { Imported(lines)(1); }).ok());

  // The output of an unknown op takes any dtype when it is fed.
  const Function fed = Imported({{"a", "Novel"},
                                 ConstLine("x", Constant(1.0)),
                                 {"y", "Fill", {"a", "x"}}},
                                {.inputs = {"a"}});
  EXPECT_THROWS(fed(OptionalNone()), kInvalidArgument, "int32");
}

TEST_F(HostileGraph, AnArgumentHasOneLength) {
  EXPECT_THROWS(Function::FromFunctionDef(R"(
      signature { name: 'f' attr { name: 'N' type: 'int' }
                  attr { name: 'T' type: 'list(type)' }
                  input_arg { name: 'a' number_attr: 'N' type_list_attr: 'T' } })"),
                kInvalidArgument, "'a'", "both");
}

TEST_F(HostileGraph, AFunctionDeclaresOnlySoManyAttributes) {
  const auto with = [](int num_attrs, int num_allowed) {
    std::string text = "signature { name: 'f'";
    for (int i = 0; i < num_attrs; ++i) {
      text += Cat(" attr { name: 'a", i, "' type: 'string'",
                  " allowed_values { list {");
      for (int j = 0; j < num_allowed; ++j) text += Cat(" s: '", j, "'");
      text += " } } }";
    }
    return ParseFunctionDef(text + " }").status();
  };
  EXPECT_OK(with(256, 1));
  EXPECT_OK(with(1, 256));
  EXPECT_FAILS(with(257, 1), kResourceExhausted, "257 attributes", "256");
  EXPECT_FAILS(with(1, 257), kResourceExhausted, "'a0'", "257 allowed values");
}

TEST_F(HostileGraph, ASwitchHasNoMoreWaysThanItsGraphCanUse) {
  const auto negate_on_way_1 = [](int ways) {
    return Imported({InputLine("i"),
                     {"s", "_SwitchN", {"i", "i"}, {{"num_outs", ways}}},
                     {"y", "Neg", {"s:1"}}})(1)[0];
  };
  EXPECT_IDENTICAL(negate_on_way_1(100), Constant(-1));
  EXPECT_THROWS(negate_on_way_1(250'000), kResourceExhausted, "250000",
                "too many branches");
}

TEST_F(HostileGraph, ACommentDoesNotHideLinesThatEndInCr) {
  EXPECT_FAILS(ParseGraphDef("node { name: 'a' op: 'NoOp' }\r# Next\r"
                             "node { name: 'b' op: 'NoOp' }\r"),
               kInvalidArgument, "CR alone");
}

TEST_F(HostileGraph, TwoShapesMayBeTooLargeTogether) {
  constexpr int64_t kHuge = int64_t{1} << 50;
  const GraphFile file =
      GraphOf({{"x",
                "Placeholder",
                {},
                {{"dtype", kFloat}, {"shape", Shape{kAny, kHuge}}}},
               {"y", "EnsureShape", {"x"}, {{"shape", Shape{kHuge, kAny}}}}});
  EXPECT_FAILS(file.graph.Find("y")->extras().opaque_reason, kInvalidArgument,
               "too many elements");
}

TEST_F(HostileGraph, AFunctionAsAnOpRunsWithoutOptimising) {
  const Runtime plain({.optimize = false});
  const Function function = Function::FromGraphDef(R"(
      node { name: 'x' op: 'Placeholder'
             attr { key: 'dtype' value { type: DT_INT32 } } }
      node { name: 'y' op: 'Twice' input: 'x' }
      library { function {
        signature { name: 'Twice' input_arg { name: 'a' type: DT_INT32 }
                    output_arg { name: 'b' type: DT_INT32 } }
        node_def { name: 'n' op: 'AddV2' input: ['a', 'a'] }
        ret { key: 'b' value: 'n:z:0' } } })");
  EXPECT_IDENTICAL(function(4)[0], Constant(8));
}

TEST_F(HostileGraph, NoNodeIsNamedLikeAnOutput) {
  EXPECT_THROWS(Function::FromGraphDef("node { name: 'a:1' op: 'NoOp' }"),
                kInvalidArgument, "'a:1' is not a valid name");

  // Inlining names a node after each result of a call with effects.
  const Function inner = Imported({InputLine("x"),
                                   ConstLine("yes", Constant(true)),
                                   {"check", "Assert", {"yes", "x"}},
                                   {"y", "IdentityN", {"x", "x", "^check"}}});
  const Function outer = Trace(
      "outer", [&](const Tensor& x) { return -inner(x)["y:1"]; }, {{kInt32}});
  EXPECT_IDENTICAL(
      Function::FromGraphDef(outer.ToGraphDef({.inline_calls = true}))(2)[0],
      Constant(-2));
  EXPECT_IDENTICAL(Function::FromFunctionDef(outer.ToFunctionDef())(2)[0],
                   Constant(-2));
}

TEST_F(HostileGraph, ACustomGradientMustBeLikeItsInput) {
  const auto gradient_with = [](const Tensor& given) {
    const Function backward =
        Trace("backward", [&](const Tensor&) { return given; }, {{kFloat}});
    const Function function = Imported({InputLine("x", kFloat),
                                        {"y",
                                         "IdentityN",
                                         {"x", "x"},
                                         {{"_custom_gradient", backward.get()},
                                          {"_custom_gradient_results", 1}}}});
    return Grad([&](const Tensor& x) { return function(x)[0]; })(Constant(1.0));
  };
  EXPECT_IDENTICAL(gradient_with(Constant(5.0)), Constant(5.0));
  EXPECT_THROWS(gradient_with(Constant(5)), kInvalidArgument, "gives int32[]");
  EXPECT_THROWS(gradient_with(Constant({5.0})), kInvalidArgument,
                "gives float32[1]");
}

}  // namespace
}  // namespace unified
