#include "graph/graph_import.h"

#include <algorithm>
#include <functional>
#include <memory>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "core/quoted_list.h"
#include "core/status.h"
#include "core/suggest.h"
#include "graph/extract.h"
#include "graph/graph_export.h"
#include "graph/loose_ends.h"
#include "graph/node_linker.h"
#include "graph/old/rewrites.h"
#include "graph/proto/node_proto.h"
#include "graph/rename.h"
#include "graph/variables.h"

namespace unified {
namespace {

bool IsPlaceholder(const Node* node) { return node->op() == "Placeholder"; }

// TensorFlow 1 marks each branch with one, whether or not it has a use.
bool IsPivot(const Node& node) {
  return FlowOf(node) == Flow::kIdentity &&
         FlowOf(*node.inputs()[0].node) == Flow::kSwitch;
}

std::vector<Node*> NodesOf(const Graph& graph) {
  std::vector<Node*> nodes;
  nodes.reserve(graph.size());
  for (const auto& node : graph.nodes()) nodes.push_back(node.get());
  return nodes;
}

class CutChooser {
 public:
  explicit CutChooser(GraphFile& file)
      : graph_(file.graph),
        nodes_(std::ssize(file.file_order) == graph_.size() ? file.file_order
                                                            : NodesOf(graph_)),
        linker_(file.graph) {}

  absl::StatusOr<Cut> Choose(const ImportOptions& options) {
    Cut cut;
    std::vector<Node*> placeholders = nodes_;
    std::erase_if(placeholders, std::not_fn(IsPlaceholder));
    const std::vector<Node*> sinks = Sinks();
    UNIFIED_ASSIGN_OR_RETURN(cut.feeds,
                             Find("input", options.inputs, placeholders));
    UNIFIED_ASSIGN_OR_RETURN(cut.fetches,
                             Find("output", options.outputs, sinks));
    if (options.outputs.empty()) {
      UNIFIED_RETURN_IF_ERROR(AppendOutputs(OutsideLoops(sinks), cut.fetches));
      if (cut.fetches.empty()) cut.targets = sinks;
    }
    if (options.inputs.empty()) {
      if (!options.outputs.empty()) {
        UNIFIED_RETURN_IF_ERROR(KeepNeeded(cut, placeholders));
      }
      UNIFIED_RETURN_IF_ERROR(AppendOutputs(placeholders, cut.feeds));
    }
    return cut;
  }

 private:
  std::vector<Node*> Sinks() const {
    const std::vector<int> uses = CountUses(graph_);
    std::vector<Node*> sinks = nodes_;
    std::erase_if(sinks, [&](const Node* node) {
      return uses[node->id()] > 0 || IsPlaceholder(node) || IsPivot(*node);
    });
    const auto is_const = [](const Node* node) {
      return node->op() == "Const";
    };
    if (!std::ranges::all_of(sinks, is_const)) std::erase_if(sinks, is_const);
    return sinks;
  }

  // If that leaves none, all stay, and a run says why it cannot fetch them.
  std::vector<Node*> OutsideLoops(const std::vector<Node*>& nodes) const {
    const std::vector<bool> is_inside = InsideLoops(graph_);
    std::vector<Node*> outer = nodes;
    std::erase_if(outer,
                  [&](const Node* node) { return is_inside[node->id()]; });
    return outer.empty() ? nodes : outer;
  }

  absl::Status KeepNeeded(const Cut& cut,
                          std::vector<Node*>& placeholders) const {
    std::vector<Node*> roots;
    for (const Port& fetch : cut.fetches) roots.push_back(fetch.node);
    UNIFIED_ASSIGN_OR_RETURN(const std::vector<Node*> needed,
                             SortedDependencies(graph_, roots));
    std::vector<bool> is_needed(graph_.size());
    for (const Node* node : needed) is_needed[node->id()] = true;
    std::erase_if(placeholders,
                  [&](const Node* node) { return !is_needed[node->id()]; });
    return absl::OkStatus();
  }

