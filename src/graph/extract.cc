#include "graph/extract.h"

#include <algorithm>
#include <cstdint>
#include <string>
#include <utility>
#include <vector>

#include "absl/container/flat_hash_set.h"
#include "core/dtypes.h"
#include "core/status.h"
#include "graph/body_copier.h"
#include "graph/new_nodes.h"
#include "graph/old/upgrade.h"
#include "graph/refresh_shapes.h"

namespace unified {
namespace {

// A depth-first search on a stack of its own, since graphs can be very deep.
class DependencySorter {
 public:
  DependencySorter(const Graph& graph, absl::Span<const Port> cut)
      : graph_(graph),
        cut_(cut.begin(), cut.end()),
        state_(graph.size(), State::kUnneeded) {}

  absl::StatusOr<std::vector<Node*>> Sort(absl::Span<Node* const> roots) && {
    MarkNeeded(roots);
    for (const auto& node : graph_.nodes()) {
      if (state_[node->id()] == State::kNeeded)
        UNIFIED_RETURN_IF_ERROR(Visit(node.get()));
    }
    return std::move(order_);
  }

 private:
  enum class State : uint8_t { kUnneeded, kNeeded, kOnPath, kDone };

  struct Position {
    Node* node;
    size_t next_edge;
  };

  static size_t NumEdges(const Node& node) {
    return node.inputs().size() + node.control_inputs().size();
  }

  // The node at the start of a data or control edge; null if the edge is cut.
  Node* Source(const Node& node, size_t edge) const {
    if (edge < node.inputs().size()) {
      return cut_.contains(node.inputs()[edge]) ? nullptr
                                                : node.inputs()[edge].node;
    }
    // A fed placeholder has nothing left to do.
    Node* source = node.control_inputs()[edge - node.inputs().size()];
    return cut_.contains(Port{source, 0}) && source->op() == "Placeholder"
               ? nullptr
               : source;
  }

  void MarkNeeded(absl::Span<Node* const> roots) {
    std::vector<Node*> pending(roots.begin(), roots.end());
    while (!pending.empty()) {
      Node* node = pending.back();
      pending.pop_back();
      if (node == nullptr || state_[node->id()] != State::kUnneeded) continue;
      state_[node->id()] = State::kNeeded;
      for (size_t edge = 0; edge < NumEdges(*node); ++edge)
        pending.push_back(Source(*node, edge));
    }
  }

  absl::Status Visit(Node* start) {
    Enter(start);
    while (!path_.empty()) {
      Node* node = path_.back().node;
      if (path_.back().next_edge == NumEdges(*node)) {
        state_[node->id()] = State::kDone;
        order_.push_back(node);
        path_.pop_back();
        continue;
      }
      Node* source = Source(*node, path_.back().next_edge++);
      if (source == nullptr || IsBackEdge(*source, *node)) continue;
      if (state_[source->id()] == State::kOnPath) return CycleThrough(source);
      if (state_[source->id()] == State::kNeeded) Enter(source);
    }
    return absl::OkStatus();
  }

  void Enter(Node* node) {
    state_[node->id()] = State::kOnPath;
    path_.push_back({node, 0});
  }

  absl::Status CycleThrough(const Node* node) const {
    constexpr size_t kMostNamed = 10;
    std::vector<std::string> names = {Quoted(node->name())};
    for (auto step = path_.rbegin(); step->node != node; ++step) {
      if (names.size() == kMostNamed) {
        names.emplace_back("...");
        break;
      }
      names.push_back(Quoted(step->node->name()));
    }
    names.push_back(names.front());
    return InvalidArgument(
        "the graph has a cycle that is not a loop's back edge: ",
        Join(names, " -> "));
  }

  const Graph& graph_;
  const absl::flat_hash_set<Port> cut_;
  std::vector<State> state_;
  std::vector<Position> path_;
  std::vector<Node*> order_;
};

// The output of an unknown op has no known dtype.
Spec SpecOfFeed(const Port& feed, bool any_shape) {
  std::string name = feed.name();
  std::ranges::replace(name, ':', '_');
  return {WithoutRef(feed.info().dtype),
          any_shape ? Shape::Unknown() : feed.info().shape, std::move(name)};
}

}  // namespace

bool IsBackEdge(const Node& from, const Node& to) {
  return (from.op() == "NextIteration" || from.op() == "RefNextIteration") &&
         (to.op() == "Merge" || to.op() == "RefMerge");
}

absl::StatusOr<std::vector<Node*>> SortedDependencies(
    const Graph& graph, absl::Span<Node* const> roots,
    absl::Span<const Port> cut) {
  return DependencySorter(graph, cut).Sort(roots);
}

absl::StatusOr<FunctionBody> ExtractFunction(const Graph& graph,
                                             const Cut& cut) {
  FunctionBody body{.name = cut.name};
  BodyCopier copier(graph, body.graph);
  absl::flat_hash_map<Port, Port> fed;
  for (const Port& feed : cut.feeds) {
    Node* parameter =
        AddParameter(body.graph, SpecOfFeed(feed, cut.feeds_take_any_shape));
    if (!fed.emplace(feed, Port{parameter, 0}).second) {
      return InvalidArgument("the tensor ", Quoted(feed.name()),
                             " is fed more than once");
    }
    body.parameters.push_back(parameter);
    copier.Replace(feed, {parameter, 0});
  }

  std::vector<Node*> roots;
  for (Node* target : cut.targets) {
    if (target->op() != "Placeholder" || !fed.contains(Port{target, 0}))
      roots.push_back(target);
  }
  for (const Port& fetch : cut.fetches) {
    if (!fed.contains(fetch)) roots.push_back(fetch.node);
  }
  UNIFIED_ASSIGN_OR_RETURN(const std::vector<Node*> nodes,
                           SortedDependencies(graph, roots, cut.feeds));
  for (Node* node : nodes) {
    copier.Copy(*node);
    // A node may run for one output while another is fed.
    for (int i = 0; i < node->num_outputs(); ++i) {
      if (const auto feed = fed.find(Port{node, i}); feed != fed.end()) {
        copier.Replace(feed->first, feed->second);
      }
    }
  }
  copier.Finish();

  const bool feeds_change_nothing =
      !cut.feeds_take_any_shape &&
      std::ranges::all_of(cut.feeds, [](const Port& feed) {
        return feed.node->op() == "Placeholder";
      });
  // What was inferred in the whole graph may rest on values that are now fed.
  if (!feeds_change_nothing) RefreshShapes(body.graph);
  for (const Port& fetch : cut.fetches)
    body.results.push_back({fetch.name(), copier.Map(fetch)});
  for (const Node* target : cut.targets) {
    if (Node* copy = copier.Map(*target))
      body.control_results.push_back({target->name(), copy});
  }
  return UpgradeOldForms(std::move(body));
}

}  // namespace unified
