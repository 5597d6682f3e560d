// What becomes of TensorFlow 1's graphs, and of the oddities of real files.

#include <cstdint>
#include <functional>
#include <random>
#include <string>
#include <string_view>
#include <vector>

#include "graph/graph_import.h"
#include "graph/to_function.h"
#include "runtime/session.h"
#include "tests/support/graph_lines.h"
#include "tests/support/matchers.h"
#include "unified_api/unified_api.h"

namespace unified {
namespace {

using ::testing::Contains;
using ::testing::ElementsAre;
using ::testing::Not;
using Names = std::vector<std::string>;
using Ints = std::vector<int32_t>;

std::vector<std::string> OpsOf(const GraphFunction& function) {
  std::vector<std::string> ops;
  for (const auto& node : function.graph().nodes()) ops.push_back(node->op());
  return ops;
}

class OldGraphTest : public ::testing::Test {
 protected:
  void Add(const Lines& lines) { OrThrow(graph.Import(GraphOf(lines), {})); }
  void AddText(std::string_view text) {
    OrThrow(graph.Import(OrThrow(ParseGraphDef(text)), {}));
  }

  Port Find(const std::string& name) const {
    const bool is_second = name.ends_with(":1");
    return {graph.graph().Find(name.substr(0, name.find(':'))),
            is_second ? 1 : 0};
  }

  // The elements of all the fetches.
  Ints Run(const Names& fetches,
           const std::vector<std::pair<std::string, Tensor>>& feeds = {}) {
    std::vector<Port> fed;
    std::vector<Port> fetched;
    std::vector<Array> values;
    for (const auto& [name, value] : feeds) {
      fed.push_back(Find(name));
      values.push_back(value.array());
    }
    for (const std::string& name : fetches) fetched.push_back(Find(name));
    Ints all;
    for (const Array& result : OrThrow(session.Run({fed, fetched}, values))) {
      for (const int32_t element : result.values<int32_t>())
        all.push_back(element);
    }
    return all;
  }

