#include <cstdlib>
#include <string>

#include "formats/graphviz.h"
#include "tests/formats/scratch.h"
#include "tests/support/matchers.h"
#include "unified_api/unified_api.h"

namespace unified {
namespace {

using ::testing::HasSubstr;
using ::testing::Not;

int Occurrences(const std::string& text, const std::string& part) {
  int count = 0;
  for (size_t at = text.find(part); at != std::string::npos;
       at = text.find(part, at + 1)) {
    ++count;
  }
  return count;
}

// What Graphviz makes of it, which also shows that it is well formed.
std::string Svg(const Function& function, const ExportOptions& options = {}) {
  return OrThrow(RenderSvg(function.ToDot(options)));
}

TEST(Drawing, ShowsTerminalsOpsTypesAndAttributes) {
  const auto model = [](const Tensor& x) {
    return Tanh(MatMul(x, Constant({{1.0, 2.0}, {3.0, 4.0}, {5.0, 6.0}}),
                       {.transpose_b = true}));
  };
  const std::string svg = Svg(Trace("layer", model, {{kFloat, {kAny, 2}, "in"}},
                                    {.output_names = {"out"}}));
  for (const char* text :
       {">layer<", ">in<", ">out<", ">MatMul<", ">Tanh<", ">Const<",
        "float32[?,2]", "float32[3,2]", "float32[?,3]", "transpose_b = true"}) {
    EXPECT_THAT(svg, HasSubstr(text));
  }
  EXPECT_THAT(svg, Not(HasSubstr("transpose_a")));
  EXPECT_EQ(Occurrences(svg, R"(class="edge")"), 4);
}

TEST(Drawing, FoldsSmallConstantsIntoTheirUsers) {
  const auto model = [](const Tensor& x) {
    return std::pair(Reshape(x * 0.5, {2, 3}), Constant(7));
  };
  const std::string svg = Svg(Trace("f", model, {{kFloat, {6}}}));
  EXPECT_THAT(svg, HasSubstr(">y = 0.5<"));
  EXPECT_THAT(svg, HasSubstr(">shape = [2, 3]<"));
  // The one that is a result has no user to go into.
  EXPECT_EQ(Occurrences(svg, ">Const<"), 1);
  EXPECT_THAT(svg, HasSubstr(">7<"));
}

TEST(Drawing, BoxesScopesAndDrawsEachCalledFunctionOnce) {
  const Function inner =
      Trace("inner", [](const Tensor& x) { return Exp(x); }, {{kFloat}});
  const auto model = [&](const Tensor& x) -> Tensor {
    const NameScope scope("block");
    return inner(inner(x));
  };
  const Function outer = Trace("outer", model, {{kFloat}});
  const std::string svg = Svg(outer);
  EXPECT_EQ(Occurrences(svg, R"(class="cluster")"), 2);
  EXPECT_THAT(svg, HasSubstr(">block<"));
  EXPECT_EQ(Occurrences(svg, ">call <"), 2);
  EXPECT_EQ(Occurrences(svg, ">Exp<"), 1);

  const std::string inlined = Svg(outer, {.inline_calls = true});
  EXPECT_EQ(Occurrences(inlined, ">call <"), 0);
  EXPECT_EQ(Occurrences(inlined, ">Exp<"), 2);
}

// Each layer has five nodes that the input affects, and four that it does not.
Function Deep(int blocks, int layers) {
  const auto model = [&](Tensor x) {
    const NameScope net("net");
    for (int i = 0; i < blocks * layers; ++i) {
      const NameScope block("block" + std::to_string(i / layers));
      const NameScope layer("layer" + std::to_string(i % layers));
      x = x + Tanh(Relu(MatMul(x, Exp(Ones({8, 8}))) * x));
    }
    return x;
  };
  return Trace("deep", model, {{kFloat, {kAny, 8}, "x"}});
}

TEST(Drawing, ClosesTheScopesOfALargeFunction) {
  const Function function = Deep(10, 12);
  ASSERT_GT(function.nodes().size(), 1000);
  const std::string svg = Svg(function);
  EXPECT_EQ(Occurrences(svg, R"(class="node")"), 120 + 2);
  EXPECT_EQ(Occurrences(svg, R"(class="edge")"), 120 + 1);
  EXPECT_EQ(Occurrences(svg, ">layer11<"), 10);
  EXPECT_EQ(Occurrences(svg, ">weights float32[8,8]<"), 120);
  EXPECT_THAT(svg, HasSubstr(">5 ops: MatMul, Mul, Relu, Tanh, ...<"));
}

TEST(Drawing, OpensSomeScopesIfAllWouldBeTooMany) {
  const std::string dot = Deep(4, 80).ToDot();
  EXPECT_EQ(Occurrences(dot, "<b>layer79</b>"), 2);
  EXPECT_EQ(Occurrences(dot, "<b>block3</b>"), 1);
}

TEST(Drawing, ShowsAVariableWhereItIsRead) {
  const Variable gain("gain", Constant({1.0, 2.0}));
  const std::string svg =
      Svg(Trace("f", [&](const Tensor& x) { return x * gain; }, {{kFloat}}));
  EXPECT_THAT(svg, HasSubstr(">variable float32[2]<"));
  EXPECT_THAT(svg, Not(HasSubstr("resource")));
}

TEST(Drawing, NamesOfScopesStayText) {
  std::string graph;
  for (int i = 0; i < 300; ++i) {
    graph += R"(node { name: "<a href=\"x\">/]}&)" + std::to_string(i / 2) +
             "/" + std::to_string(i) + R"(" op: "</b>" })";
  }
  const std::string svg = Svg(Function::FromGraphDef(graph));
  EXPECT_THAT(svg, HasSubstr(">]}&amp;149<"));
  EXPECT_THAT(svg, HasSubstr("2 ops: &lt;/b&gt;<"));
  EXPECT_THAT(svg, Not(HasSubstr("<a ")));
}

TEST(Drawing, TextFromFilesStaysText) {
  const Function function = Function::FromGraphDef(R"pb(
    node { name: "a" op: "<script>\"]&lt;\\N\n\xff" }
    node {
      name: "b"
      op: "Identity"
      input: "a"
      attr {
        key: "T"
        value { type: DT_FLOAT }
      }
    }
  )pb");
  EXPECT_THAT(Svg(function),
              HasSubstr(R"(>&lt;script&gt;&quot;]&amp;lt;\N\n\xff<)"));
}

TEST(Drawing, SaysWhenGraphvizIsMissingOrFails) {
  EXPECT_FAILS(RenderSvg("digraph {"), kFailedPrecondition, "syntax error");

  const Scratch scratch;
  const std::string path = std::getenv("PATH");
  setenv("PATH", scratch.folder().c_str(), /*replace=*/1);
  EXPECT_FAILS(RenderSvg("digraph {}"), kFailedPrecondition, "not on the PATH");
  setenv("PATH", path.c_str(), /*replace=*/1);
}

}  // namespace
}  // namespace unified
