#include "graph/graph_def.h"

#include <string>
#include <string_view>

#include "core/status.h"
#include "tests/graph/message_text.h"
#include "tests/support/matchers.h"

namespace unified {
namespace {

using ::testing::ElementsAre;

constexpr std::string_view kX = R"(
  node { name: 'x' op: 'Placeholder'
         attr { key: 'dtype' value { type: DT_FLOAT } }
         attr { key: 'shape' value { shape { dim { size: 2 } } } } })";

absl::StatusOr<GraphFile> ParseAfterX(std::string_view text) {
  return ParseGraphDef(Cat(kX, text));
}

void ExpectRoundTrip(std::string_view text) {
  for (const Encoding encoding : {Encoding::kBinary, Encoding::kText}) {
    const GraphFile file = OrThrow(ParseGraphDef(Reprinted(text, encoding)));
    EXPECT_EQ(OrThrow(SerializeGraphDef(file, encoding)),
              Reprinted(text, encoding));
  }
}

// A function that calls `callee` if that is not empty.
std::string FunctionText(std::string_view name, std::string_view callee) {
  return Cat(
      "function { signature { name: '", name,
      "' input_arg { name: 'x' type: DT_FLOAT }"
      " output_arg { name: 'y' type: DT_FLOAT } }"
      " node_def { name: 'n' input: 'x' op: '",
      callee.empty() ? "Neg" : callee, "'",
      callee.empty() ? " attr { key: 'T' value { type: DT_FLOAT } }" : "",
      "} ret { key: 'y' value: 'n:y:0' } }");
}

TEST(GraphDefTest, KeepsWhatItCannotInterpret) {
  ExpectRoundTrip(Cat(kX, R"(
    node { name: 'v' op: 'VariableV2' device: '/job:ps/device:GPU:1'
           attr { key: 'dtype' value { type: DT_FLOAT_REF } }
           attr { key: 'q' value { tensor { dtype: DT_QINT8 int_val: 1 } } }
           experimental_debug_info { original_node_names: 'w' }
           experimental_type { type_id: TFT_PRODUCT args { s: 'a' } } }
    node { name: 'n' op: 'Neg' input: 'v:3' input: '^x' device: '/cpu:0'
           attr { key: 'T' value { type: DT_FLOAT } }
           attr { key: '_note' value { s: 'kept' } }
           attr { key: 'novel' value { i: 1 } } }
    library { gradient { function_name: 'f' gradient_func: 'g' }
              registered_gradients { gradient_func: 'g' } }
    version: 4
    versions { producer: 27 min_consumer: 12 bad_consumers: 13 }
    debug_info { files: 'a.py' frames_by_id { key: 0 value { line: 0 } } })"));
}

TEST(GraphDefTest, KeepsFieldsOfLaterVersions) {
  const std::string bytes = "\x0A\x08\x0A\x01n\x12\x01U\x78\x05\x70\x06";
  EXPECT_EQ(OrThrow(SerializeGraphDef(OrThrow(ParseGraphDef(bytes)))), bytes);
}

TEST(GraphDefTest, SortsNodesAndCompletesAttributes) {
  const GraphFile file = OrThrow(ParseGraphDef(Cat(
      "node { name: 'z' op: 'AddV2' input: ['y:0', 'x', '^go'] }"
      "node { name: 'y' op: 'Neg' input: 'x' } node { name: 'go' op: 'NoOp' }",
      kX)));
  EXPECT_THAT(NodeNames(file.graph), ElementsAre("x", "y", "go", "z"));
  const Node& z = *file.graph.Find("z");
  EXPECT_EQ(*z.attrs().FindAs<DType>("T"), kFloat);
  EXPECT_EQ(z.outputs()[0].shape, Shape({2}));
  EXPECT_EQ(file.file_order[0], &z);
}

TEST(GraphDefTest, RefusedNodesBecomeOpaqueWithTheReason) {
  const GraphFile file = OrThrow(ParseAfterX(R"(
    node { name: 'm' op: 'MatMul' input: ['x', 'x'] }
    node { name: 'c' op: 'Const' attr { key: 'dtype' value { type: DT_FLOAT } }
           attr { key: 'value' value {
             tensor { dtype: DT_FLOAT tensor_content: 'abc' } } } }
    node { name: 'u' op: 'Novel' input: 'm' }
    node { name: 'n' op: 'Neg' input: 'u:1'
           attr { key: 'T' value { type: DT_HALF } } })"));
  EXPECT_FAILS(file.graph.Find("m")->extras().opaque_reason, kInvalidArgument,
               "MatMul", "[2]");
  EXPECT_FAILS(file.graph.Find("c")->extras().opaque_reason, kInvalidArgument,
               "'value'", "4 bytes");
  const Node& unknown = *file.graph.Find("u");
  EXPECT_EQ(unknown.record(), nullptr);
  ASSERT_EQ(unknown.num_outputs(), 2);
  EXPECT_EQ(unknown.outputs()[1].dtype, kHalf);
}

TEST(GraphDefTest, AnEmptyShapeMeansAnyShapeInOldFiles) {
  const auto shape_at = [](int producer) {
    const GraphFile file = OrThrow(ParseGraphDef(
        Cat("node { name: 'x' op: 'Placeholder'"
            " attr { key: 'dtype' value { type: DT_FLOAT } }"
            " attr { key: 'shape' value { shape {} } } } versions { producer: ",
            producer, "}")));
    return file.graph.node(0)->outputs()[0].shape;
  };
  EXPECT_EQ(shape_at(0), Shape::Unknown());
  EXPECT_EQ(shape_at(21), Shape::Unknown());
  EXPECT_EQ(shape_at(22), Shape());
}

TEST(GraphDefTest, HoldsALoopsBackEdge) {
  ExpectRoundTrip(Cat(kX, R"(
    node { name: 'merge' op: 'Merge' input: ['x', 'next']
           attr { key: 'N' value { i: 2 } }
           attr { key: 'T' value { type: DT_FLOAT } } }
    node { name: 'novel' op: 'Novel' input: ['merge', 'merge:1'] }
    node { name: 'next' op: 'NextIteration' input: 'novel:1'
           attr { key: 'T' value { type: DT_FLOAT } } })"));
}

TEST(GraphDefTest, RefusesOtherCycles) {
  for (const std::string_view cycle : {
           "node { name: 'a' op: 'Neg' input: 'a' }",
           "node { name: 'a' op: 'Neg' input: 'b' }"
           "node { name: 'b' op: 'Novel' input: ['x', '^a'] }",
           "node { name: 'a' op: 'Merge' input: ['x', 'b'] }"
           "node { name: 'b' op: 'Neg' input: 'a' }",
           "node { name: 'a' op: 'Neg' input: 'b' }"
           "node { name: 'b' op: 'NextIteration' input: 'a' }",
       }) {
    EXPECT_FAILS(ParseAfterX(cycle), kInvalidArgument, "cycle", "'a' -> ");
  }
}

TEST(GraphDefTest, RefusesBrokenGraphs) {
  const auto fails = [](std::string_view text, std::string_view message) {
    EXPECT_FAILS(ParseAfterX(text), kInvalidArgument, message) << text;
  };
  fails(kX, "more than one node is named 'x'");
  fails("node { op: 'NoOp' }", "no name");
  fails("node { name: 'n' }", "'n' has no op");
  fails("node { name: 'n' op: 'Neg' input: 'w' }", "no node named 'w'");
  fails("node { name: 'n' op: 'NoOp' input: '^w' }", "no node named 'w'");
  fails("node { name: 'n' op: 'Neg' input: 'x:-1' }", "no node named 'x:-1'");
  fails("node { name: 'n' op: 'Neg' input: 'x:1' }", "'x' has 1 output");
  fails("versions { min_consumer: 99999 }", "version 99999");
  fails(Cat("library {", FunctionText("f", ""), FunctionText("f", "g"), "}"),
        "different functions named 'f'");
}

TEST(GraphDefTest, ASmallFileCannotClaimAllMemory) {
  EXPECT_FAILS(
      ParseGraphDef("node { name: 'u' op: 'U' }"
                    "node { name: 'n' op: 'U' input: 'u:2147483647' }"),
      kResourceExhausted, "'u'", "too many outputs");
  EXPECT_FAILS(ParseGraphDef("node { name: 'u' op: 'U' }"
                             "node { name: 'n' op: 'Unpack' input: 'u'"
                             " attr { key: 'T' value { type: DT_FLOAT } }"
                             " attr { key: 'num' value { i: 300000 } } }"),
               kResourceExhausted, "'n'", "too many outputs");
}

TEST(GraphDefTest, APrefixIsAnErrorUnlessItEndsBetweenFields) {
  const std::string bytes =
      Reprinted(Cat(kX, "node { name: 'y' op: 'f' input: 'x' } library {",
                    FunctionText("f", ""), "} versions { producer: 27 }"),
                Encoding::kBinary);
  int readable = 0;
  for (size_t size = 1; size < bytes.size(); ++size) {
    const absl::StatusOr<GraphFile> file = ParseGraphDef(bytes.substr(0, size));
    readable += static_cast<int>(file.ok());
    if (file.ok()) continue;
    EXPECT_FAILS(file, kInvalidArgument, "truncated") << size;
  }
  EXPECT_EQ(readable, 3);
}

TEST(GraphDefTest, BindsFunctionsInAnyOrder) {
  const GraphFile file = OrThrow(ParseAfterX(Cat(
      R"(node { name: 'as_op' op: 'outer' input: 'x' }
         node { name: 'held' op: 'Novel' attr { key: 'f' value { func {
           name: 'absent'
           attr { key: 'g' value { func { name: 'inner' } } } } } } })",
      "library {", FunctionText("outer", "inner"), FunctionText("inner", ""),
      FunctionText("inner", ""), "}")));
  ASSERT_EQ(file.functions.size(), 2U);
  EXPECT_TRUE(file.functions[0]->is_closed());
  EXPECT_EQ(file.graph.Find("as_op")->called_function(),
            file.functions[0].get());
  const auto& held =
      *file.graph.Find("held")->attrs().FindAs<FunctionAttr>("f");
  EXPECT_EQ(held.function, nullptr);
  EXPECT_EQ(held.attrs->FindAs<FunctionAttr>("g")->function, file.functions[1]);
}

TEST(GraphDefTest, KeepsFunctionsThatCallEachOther) {
  const std::string text = OrThrow(SerializeGraphDef(
      OrThrow(ParseGraphDef(Cat("library {", FunctionText("f", "g"),
                                FunctionText("g", "f"), "}"))),
      Encoding::kText));
  EXPECT_EQ(text, Reprinted(Cat("library {", FunctionText("g", "f"),
                                FunctionText("f", "g"), "}")));
}

TEST(GraphDefTest, DepthIsNoLimit) {
  constexpr int kNodes = 100000;
  constexpr int kFunctions = 30000;
  auto message = FromText<proto::GraphDef>(kX);
  for (int i = kNodes; i > 0; --i) {
    proto::NodeDef& node = *message.add_node();
    node.set_name("n" + std::to_string(i));
    node.set_op("Neg");
    node.add_input(i == 1 ? "x" : "n" + std::to_string(i - 1));
  }
  const auto caller =
      FromText<proto::FunctionDefLibrary>(FunctionText("f", "g"));
  for (int i = kFunctions; i > 0; --i) {
    proto::FunctionDef& function = *message.mutable_library()->add_function();
    function = caller.function(0);
    function.mutable_signature()->set_name("f" + std::to_string(i));
    function.mutable_node_def(0)->set_op("f" + std::to_string(i - 1));
  }
  GraphFile file = OrThrow(ParseGraphDef(message.SerializeAsString()));
  EXPECT_EQ(file.graph.node(kNodes)->name(), "n100000");
  file.functions.resize(1);
  ASSERT_OK(ParseMessage(OrThrow(SerializeGraphDef(file)), message));
  EXPECT_EQ(message.library().function_size(), kFunctions);
}

TEST(GraphDefTest, SaysWhenItIsGivenAFunction) {
  const std::string text = FunctionText("f", "");
  const auto library = FromText<proto::FunctionDefLibrary>(text);
  for (const Encoding encoding : {Encoding::kBinary, Encoding::kText}) {
    EXPECT_FAILS(
        ParseGraphDef(OrThrow(SerializeMessage(library.function(0), encoding))),
        kInvalidArgument, "is a FunctionDef");
  }
}

}  // namespace
}  // namespace unified