  Runtime runtime;
  EditableGraph graph;
  Session session{graph, OrThrow(EagerContext::Create({.threads = 1}))};
};

Lines Branch(const std::string& op) {
  return {InputLine("x"),
          InputLine("p", kBool),
          {"s", "Switch", {"x", "p"}},
          {"then", op, {"s:1"}},
          {"else", "Square", {"s"}},
          {"m", "Merge", {"else", "then"}, {{"T", kInt32}}}};
}

TEST_F(OldGraphTest, ACondBecomesOneIfAndALoopOneWhile) {
  EXPECT_THAT(
      OpsOf(*OrThrow(
          ImportGraph(GraphOf(Branch("Neg")), {.outputs = {"m", "m:1"}}))),
      ElementsAre("Placeholder", "Placeholder", "EnsureShape", "StatelessIf"));
  const GraphFunctionPtr loop = OrThrow(ImportGraph(GraphOf(CountingLoop())));
  EXPECT_THAT(OpsOf(*loop),
              ElementsAre("Placeholder", "Const", "StatelessWhile"));
  EXPECT_EQ(loop->outputs()[0].name, "i/exit");
}

TEST_F(OldGraphTest, AConstantPredicateLeavesOneBranch) {
  Lines lines = Branch("Novel");
  lines[1] = ConstLine("p", Constant(false));
  EXPECT_THAT(OpsOf(*OrThrow(ImportGraph(GraphOf(lines), {.outputs = {"m"}}))),
              ElementsAre("Placeholder", "Square"));
  Add(lines);
  EXPECT_THROWS(Run({"s:1"}), kInvalidArgument, "'s:1'",
                "does not have a value");
}

TEST_F(OldGraphTest, APredicateMustBeAScalar) {
  Add(Branch("Neg"));
  EXPECT_THROWS(Run({"m"}, {{"x", Constant(1)}, {"p", Constant({true, true})}}),
                kInvalidArgument, "[2]");
}

TEST_F(OldGraphTest, AMissingOpInABranchFailsOnlyIfThatIsTaken) {
  Add(Branch("Novel") +
      Lines{{"y", "Other", {"m"}}, {"z", "Neg", {"y"}, {{"T", kInt32}}}});
  EXPECT_EQ(Run({"m"}, {{"x", Constant(3)}, {"p", Constant(false)}}), Ints{9});
  EXPECT_THROWS(Run({"m"}, {{"x", Constant(3)}, {"p", Constant(true)}}),
                kNotFound, "Novel");
  EXPECT_THROWS(Run({"z"}, {{"x", Constant(3)}, {"p", Constant(false)}}),
                kNotFound, "'Novel', 'Other'");
}

TEST_F(OldGraphTest, FeedsReplaceAnyNode) {
  Add(CountingLoop() + Lines{VariableLine("v"),
                             {"y", "AddV2", {"i/exit", "v"}},
                             {"set", "Assign", {"v", "n"}}});
  EXPECT_EQ(Run({"y"}, {{"i/exit", Constant(4)}, {"v", Constant(1)}}), Ints{5});
  EXPECT_EQ(
      Run({"i/exit"},
          {{"n", Constant(10)}, {"zero", Constant(1)}, {"one", Constant(4)}}),
      Ints{13});
  EXPECT_THROWS(Run({"set"}, {{"n", Constant(1)}, {"v", Constant(1)}}),
                kInvalidArgument, "must be a reference");
  EXPECT_THROWS(Run({"i/add"}, {{"n", Constant(1)}}), kInvalidArgument,
                "inside the loop 'loop'");
}

TEST_F(OldGraphTest, ALoopsMergeTellsTheFirstTurn) {
  Lines lines = CountingLoop() + Lines{{"sum", "AddV2", {"s/body", "i:1"}}};
  AddLoopVariable(lines, "s", "zero", "sum");
  Add(lines);
  EXPECT_EQ(Run({"s/exit"}, {{"n", Constant(5)}}), Ints{4});
}

TEST_F(OldGraphTest, WhatTheConditionComputesIsComputedOnce) {
  Lines lines = CountingLoop() +
                Lines{VariableLine("v"),
                      {"init", "Assign", {"v", "zero"}},
                      EnterLine("v/enter", "init", true, "RefEnter"),
                      {"tick", "CountUpTo", {"v/enter"}, {{"limit", 99}}},
                      {"sum", "AddV2", {"s/body", "tick"}}};
  AddLoopVariable(lines, "s", "zero", "sum");
  Add(lines);
  EXPECT_EQ(Run({"s/exit", "v"}, {{"n", Constant(4)}}),
            (Ints{0 + 1 + 2 + 3, 5}));
}

TEST_F(OldGraphTest, AFrameWithoutABackEdgeRunsOnce) {
  Add({InputLine("x"),
       EnterLine("enter", "x", false),
       {"neg", "Neg", {"enter"}},
       {"exit", "Exit", {"neg"}}});
  EXPECT_EQ(Run({"exit"}, {{"x", Constant(4)}}), Ints{-4});
}

TEST_F(OldGraphTest, MiswiredGraphsAreRewrittenOrRefused) {
  Lines lines = CountingLoop() + Lines{VariableLine("v"),
                                       {"init", "Assign", {"v", "zero"}},
                                       {"s", "Switch", {"sum/body", "odd"}},
                                       {"odd", "Less", {"one", "i/body"}},
                                       {"add", "AssignAdd", {"r/body", "s:1"}},
                                       {"m", "Merge", {"s", "add"}},
                                       {"y", "AddV2", {"sum/exit", "r/exit"}}};
  AddLoopVariable(lines, "sum", "zero", "m");
  AddLoopVariable(lines, "r", "init", "r/body", "Ref");
  std::mt19937 random(1);
  int imported = 0;
  for (int i = 0; i < 1000; ++i) {
    Lines changed = lines;
    for (int change = 0; change < 1 + i % 3; ++change) {
      Names& inputs = changed[random() % lines.size()].inputs;
      const std::string& source = lines[random() % lines.size()].name;
      if (inputs.empty() || random() % 4 == 0) {
        inputs.push_back("^" + source);
      } else {
        inputs[random() % inputs.size()] =
            source + (random() % 4 == 0 ? ":1" : "");
      }
    }
    // They are not run, since a changed loop may never end.
    const absl::Status status = Try([&] {
      Function(OrThrow(ImportGraph(GraphOf(changed), {.outputs = {"y"}})))
          .ToGraphDef();
    });
    EXPECT_NE(status.code(), absl::StatusCode::kInternal) << status;
    imported += status.ok() ? 1 : 0;
  }
  EXPECT_GT(imported, 50);
}

TEST_F(OldGraphTest, BrokenLoopsAreRefused) {
  const auto import = [](const Lines& more) {
    return ImportGraph(GraphOf(CountingLoop() + more), {.outputs = {"y"}});
  };
  EXPECT_FAILS(import({{"y", "Exit", {"i/add"}}}), kUnimplemented,
               "false output");
  EXPECT_FAILS(import({{"y", "AddV2", {"i/enter", "i"}}}), kUnimplemented,
               "only some turns");
  EXPECT_FAILS(import({{"y", "Merge", {"n", "i/next"}}}), kInvalidArgument,
               "one Enter");
  Lines again;
  AddLoopVariable(again, "j", "i/exit", "j/body");
  EXPECT_FAILS(import(again + Lines{{"y", "Neg", {"j/exit"}}}),
               kInvalidArgument, "own end");
}

TEST_F(OldGraphTest, BranchesNestDeeperThanCallsCan) {
  constexpr int kDepth = 300;
  Lines lines = {InputLine("x0"), ConstLine("one", Constant(1))};
  for (int i = 0; i < kDepth; ++i) {
    const std::string x = Cat("x", i);
    lines.insert(lines.end(),
                 {{x + "/p", "Greater", {x, "one"}},
                  {x + "/s", "Switch", {x, x + "/p"}},
                  {Cat("x", i + 1), "Sub", {x + "/s:1", "one"}},
                  {Cat("m", i), "Merge", {x + "/s", Cat("m", i + 1)}}});
  }
  Add(lines + Lines{{Cat("m", kDepth), "Neg", {Cat("x", kDepth)}}});
  EXPECT_EQ(Run({"m0"}, {{"x0", Constant(200)}}), Ints{1});
  EXPECT_EQ(Run({"m0"}, {{"x0", Constant(kDepth + 7)}}), Ints{-7});
}

TEST_F(OldGraphTest, ALongChainOfBranchesNeedsNoDeepStack) {
  constexpr int kLength = 4001;
  Lines lines = {InputLine("x0"), InputLine("p", kBool)};
  for (int i = 0; i < kLength; ++i) {
    const std::string x = Cat("x", i);
    lines.insert(lines.end(),
                 {{x + "/s", "Switch", {x, "p"}},
                  {x + "/neg", "Neg", {x + "/s:1"}},
                  {Cat("x", i + 1), "Merge", {x + "/s", x + "/neg"}}});
  }
  Add(lines);
  EXPECT_EQ(
      Run({Cat("x", kLength)}, {{"x0", Constant(2)}, {"p", Constant(true)}}),
      Ints{-2});
}

TEST_F(OldGraphTest, OnlyWhatFollowsAnUpdateSeesIt) {
  Add({InputLine("x"),
       VariableLine("v"),
       {"read", "Identity", {"v"}},
       {"set", "Assign", {"v", "x"}},
       {"after", "Neg", {"read", "^set"}},
       {"apart", "Neg", {"read"}}});
  EXPECT_THROWS(Run({"apart"}), kFailedPrecondition, "'v'", "uninitialized");
  EXPECT_EQ(Run({"after"}, {{"x", Constant(1)}}), Ints{-1});
  EXPECT_EQ(Run({"after", "apart", "v"}, {{"x", Constant(2)}}),
            (Ints{-2, -1, 2}));
}

TEST_F(OldGraphTest, AFrozenVariableMayStillGoThroughARefSwitch) {
  Lines lines = Branch("Neg");
  lines[0] = ConstLine("x", Constant(3));
  lines[2].op = "RefSwitch";
  Add(lines);
  EXPECT_EQ(Run({"m"}, {{"p", Constant(true)}}), Ints{-3});
}

TEST_F(OldGraphTest, BuildingChecksReferences) {
  Add({InputLine("x"), VariableLine("v")});
  EXPECT_EQ(
      DTypeName(OrThrow(graph.Add({"a", "Assign", {Find("v"), Find("x")}}))
                    ->outputs()[0]
                    .dtype),
      "int32_ref");
  EXPECT_FAILS(graph.Add({"b", "Assign", {Find("x"), Find("x")}}),
               kInvalidArgument, "reference");
}

TEST_F(OldGraphTest, AFunctionKeepsItsFramesAndRunsThem) {
  Add(CountingLoop());
  const auto function = std::make_shared<const GraphFunction>(OrThrow(
      SelectFunction(graph.graph(), {.name = "Count",
                                     .inputs = {Find("n")},
                                     .results = {{"y", Find("i/exit")}}})));
  EXPECT_THAT(OpsOf(*function), Contains("Merge"));
  EXPECT_IDENTICAL(Function(function).Call({Constant(3)}, {})[0], Constant(3));
}

TEST_F(OldGraphTest, ALoopOverATensorArrayCanBeDifferentiatedAndExported) {
  const AttrMap floats = {{"dtype", kFloat}};
  Lines lines =
      CountingLoop() +
      Lines{InputLine("x", kFloat),
            {"a", "TensorArrayV3", {"n"}, floats},
            EnterLine("a/enter", "a", true),
            {"square", "Square", {"y/body"}},
            {"write",
             "TensorArrayWriteV3",
             {"a/enter", "i/body", "square", "flow/body"}},
            {"all", "TensorArrayConcatV3", {"a", "flow/exit"}, floats}};
  AddLoopVariable(lines, "y", "x", "square");
  AddLoopVariable(lines, "flow", "a:1", "write");
  const GraphFunctionPtr imported =
      OrThrow(ImportGraph(GraphOf(lines), {.outputs = {"all"}}));
  EXPECT_THAT(OpsOf(*imported), Not(Contains("TensorArrayV3")));
  const Function powers =
      Function::FromGraphDef(Function(imported).ToGraphDef());
  const auto sum = [&](const Tensor& x) {
    return Sum(powers.Call({Constant(2), x}, {})[0]);
  };
  EXPECT_IDENTICAL(Grad(sum)(Constant({3.0f})),
                   Constant({2 * 3.0f + 4 * 27.0f}));
}

TEST(EmptyTensorArray, StillChecksTheDTypeAndTheShapeOfItems) {
  const Runtime runtime;
  const Outputs array = RawOp("TensorArrayV3")
                            .Input(Constant(0))
                            .Attr("dtype", kInt32)
                            .Attr("element_shape", Shape({2, 3}))
                            .RunAll();
  const Tensor& handle = array[0];
  const Tensor& flow = array[1];
  const Tensor no_indices = Zeros({0}, kInt32);
  using Use = std::function<Outputs(DType, int64_t width)>;
  const std::vector<Use> uses = {
      [&](DType dtype, int64_t width) {
        return RawOp("TensorArrayGatherV3")
            .Inputs(handle, no_indices, flow)
            .Attr("dtype", dtype)
            .Attr("element_shape", Shape({2, width}))
            .RunAll();
      },
      [&](DType dtype, int64_t width) {
        return RawOp("TensorArrayScatterV3")
            .Inputs(handle, no_indices, Zeros({0, 2, width}, dtype), flow)
            .RunAll();
      },
      [&](DType dtype, int64_t width) {
        return RawOp("TensorArrayConcatV3")
            .Inputs(handle, flow)
            .Attr("dtype", dtype)
            .Attr("element_shape_except0", Shape({width}))
            .RunAll();
      },
      [&](DType dtype, int64_t width) {
        return RawOp("TensorArraySplitV3")
            .Inputs(handle, Zeros({0, width}, dtype), Zeros({0}, kInt64), flow)
            .RunAll();
      }};
  for (const Use& use : uses) {
    EXPECT_NO_THROW(use(kInt32, 3));
    EXPECT_THROWS(use(kInt8, 3), kInvalidArgument,
                  "holds int32[2,3], not int8");
    EXPECT_THROWS(use(kInt32, 4), kInvalidArgument, "[2,3]", ",4]");
  }
}

TEST_F(OldGraphTest, OldOpsAreWrittenBackAsTheyAre) {
  const std::string bytes = OrThrow(SerializeGraphDef(
      GraphOf(CountingLoop() +
              Lines{VariableLine("v"), {"set", "Assign", {"v", "i/exit"}}})));
  AddText(bytes);
  EXPECT_EQ(Run({"set"}, {{"n", Constant(2)}}), Ints{2});
  EXPECT_EQ(OrThrow(SerializeGraphDef(graph.file())), bytes);
}

TEST_F(OldGraphTest, TheOdditiesOfRealFilesDoNotMatter) {
  AddText(
      "\xEF\xBB\xBF# Written by hand.\r\n"
      "node { name: 'y' op: 'Twice' input: 'sum' device: '/device:GPU:3' }\r\n"
      "node { name: 'sum' op: 'Add' input: ['x', 'c'] novel { a: [1, 2] }\r\n"
      "       device: '/job:worker/replica:0/task:7/gpu:0'  # Far away.\r\n"
      "       attr { key: 'novel' value { future: 'x' } } }\r\n"
      R"(node { name: 'c' op: 'Const' input: '^x'
                attr { key: 'dtype' value { type: DT_INT32 } }
                attr { key: 'value' value { tensor { dtype: DT_INT32 int_val: [1, 2]
                       tensor_shape { dim { size: 3 } } } } } }
         node { name: 'x' op: 'Placeholder'
                attr { key: 'dtype' value { type: DT_INT32 } }
                attr { key: 'shape' value { shape {} } } }
         node { name: 'unneeded' op: 'PyFunc' input: 'x' }
         library { function {
           signature { name: 'Twice' input_arg { name: 'a' type: DT_INT32 }
                       output_arg { name: 'b' type: DT_INT32 } }
           node_def { name: 'n' op: 'AddV2' input: ['a', 'a'] device: '/gpu:0' }
           node_def { name: 'unneeded' op: 'Novel' input: 'a' }
           ret { key: 'b' value: 'n:z:0' } } })");
  EXPECT_FALSE(Find("x").info().shape.has_rank());
  EXPECT_EQ(Run({"y"}, {{"x", Constant({10, 20, 30})}}), (Ints{22, 44, 64}));
}

TEST_F(OldGraphTest, AFunctionMayNameAVariableOfTheGraph) {
  constexpr std::string_view kHandle = R"(name: 'v' op: 'VarHandleOp'
      attr { key: 'dtype' value { type: DT_INT32 } } attr { key: 'shape' value { shape {} } }
      attr { key: 'shared_name' value { s: 'v' } })";
  const Function function = Function::FromGraphDef(Cat("node {", kHandle, R"(}
      node { name: 'x' op: 'Placeholder' attr { key: 'dtype' value { type: DT_INT32 } } }
      node { name: 'set' op: 'AssignVariableOp' input: ['v', 'x'] }
      node { name: 'y' op: 'Get' input: '^set' }
      library { function {
        signature { name: 'Get' output_arg { name: 'b' type: DT_INT32 } }
        node_def {)",
                                                       kHandle, R"(}
        node_def { name: 'read' op: 'ReadVariableOp' input: 'v:resource:0'
                   attr { key: 'dtype' value { type: DT_INT32 } } }
        ret { key: 'b' value: 'read:value:0' } } })"));
  EXPECT_IDENTICAL(function.Call({Constant(4)}, {})[0], Constant(4));
}

}  // namespace
}  // namespace unified
