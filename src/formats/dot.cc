#include "formats/dot.h"

#include <algorithm>
#include <deque>
#include <map>
#include <string_view>
#include <utility>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "absl/container/flat_hash_set.h"
#include "core/status.h"
#include "formats/dot_label.h"
#include "formats/dot_outline.h"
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
constexpr std::string_view kClosedScopeStyle =
    R"( color="#475569" fillcolor="#e2e8f0" penwidth=1.4)";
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

// A called function gets this fraction of the boxes that the drawn one does.
constexpr int kCalleeShare = 3;

// Beyond this many nodes Graphviz is told to settle for a rougher layout.
constexpr int kManyNodes = 400;
constexpr std::string_view kQuickLayout =
    "  graph [nslimit=2 nslimit1=2 mclimit=0.2 splines=polyline]\n";

// Deeper scopes are drawn as part of the one at this depth. With many nested
// boxes, Graphviz gets slow and misplaces some.
int ScopeDepthFor(int num_nodes) {
  if (num_nodes > kManyNodes) return 1;
  return num_nodes > kManyNodes / 4 ? 4 : 6;
}

// Inlining leaves these scopes behind, which say nothing.
std::string_view WithoutCalls(std::string_view path) {
  while (path.starts_with("StatefulPartitionedCall") ||
         path.starts_with("PartitionedCall")) {
    const size_t slash = path.find('/');
    if (slash == std::string_view::npos) break;
    path.remove_prefix(slash + 1);
  }
  return path;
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

bool IsWeight(const Outline::Box& box) {
  return !box.is_scope && (IsConstant(*box.nodes[0]) || IsRead(*box.nodes[0]));
}

// An arrow between two boxes, given by their numbers.
struct Arrow {
  int from;
  int to;
  // Without a node for a control edge.
  Port port;
};

// Reads wait for each other and are waited for, which tells a reader nothing.
bool IsWorthDrawing(const Node& before, const Node& after) {
  return !IsRead(before) || (!IsRead(after) && after.op() != "NoOp");
}

// Closed scopes are joined by one arrow at most.
std::vector<Arrow> ArrowsOf(const Outline& outline) {
  std::vector<Arrow> arrows;
  absl::flat_hash_set<std::pair<int, int>> joined;
  for (int to = 0; to < std::ssize(outline.boxes); ++to) {
    const auto add = [&](const Node& source, Port port) {
      const int from = outline.box_of[source.id()];
      if (from == Outline::kHidden) return;
      const bool is_new = from != to && joined.emplace(from, to).second;
      if (is_new ||
          !(outline.boxes[from].is_scope || outline.boxes[to].is_scope)) {
        arrows.push_back({from, to, port});
      }
    };
    for (const Node* node : outline.boxes[to].nodes) {
      for (const Port& input : node->inputs()) {
        if (!IsSmallConstant(*input.node)) add(*input.node, input);
      }
    }
    for (const Node* node : outline.boxes[to].nodes) {
      for (const Node* input : node->control_inputs()) {
        if (IsWorthDrawing(*input, *node)) add(*input, {});
      }
    }
  }
  return arrows;
}

// Which boxes have at most one user, and one input that is not a weight.
std::vector<bool> FindChains(const Outline& outline,
                             const std::vector<Arrow>& arrows) {
  std::vector<int> inputs(outline.boxes.size());
  std::vector<int> users(outline.boxes.size());
  for (const auto& [from, to, port] : arrows) {
    if (port.node == nullptr) continue;
    inputs[to] += IsWeight(outline.boxes[from]) ? 0 : 1;
    ++users[from];
  }
  std::vector<bool> in_chain(outline.boxes.size());
  for (size_t i = 0; i < in_chain.size(); ++i) {
    in_chain[i] =
        inputs[i] <= 1 && users[i] <= 1 && !IsWeight(outline.boxes[i]);
  }
  return in_chain;
}

std::string_view StyleOf(const Outline::Box& box) {
  const auto is_opaque = [](const Node* node) {
    return node->record() == nullptr;
  };
  if (std::ranges::any_of(box.nodes, is_opaque)) return kOpaqueStyle;
  if (box.is_scope) return kClosedScopeStyle;
  if (box.nodes[0]->called_function() != nullptr) return kCallStyle;
  return IsWeight(box) ? kConstantStyle : "";
}

class Drawing {
 public:
  Drawing(const FunctionBody& function, int max_boxes) : max_boxes_(max_boxes) {
    Number(function);
    // Drawing a function may find more.
    for (current_ = 0; current_ < functions_.size(); ++current_) {
      DrawCurrentFunction();
    }
  }

  std::string ToString() const {
    return Cat("digraph function {", kDefaults,
               num_boxes_ > kManyNodes ? kQuickLayout : "", "  label=<<b>",
               DotText(functions_[0].body->name), "</b>>\n", boxes_, edges_,
               "}\n");
  }

 private:
  struct Outlined {
    const FunctionBody* body;
    Outline outline;
  };

  size_t Number(const FunctionBody& function) {
    const auto [entry, is_new] = numbers_.emplace(&function, functions_.size());
    const bool is_callee = !functions_.empty();
    if (is_new) {
      const int boxes = is_callee ? max_boxes_ / kCalleeShare : max_boxes_;
      functions_.push_back({&function, OutlineOf(function, boxes, is_callee)});
    }
    return entry->second;
  }

  // Identifiers are made up, so that no name from a file can become syntax.
  static std::string Id(size_t function, int box) {
    return Cat("f", function, "_n", box);
  }

  void Line(int depth, std::string_view text) {
    boxes_.append(2 * static_cast<size_t>(depth), ' ').append(text) += '\n';
  }

  void DrawCurrentFunction() {
    const FunctionBody& body = *functions_[current_].body;
    const Outline& outline = functions_[current_].outline;
    const int num_boxes = static_cast<int>(outline.boxes.size());
    const std::vector<Arrow> arrows = ArrowsOf(outline);
    // In a function's frame, Graphviz loses edges from weights into a chain.
    const std::vector<bool> in_chain = current_ == 0
                                           ? FindChains(outline, arrows)
                                           : std::vector<bool>(num_boxes);
    std::vector<bool> is_parameter(body.graph.size());
    for (const Node* node : body.parameters) is_parameter[node->id()] = true;

    // A weight goes into the scope of its first user, to stand beside it.
    std::vector<std::string_view> paths;
    for (const Outline::Box& box : outline.boxes) paths.push_back(box.path);
    for (auto arrow = arrows.rbegin(); arrow != arrows.rend(); ++arrow) {
      if (arrow->port.node != nullptr && IsWeight(outline.boxes[arrow->from])) {
        paths[arrow->from] = outline.boxes[arrow->to].path;
      }
    }

    Scope top;
    for (int i = 0; i < num_boxes; ++i) {
      const Outline::Box& box = outline.boxes[i];
      const Node& first = *box.nodes[0];
      const std::string id = Id(current_, i);
      if (is_parameter[first.id()]) {
        top.Add("", Box(id, TerminalLabel(first.name(), first.outputs()[0]),
                        kInputStyle, in_chain[i]));
        continue;
      }
      top.Add(
          WithoutCalls(paths[i]),
          Box(id,
              box.is_scope ? ScopeLabel(box, outline) : OpLabel(first, outline),
              StyleOf(box), in_chain[i]),
          ScopeDepthFor(num_boxes));
      DrawCalls(box, id);
    }
    for (const auto& [from, to, port] : arrows) {
      DrawEdge(
          from, Id(current_, to), port,
          /*with_type=*/port.node != nullptr && !is_parameter[port.node->id()]);
    }
    for (size_t i = 0; i < body.results.size(); ++i) {
      const auto& [name, port] = body.results[i];
      const std::string id = Cat("f", current_, "_result", i);
      const int from = outline.box_of[port.node->id()];
      if (from == Outline::kHidden) continue;
      top.Add("", Box(id, TerminalLabel(name, port.info()), kOutputStyle,
                      in_chain[from]));
      DrawEdge(from, id, port, /*with_type=*/false);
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

  void DrawEdge(int from, std::string_view to, const Port& port,
                bool with_type) {
    const Outline::Box& source = functions_[current_].outline.boxes[from];
    edges_ += Cat("  ", Id(current_, from), " -> ", to);
    if (port.node == nullptr) {
      edges_ += " [style=dashed arrowhead=empty]";
    } else if (IsWeight(source)) {
      edges_ += kConstantEdgeStyle;
    } else {
      std::string label = !source.is_scope && port.node->num_outputs() > 1
                              ? Cat(":", port.index, " ")
                              : "";
      if (with_type) label += TypeLabel(port.info());
      if (!label.empty()) edges_ += Cat(R"( [label="   )", label, R"("])");
    }
    edges_ += '\n';
  }

  // A dotted line from `box` to the frame of each function that it holds.
  void DrawCalls(const Outline::Box& box, std::string_view id) {
    absl::flat_hash_set<size_t> drawn;
    const auto draw = [&](const AbstractFunction* function) {
      const auto* callee = dyn_cast_or_null<GraphFunction>(function);
      if (callee == nullptr) return;
      const size_t number = Number(callee->body());
      if (functions_[number].outline.boxes.empty() ||
          !drawn.insert(number).second)
        return;
      edges_ += Cat(
          "  ", id, " -> ", Id(number, 0), " [lhead=cluster_f", number,
          R"( style=dotted color="#7c3aed" arrowhead=none minlen=2])", "\n");
    };
    for (const Node* node : box.nodes) {
      draw(node->extras().callee.get());
      for (const auto& [name, value] : node->attrs()) {
        for (const FunctionAttr& attr : value.functions())
          draw(attr.function.get());
      }
    }
  }

  int max_boxes_;
  // Keeps its items in place while more are found.
  std::deque<Outlined> functions_;
  absl::flat_hash_map<const FunctionBody*, size_t> numbers_;
  size_t current_ = 0;
  int num_boxes_ = 0;
  int num_scopes_ = 0;
  std::string boxes_;
  std::string edges_;
};

}  // namespace

std::string DrawFunction(const FunctionBody& function, int max_boxes) {
  return Drawing(function, max_boxes).ToString();
}

}  // namespace unified
