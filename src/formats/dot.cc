#include "formats/dot.h"

#include <map>
#include <string_view>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "core/status.h"
#include "formats/dot_label.h"
#include "unified_api/casting.h"

namespace unified {
namespace {

constexpr std::string_view kDefaults = R"(
  graph [fontname=Helvetica fontcolor="#0f172a" labelloc=t pad=0.3 nodesep=0.35 ranksep=0.22 compound=true newrank=true]
  node [fontname=Helvetica fontsize=11 fontcolor="#0f172a" shape=box style="rounded,filled" color="#64748b" fillcolor=white height=0.36 margin="0.14,0.06"]
  edge [fontname=Helvetica fontsize=9 fontcolor="#475569" color="#64748b" arrowsize=0.65]
)";
constexpr std::string_view kInputStyle =
    R"( color="#1e40af" fillcolor="#2563eb" fontcolor=white)";
constexpr std::string_view kOutputStyle =
    R"( color="#065f46" fillcolor="#047857" fontcolor=white)";
constexpr std::string_view kConstantStyle =
    R"( shape=note style=filled fontsize=9 fontcolor="#475569" color="#cbd5e1" fillcolor="#fefce8" height=0.26 width=0.5)";
constexpr std::string_view kCallStyle =
    R"( color="#7c3aed" fillcolor="#ede9fe")";
constexpr std::string_view kOpaqueStyle =
    R"( style="rounded,filled,dashed" color="#b91c1c" fillcolor="#fef2f2")";
constexpr std::string_view kScopeStyle =
    R"(style="rounded,filled" color="#cbd5e1" fillcolor="#64748b14" fontsize=10 fontcolor="#475569" labeljust=l)";
constexpr std::string_view kFunctionStyle =
    R"(style="rounded,filled" color="#7c3aed" fillcolor="#faf8ff" fontsize=12 fontcolor="#5b21b6" labeljust=l margin=14)";
// Graphviz keeps the edges within a group straight. Only chains go in: its
// layout fails when many such edges run side by side.
constexpr std::string_view kChainStyle = " group=chain";
// A constant stands beside its user.
constexpr std::string_view kConstantEdgeStyle =
    R"( [minlen=0 color="#94a3b8"])";

// Beyond this many nodes Graphviz is told to settle for a rougher layout.
constexpr int kManyNodes = 400;
constexpr std::string_view kQuickLayout =
    "  graph [nslimit=2 nslimit1=2 mclimit=0.2 splines=polyline]\n";

// Deeper scopes are drawn as part of the one at this depth. With many nested
// boxes, Graphviz gets slow and misplaces some.
int ScopeDepthFor(int num_nodes) {
  if (num_nodes > kManyNodes) return 1;
  return num_nodes > kManyNodes / 4 ? 2 : 6;
}

// The statements of the nodes in a name scope, and the scopes inside it.
struct Scope {
  void Add(std::string_view node_name, std::string statement, int depth = 0) {
    ++size;
    const size_t slash = node_name.find('/');
    if (slash == std::string_view::npos || depth == 0) {
      statements.push_back(std::move(statement));
    } else {
      inner[node_name.substr(0, slash)].Add(node_name.substr(slash + 1),
                                            std::move(statement), depth - 1);
    }
  }

  int size = 0;
  std::vector<std::string> statements;
  std::map<std::string_view, Scope> inner;
};

// Which nodes get a box: all but the small constants that only ops use.
std::vector<bool> FindBoxes(const FunctionBody& body) {
  std::vector<bool> has_box(body.graph.size(), true);
  for (const auto& node : body.graph.nodes()) {
    for (const Port& input : node->inputs()) {
      if (IsSmallConstant(*input.node)) has_box[input.node->id()] = false;
    }
  }
  for (const auto& node : body.graph.nodes()) {
    for (const Node* input : node->control_inputs())
      has_box[input->id()] = true;
  }
  for (const auto& result : body.results)
    has_box[result.port.node->id()] = true;
  return has_box;
}

// Which nodes have at most one user, and one input that is not a constant.
std::vector<bool> FindChains(const Graph& graph) {
  std::vector<int> inputs(graph.size());
  std::vector<int> users(graph.size());
  for (const auto& node : graph.nodes()) {
    for (const Port& input : node->inputs()) {
      inputs[node->id()] += IsConstant(*input.node) ? 0 : 1;
      ++users[input.node->id()];
    }
  }
  std::vector<bool> in_chain(graph.size());
  for (int id = 0; id < graph.size(); ++id) {
    in_chain[id] =
        inputs[id] <= 1 && users[id] <= 1 && !IsConstant(*graph.node(id));
  }
  return in_chain;
}

std::string_view StyleOf(const Node& node) {
  if (node.called_function() != nullptr) return kCallStyle;
  if (node.record() == nullptr) return kOpaqueStyle;
  return IsConstant(node) ? kConstantStyle : "";
}

class Drawing {
 public:
  explicit Drawing(const FunctionBody& function) {
    Number(function);
    // Drawing a function may find more.
    for (current_ = 0; current_ < functions_.size(); ++current_) {
      DrawCurrentFunction();
    }
  }

  std::string ToString() const {
    return Cat("digraph function {", kDefaults,
               num_boxes_ > kManyNodes ? kQuickLayout : "", "  label=<<b>",
               DotText(functions_[0]->name), "</b>>\n", boxes_, edges_, "}\n");
  }

