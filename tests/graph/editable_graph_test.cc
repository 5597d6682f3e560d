#include "graph/editable_graph.h"

#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "graph/to_function.h"
#include "tests/support/matchers.h"

namespace unified {
namespace {

using ::testing::ElementsAre;
using ::testing::IsEmpty;

class EditableGraphTest : public ::testing::Test {
 protected:
  Port Op(std::string op, std::string name, Ports inputs, AttrMap attrs = {}) {
    return {OrThrow(graph.Add({.name = std::move(name),
                               .op = std::move(op),
                               .inputs = std::move(inputs),
                               .attrs = std::move(attrs)}))};
  }
  Port Input(std::string name, Shape shape, DType dtype = kFloat) {
    return Op("Placeholder", std::move(name), {},
              {{"dtype", dtype}, {"shape", std::move(shape)}});
  }
  absl::Status Import(std::string_view text, const MergeOptions& options = {}) {
    return graph.Import(OrThrow(ParseGraphDefToMerge(text, options)), options)
        .status();
  }
  Node* Find(std::string_view name) { return graph.graph().Find(name); }

  EditableGraph graph;
};

constexpr std::string_view kLoop = R"(
  node { name: 'enter' op: 'Enter' input: 'x'
         attr { key: 'frame_name' value { s: 'loop' } } }
  node { name: 'merge' op: 'Merge' input: ['enter', 'next', '^next'] }
  node { name: 'next' op: 'NextIteration' input: 'merge' })";

TEST_F(EditableGraphTest, RewiringInfersAllThatFollowsAnew) {
  const Port a = Op("Neg", "a", {Input("loose", {kAny, kAny})});
  const Port b = Op("Neg", "b", {a});
  const Port c = Op("AddV2", "c", {b, a});
  ASSERT_OK(graph.RefineShape(b, {kAny, 5}));
  const int64_t revision = graph.revision();

  ASSERT_OK(graph.Rewire({a.node, 0}, Input("tight", {2, kAny})));
  EXPECT_EQ(a.info().shape, Shape({2, kAny}));
  EXPECT_EQ(c.info().shape, Shape({2, 5}));
  EXPECT_NE(graph.revision(), revision);
}

TEST_F(EditableGraphTest, ARefusedRewiringIsUndone) {
  const Port loose = Input("loose", {kAny});
  const Port a = Op("Neg", "a", {loose});
  const Port sum = Op("AddV2", "sum", {a, Input("three", {3})});
  const int64_t revision = graph.revision();

  EXPECT_FAILS(graph.Rewire({a.node, 0}, Input("two", {2})), kInvalidArgument,
               "'sum'");
  EXPECT_FAILS(graph.Rewire({a.node, 0}, Input("ints", {3}, kInt32)),
               kInvalidArgument, "int32");
  EXPECT_FAILS(graph.Rewire({a.node, 0}, sum), kInvalidArgument, "cycle");
  EXPECT_EQ(a.node->inputs()[0], loose);
  EXPECT_EQ(a.info().shape, Shape({kAny}));
  EXPECT_EQ(graph.uses(loose).size(), 1);
  EXPECT_EQ(graph.revision(), revision);
}

TEST_F(EditableGraphTest, EachImportOfALoopHasItsOwnFrameAndBackEdge) {
  const Port x = Input("x", {});
  Node* setup = Op("NoOp", "setup", {}).node;
  for (const std::string prefix : {"a", "b/"}) {
    ASSERT_OK(Import(kLoop, {.prefix = prefix,
                             .input_map = {{{"x", 0}, x}},
                             .control_dependencies = {setup}}));
  }
  EXPECT_EQ(*Find("b/enter")->attrs().FindAs<std::string>("frame_name"),
            "b/loop");
  EXPECT_THAT(Find("b/merge")->inputs(),
              ElementsAre(Port{Find("b/enter")}, Port{Find("b/next")}));
  EXPECT_THAT(Find("b/enter")->control_inputs(), ElementsAre(setup));
  EXPECT_THAT(Find("b/merge")->control_inputs(), ElementsAre(Find("b/next")));
  EXPECT_THAT(graph.uses({Find("a/next")}),
              ElementsAre(EditableGraph::Use{Find("a/merge"), 1}));
}

TEST_F(EditableGraphTest, AFailedImportLeavesTheLibraryAlone) {
  Op("NoOp", "n", {});
  EXPECT_FAILS(Import(R"(
      node { name: 'm' op: 'NoOp' } node { name: 'n' op: 'NoOp' }
      library { function { signature { name: 'F' } }
                gradient { function_name: 'F' gradient_func: 'F' } })"),
               kInvalidArgument, "'n'");
  EXPECT_EQ(graph.graph().size(), 1);
  EXPECT_EQ(graph.functions().Find("F"), nullptr);
  EXPECT_THAT(graph.file().functions, IsEmpty());
  EXPECT_THAT(graph.file().gradients, IsEmpty());
}

TEST_F(EditableGraphTest, NotedShapesAddToInferredOnes) {
  ASSERT_OK(Import(R"(
      node { name: 'a' op: 'Novel' attr { key: '_output_shapes' value {
             list { shape { dim { size: 3 } } shape {} } } } }
      node { name: 'b' op: 'Size' input: 'a' attr { key: '_output_shapes' value {
             list { shape { dim { size: 7 } } } } }
             attr { key: 'T' value { type: DT_FLOAT } } })"));
  ASSERT_EQ(Find("a")->num_outputs(), 2);
  EXPECT_EQ(Find("a")->outputs()[0].shape, Shape({3}));
  ASSERT_NE(Find("b")->record(), nullptr);
  EXPECT_EQ(Find("b")->outputs()[0].shape, Shape());
}

TEST_F(EditableGraphTest, AMappingMustFitItsSource) {
  const Port x = Input("x", {});
  EXPECT_FAILS(Import(kLoop, {.input_map = {{{"x", kControlIndex}, x}}}),
               kInvalidArgument, "'^x'", "control");
  EXPECT_FAILS(Import(kLoop, {.input_map = {{{"x", 0}, {x.node, 1}}}}),
               kOutOfRange, "1 output");
}

TEST_F(EditableGraphTest, APlaceholderCannotDecideAnArgument) {
  EXPECT_THROWS(
      Op("Cast", "y", {Input("x", {})}, {{"DstT", AttrPlaceholder{"T"}}}),
      kInvalidArgument, "'DstT'", "needs a value");
}

using SelectFunctionTest = EditableGraphTest;

TEST_F(SelectFunctionTest, APlaceholderHasOneKind) {
  const Port x = Input("x", {});
  Op("LeakyRelu", "a", {x}, {{"alpha", AttrPlaceholder{"p"}}});
  Op("MatMul", "b", {x, x}, {{"transpose_a", AttrPlaceholder{"p"}}});
  EXPECT_FAILS(SelectFunction(graph.graph(), {.name = "F", .inputs = {x}}),
               kInvalidArgument, "'p'", "float", "bool");
}

TEST_F(SelectFunctionTest, TheBodyIsSortedAndNamedApartFromTheParameters) {
  const Port x = Input("X", {2});
  const Port late = Op("Neg", "x", {x});
  ASSERT_OK(graph.Rewire({late.node, 0}, Op("Abs", "early", {x})));

  const FunctionBody body = OrThrow(SelectFunction(
      graph.graph(), {.name = "F", .inputs = {x}, .results = {{"y", late}}}));
  std::string names;
  for (const auto& node : body.graph.nodes()) names += node->name() + " ";
  EXPECT_EQ(names, "x early x_0 ");
  EXPECT_EQ(body.results[0].port.info().shape, Shape::Unknown());
}

TEST_F(SelectFunctionTest, ControlResultsAreDistinctNodesOfTheBody) {
  const Port x = Input("x", {});
  Node* n = Op("NoOp", "n", {}).node;
  const auto select = [&](std::vector<FunctionBody::ControlResult> results) {
    return SelectFunction(
        graph.graph(),
        {.name = "F", .inputs = {x}, .control_results = std::move(results)});
  };
  EXPECT_EQ(OrThrow(select({{"", n}})).control_results[0].name, "n");
  EXPECT_FAILS(select({{"", n}, {"n", n}}), kInvalidArgument, "'n'");
  EXPECT_FAILS(select({{"", x.node}}), kInvalidArgument, "'x'",
               "not in the body");
}

}  // namespace
}  // namespace unified