  // An opaque node is taken to have an output, so that running it says why it
  // cannot be run.
  absl::Status AppendOutputs(const std::vector<Node*>& nodes,
                             std::vector<Port>& ports) {
    Ports outputs;
    for (const Node* node : nodes) {
      const int count = node->record() == nullptr ? 1 : node->num_outputs();
      for (int i = 0; i < count; ++i) {
        UNIFIED_RETURN_IF_ERROR(linker_.Resolve({node->name(), i}, outputs));
      }
    }
    ports.assign(outputs.begin(), outputs.end());
    return absl::OkStatus();
  }

  absl::StatusOr<std::vector<Port>> Find(std::string_view role,
                                         const std::vector<std::string>& names,
                                         const std::vector<Node*>& usual) {
    Ports ports;
    for (const std::string& text : names) {
      const TensorName name = TensorName::Parse(text);
      if (name.index == TensorName::kControl || !graph_.Find(name.node)) {
        return UnknownName(role, text, usual);
      }
      UNIFIED_RETURN_IF_ERROR(
          Annotate(linker_.Resolve({std::string(name.node), name.index}, ports),
                   Cat(role, ' ', Quoted(text))));
    }
    return std::vector<Port>(ports.begin(), ports.end());
  }

  absl::Status UnknownName(std::string_view role, std::string_view name,
                           const std::vector<Node*>& usual) const {
    constexpr size_t kMaxListed = 12;
    std::vector<std::string_view> listed;
    for (const Node* node : usual) listed.push_back(node->name());
    std::vector<std::string_view> all;
    for (const Node* node : nodes_) all.push_back(node->name());
    return NotFound("the graph has no tensor ", Quoted(name), " to be an ",
                    role, " (its ", role, "s: ", QuotedList(listed, kMaxListed),
                    ")", DidYouMean(TensorName::Parse(name).node, all));
  }

  const Graph& graph_;
  const std::vector<Node*> nodes_;
  NodeLinker linker_;
};

// A result and a parameter may share a name in a function, but not in a graph.
// The parameter gets it back, by a swap with the node that took it.
void RestoreParameterNames(const std::vector<Port>& feeds, FunctionBody& body) {
  std::vector<std::pair<int, int>> swaps;
  for (size_t i = 0; i < feeds.size(); ++i) {
    const auto* name =
        feeds[i].node->attrs().FindAs<std::string>(kParameterNameAttr);
    if (const Node* holder = name ? body.graph.Find(*name) : nullptr) {
      swaps.emplace_back(body.parameters[i]->id(), holder->id());
    }
  }
  if (swaps.empty()) return;
  const std::vector<Node*> nodes = NodesOf(body.graph);
  std::vector<std::string> names(nodes.size());
  std::ranges::transform(nodes, names.begin(), &Node::name);
  for (const auto& [a, b] : swaps) std::swap(names[a], names[b]);
  body = Renamed(body, nodes, names);
}

}  // namespace

absl::StatusOr<GraphFunctionPtr> ImportGraph(GraphFile file,
                                             const ImportOptions& options) {
  if (file.graph.size() == 0) {
    return InvalidArgument(
        "the GraphDef has no nodes: it is empty or truncated");
  }
  UNIFIED_ASSIGN_OR_RETURN(Cut cut, CutChooser(file).Choose(options));
  cut.name = "graph";
  UNIFIED_ASSIGN_OR_RETURN(FunctionBody body, ExtractFunction(file.graph, cut));
  // Names that the caller gave stay as they are.
  if (options.inputs.empty()) RestoreParameterNames(cut.feeds, body);
  return std::make_shared<const GraphFunction>(
      CaptureVariables(std::move(body)));
}

absl::StatusOr<GraphFunctionPtr> ImportGraphDef(std::string_view bytes,
                                                const ImportOptions& options) {
  UNIFIED_ASSIGN_OR_RETURN(GraphFile file, ParseGraphDef(bytes));
  return ImportGraph(std::move(file), options);
}

}  // namespace unified