 private:
  size_t Number(const FunctionBody& function) {
    const auto [entry, is_new] = numbers_.emplace(&function, functions_.size());
    if (is_new) functions_.push_back(&function);
    return entry->second;
  }

  // Identifiers are made up, so that no name from a file can become syntax.
  static std::string Id(size_t function, const Node& node) {
    return Cat("f", function, "_n", node.id());
  }

  void Line(int depth, std::string_view text) {
    boxes_.append(2 * static_cast<size_t>(depth), ' ').append(text) += '\n';
  }

  void DrawCurrentFunction() {
    const FunctionBody& body = *functions_[current_];
    const std::vector<bool> has_box = FindBoxes(body);
    std::vector<bool> is_parameter(body.graph.size());
    for (const Node* node : body.parameters) is_parameter[node->id()] = true;
    const std::vector<bool> in_chain = FindChains(body.graph);

    Scope top;
    for (const auto& node : body.graph.nodes()) {
      if (!has_box[node->id()]) continue;
      const std::string id = Id(current_, *node);
      if (is_parameter[node->id()]) {
        top.Add("", Box(id, TerminalLabel(node->name(), node->outputs()[0]),
                        kInputStyle, in_chain[node->id()]));
      } else {
        top.Add(node->name(),
                Box(id, OpLabel(*node), StyleOf(*node), in_chain[node->id()]),
                ScopeDepthFor(body.graph.size()));
        DrawEdgesInto(*node, is_parameter);
        DrawCalls(*node);
      }
    }
    for (size_t i = 0; i < body.results.size(); ++i) {
      const auto& [name, port] = body.results[i];
      const std::string id = Cat("f", current_, "_result", i);
      top.Add("", Box(id, TerminalLabel(name, port.info()), kOutputStyle,
                      in_chain[port.node->id()]));
      DrawEdge(port, id, /*with_type=*/false);
    }
    num_boxes_ += top.size;

    if (current_ == 0) return DrawScope(top, 1);
    Line(1, Cat("subgraph cluster_f", current_, " {"));
    Line(2, Cat("graph [label=<function <b>", DotText(body.name), "</b>> ",
                kFunctionStyle, "]"));
    DrawScope(top, 2);
    Line(1, "}");
  }

  static std::string Box(std::string_view id, std::string_view label,
                         std::string_view style, bool in_chain) {
    return Cat(id, " [label=<", label, ">", style, in_chain ? kChainStyle : "",
               "]");
  }

  void DrawScope(const Scope& scope, int depth) {
    for (const std::string& statement : scope.statements)
      Line(depth, statement);
    for (const auto& [name, inner] : scope.inner) {
      Line(depth, Cat("subgraph cluster_s", num_scopes_++, " {"));
      Line(depth + 1,
           Cat("graph [label=<", DotText(name), "> ", kScopeStyle, "]"));
      DrawScope(inner, depth + 1);
      Line(depth, "}");
    }
  }

  void DrawEdge(const Port& from, std::string_view to, bool with_type) {
    std::string label =
        from.node->num_outputs() > 1 ? Cat(":", from.index, " ") : "";
    if (with_type) label += TypeLabel(from.info());
    edges_ += Cat("  ", Id(current_, *from.node), " -> ", to);
    if (IsConstant(*from.node)) {
      edges_ += kConstantEdgeStyle;
    } else if (!label.empty()) {
      edges_ += Cat(R"( [label="   )", label, R"("])");
    }
    edges_ += '\n';
  }

  void DrawEdgesInto(const Node& node, const std::vector<bool>& is_parameter) {
    const std::string id = Id(current_, node);
    for (const Port& input : node.inputs()) {
      if (IsSmallConstant(*input.node)) continue;
      DrawEdge(input, id, /*with_type=*/!is_parameter[input.node->id()]);
    }
    for (const Node* input : node.control_inputs()) {
      edges_ += Cat("  ", Id(current_, *input), " -> ", id,
                    " [style=dashed arrowhead=empty]\n");
    }
  }

  void DrawCalls(const Node& node) {
    DrawCall(node, node.extras().callee.get());
    for (const auto& [name, value] : node.attrs()) {
      for (const FunctionAttr& attr : value.functions()) {
        DrawCall(node, attr.function.get());
      }
    }
  }

  // A dotted line from `node` to the box of `function`.
  void DrawCall(const Node& node, const AbstractFunction* function) {
    const auto* callee = dyn_cast_or_null<GraphFunction>(function);
    if (callee == nullptr) return;
    const FunctionBody& body = callee->body();
    if (body.parameters.empty() && body.results.empty()) return;
    const size_t number = Number(body);
    edges_ +=
        Cat("  ", Id(current_, node), " -> ",
            body.parameters.empty() ? Cat("f", number, "_result0")
                                    : Id(number, *body.parameters[0]),
            " [lhead=cluster_f", number,
            R"( style=dotted color="#7c3aed" arrowhead=none minlen=2])", "\n");
  }

  std::vector<const FunctionBody*> functions_;
  absl::flat_hash_map<const FunctionBody*, size_t> numbers_;
  size_t current_ = 0;
  int num_boxes_ = 0;
  int num_scopes_ = 0;
  std::string boxes_;
  std::string edges_;
};

}  // namespace

std::string DrawFunction(const FunctionBody& function) {
  return Drawing(function).ToString();
}

}  // namespace unified
