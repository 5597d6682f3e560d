// Functions to and from GraphDefs, through the public API.

#include <locale>
#include <string>
#include <string_view>
#include <vector>

#include "tests/graph/message_text.h"
#include "tests/support/matchers.h"
#include "unified_api/unified_api.h"

namespace unified {
namespace {

using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::Not;

constexpr ExportOptions kAsText{.encoding = Encoding::kText};

proto::GraphDef Exported(const Function& f, bool inline_calls = false) {
  return FromText<proto::GraphDef>(
      f.ToGraphDef({Encoding::kText, inline_calls}));
}

std::vector<std::string> Names(absl::Span<const Spec> specs) {
  std::vector<std::string> names;
  for (const Spec& spec : specs) names.push_back(spec.name);
  return names;
}

std::vector<std::string> LibraryNames(const proto::GraphDef& graph) {
  std::vector<std::string> names;
  for (const auto& f : graph.library().function()) {
    names.push_back(f.signature().name());
  }
  return names;
}

Function Scaler(std::string_view name, float factor) {
  return Trace(name, [&](const Tensor& x) { return x * factor; },
               {{kFloat, {}, "X"}});
}

class GraphExportTest : public testing::Test {
  Runtime runtime_;
};

TEST_F(GraphExportTest, WritesPlaceholdersAndIdentities) {
  const Function f = Trace("f",
                           [](const Tensor& x) {
                             Exp(x);
                             return -x;
                           },
                           {{kFloat, {kAny}, "x"}}, {.output_names = {"y"}});
  EXPECT_EQ(f.ToGraphDef(kAsText), Reprinted(R"(
    node { name: 'x' op: 'Placeholder'
           attr { key: 'dtype' value { type: DT_FLOAT } }
           attr { key: 'shape' value { shape { dim { size: -1 } } } } }
    node { name: 'Neg' op: 'Neg' input: 'x'
           attr { key: 'T' value { type: DT_FLOAT } } }
    node { name: 'y' op: 'Identity' input: 'Neg'
           attr { key: 'T' value { type: DT_FLOAT } } }
    versions { producer: 2129 })"));
  EXPECT_EQ(Function::FromGraphDef(f.ToGraphDef()).ToGraphDef(),
            f.ToGraphDef());
}

TEST_F(GraphExportTest, TheSignatureComesBack) {
  const Function f = Trace(
      "f",
      [](const Tensor& z, const Tensor& /*unused*/, const Tensor& a) {
        const Tensor negated = -z;
        return std::vector<Tensor>{a + z, negated, negated, a, Constant(1)};
      },
      {{kFloat, {2}, "z"},
       {kString, Shape::Unknown(), "unused"},
       {kFloat, {}, "a"}},
      {.output_names = {"z", "b", "Neg", "a", "one"}});
  const proto::GraphDef graph = Exported(f);
  for (int i = 0; i < 5; ++i) {
    const proto::NodeDef& node = graph.node(graph.node_size() - 5 + i);
    EXPECT_EQ(node.op(), "Identity");
    EXPECT_EQ(node.name(), f.outputs()[i].name);
  }
  const Function back = Function::FromGraphDef(f.ToGraphDef());
  EXPECT_EQ(back.inputs(), f.inputs());
  EXPECT_EQ(back.outputs(), f.outputs());
  const Outputs out = back(Constant({1.0, 2.0}), Constant("text"), 10);
  EXPECT_IDENTICAL(out["z"], Constant({11.0, 12.0}));
  EXPECT_IDENTICAL(out["Neg"], Constant({-1.0, -2.0}));
}

TEST_F(GraphExportTest, EffectsStillRun) {
  const Function check =
      Trace("check", [](const Tensor& x) { Assert(x > 0, "not positive"); },
            {{kFloat, {}, "x"}});
  const Function caller = Trace("caller",
                                [&](const Tensor& x) {
                                  check(x);
                                  return -x;
                                },
                                {{kFloat, {}, "x"}});
  for (const Function& f : {check, caller}) {
    for (const Function& back :
         {Function::FromGraphDef(f.ToGraphDef()),
          Function::FromGraphDef(f.ToGraphDef({.inline_calls = true})),
          Function::FromFunctionDef(f.ToFunctionDef())}) {
      EXPECT_EQ(back(1).size(), f.outputs().size());
      EXPECT_THROWS(back(-1), kInvalidArgument, "not positive");
    }
  }
  EXPECT_THAT(check.ToFunctionDef(Encoding::kText), HasSubstr("control_ret"));
}

TEST_F(GraphExportTest, FunctionsWithOneNameAreToldApartByDefinition) {
  const Function f =
      Trace("f",
            [](const Tensor& x) -> Tensor {
              return Scaler("g", 2)(Scaler("g", 3)(
                  Scaler("g", 2)(Scaler("g_1", 5)(Scaler("Neg", 7)(x)))));
            },
            {{kFloat, {}, "x"}});
  EXPECT_THAT(LibraryNames(Exported(f)),
              ElementsAre("Neg_1", "g_1", "g", "g_2"));
  EXPECT_FALSE(Exported(f, /*inline_calls=*/true).has_library());
  EXPECT_IDENTICAL(Function::FromGraphDef(f.ToGraphDef())(1), Constant(420.0));
}

TEST_F(GraphExportTest, AFunctionWithCapturesCannotBeExported) {
  Trace("outer",
        [](const Tensor& x) {
          const Function inner = Trace("inner", [&] { return -x; });
          EXPECT_THROWS(inner.ToGraphDef(), kFailedPrecondition, "'inner'",
                        "a tensor of an enclosing trace");
          EXPECT_THROWS(inner.ToFunctionDef(), kFailedPrecondition, "captures");
        },
        {{kFloat, {}, "x"}});
}

TEST_F(GraphExportTest, TheLocaleChangesNothing) {
  struct Commas : std::numpunct<char> {
    char do_decimal_point() const override { return ','; }
    std::string do_grouping() const override { return "\1"; }
  };
  const Function f = Scaler("f", 1234.5);
  const std::string expected = f.ToGraphDef(kAsText);
  const std::locale previous =
      std::locale::global(std::locale(std::locale::classic(), new Commas));
  const std::string text = Function::FromGraphDef(expected).ToGraphDef(kAsText);
  std::locale::global(previous);
  EXPECT_THAT(expected, HasSubstr("1234.5"));
  EXPECT_EQ(text, expected);
}

TEST_F(GraphExportTest, UnknownOpsStayInTheFormatThatCanHoldThem) {
  const Function named = Function::FromFunctionDef(R"(
    signature { name: 'f' output_arg { name: 'y' type: DT_INT32 } }
    node_def { name: 'top' op: 'Novel' }
    ret { key: 'y' value: 'top:indices:0' })");
  EXPECT_THAT(named.ToGraphDef(kAsText), HasSubstr("top:indices:0"));

  const std::string_view text =
      "node { name: 'top' op: 'Novel' }"
      "node { name: 'x' op: 'Placeholder' attr { key: 'dtype' value { type: "
      "DT_FLOAT } } }"
      "node { name: 'y' op: 'Neg' input: 'x' }";
  const Function numbered = Function::FromGraphDef(text);
  EXPECT_THAT(Names(Function::FromGraphDef(numbered.ToGraphDef()).outputs()),
              ElementsAre("top", "y"));
  EXPECT_THROWS(numbered.ToFunctionDef(), kUnimplemented, "'top'", "'Novel'");
}

// Out of order, with a spare constant and a step that nothing asks for.
constexpr std::string_view kModel = R"(
  node { name: 'total' op: 'AddV2' input: ['negated', 'b', '^first'] }
  node { name: 'rows' op: 'Unpack' input: 'a' attr { key: 'num' value { i: 2 } } }
  node { name: 'b' op: 'Placeholder' attr { key: 'dtype' value { type: DT_INT32 } } }
  node { name: 'a' op: 'Placeholder' attr { key: 'dtype' value { type: DT_INT32 } } }
  node { name: 'negated' op: 'Neg' input: 'a'
         attr { key: '_class' value { list { s: 'loc:@b' } } } }
  node { name: 'first' op: 'Neg' input: 'b' }
  node { name: 'spare' op: 'Const' attr { key: 'dtype' value { type: DT_INT32 } }
         attr { key: 'value' value { tensor { dtype: DT_INT32 int_val: 1 } } } }
  node { name: 'decode' op: 'Novel' }
  node { name: 'init' op: 'NoOp' input: '^decode' })";

TEST_F(GraphExportTest, ImportsTheLooseEndsInTheFilesOrder) {
  const Function f = Function::FromGraphDef(kModel);
  EXPECT_THAT(Names(f.inputs()), ElementsAre("b", "a"));
  EXPECT_THAT(Names(f.outputs()), ElementsAre("total", "rows", "rows:1"));
  EXPECT_IDENTICAL(f(10, Constant({1, 2}))["total"], Constant({9, 8}));
  EXPECT_THAT(Names(Function::FromGraphDef(f.ToGraphDef()).outputs()),
              ElementsAre("total", "rows", "rows_1"));
}

TEST_F(GraphExportTest, ImportsAnyPart) {
  const Function head =
      Function::FromGraphDef(kModel, {.outputs = {"negated:0"}});
  EXPECT_THAT(Names(head.inputs()), ElementsAre("a"));
  EXPECT_THAT(head.ToGraphDef(kAsText), Not(HasSubstr("loc:@b")));
  const Function tail = Function::FromGraphDef(
      kModel, {.inputs = {"negated", "b:0"}, .outputs = {"total"}});
  EXPECT_IDENTICAL(tail(3, 4), Constant(7));
  EXPECT_THROWS(Function::FromGraphDef(kModel, {.outputs = {"decode"}})(),
                kNotFound, "Novel");
}

TEST_F(GraphExportTest, AnUnknownNameListsTheUsualOnes) {
  EXPECT_THROWS(Function::FromGraphDef(kModel, {.inputs = {"pixels"}}),
                kNotFound, "'pixels'", "inputs: 'b', 'a'");
  EXPECT_THROWS(Function::FromGraphDef(kModel, {.outputs = {"negatd:0"}}),
                kNotFound, "outputs: 'total', 'rows'",
                "did you mean 'negated'");
  EXPECT_THROWS(Function::FromGraphDef(kModel, {.outputs = {"rows:2"}}),
                kInvalidArgument, "'rows' has 2 outputs");
  EXPECT_THROWS(Function::FromGraphDef(""), kInvalidArgument, "no nodes");
}

}  // namespace
}  // namespace unified
