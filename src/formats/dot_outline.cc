#include "formats/dot_outline.h"

#include <algorithm>
#include <cstddef>
#include <iterator>
#include <string_view>
#include <utility>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "formats/dot_label.h"
#include "graph/loose_ends.h"

namespace unified {
namespace {

using Box = Outline::Box;
using Boxes = std::vector<Box>;

// Scopes deeper than this stay closed in a large drawing.
constexpr int kMaxDepth = 16;

// These give, by a node's id, whether it is shown.

std::vector<bool> WithoutTrivia(const FunctionBody& body) {
  std::vector<bool> shown(body.graph.size(), true);
  for (const auto& node : body.graph.nodes()) {
    const auto is_trivial = [&](const Node* before) {
      return IsRead(*before) ||
             (before->op() == "NoOp" && !shown[before->id()]);
    };
    if (IsVariable(*node) ||
        (node->op() == "NoOp" &&
         std::ranges::all_of(node->control_inputs(), is_trivial))) {
      shown[node->id()] = false;
    }
    for (const Port& input : node->inputs()) {
      if (IsSmallConstant(*input.node)) shown[input.node->id()] = false;
    }
  }
  for (const auto& node : body.graph.nodes()) {
    for (const Node* input : node->control_inputs()) {
      if (IsConstant(*input)) shown[input->id()] = true;
    }
    const bool only_looks = IsRead(*node) || (node->record() != nullptr &&
                                              node->record()->takes_functions);
    for (const Port& input : node->inputs()) {
      if (IsVariable(*input.node) && !only_looks)
        shown[input.node->id()] = true;
    }
  }
  return shown;
}

// Leaves out the weights, and what is computed from them alone.
std::vector<bool> WithoutWeights(const FunctionBody& body) {
  std::vector<bool> shown(body.graph.size());
  for (const auto& node : body.graph.nodes()) {
    if (IsVariable(*node) || IsRead(*node)) continue;
    shown[node->id()] =
        node->op() == "Placeholder" || node->record() == nullptr ||
        node->is_stateful() ||
        std::ranges::any_of(node->inputs(), [&](const Port& input) {
          return shown[input.node->id()];
        });
  }
  return shown;
}

// What is directly in `scope`, in the order of the graph.
Boxes Contents(const Box& scope) {
  const size_t start = scope.path.empty() ? 0 : scope.path.size() + 1;
  Boxes contents;
  absl::flat_hash_map<std::string_view, size_t> inner;
  for (const Node* node : scope.nodes) {
    const std::string_view name = node->name();
    const size_t slash = name.find('/', start + 1);
    if (slash == std::string_view::npos || node->op() == "Placeholder") {
      contents.push_back({name, false, {node}});
      continue;
    }
    const auto [entry, is_new] =
        inner.emplace(name.substr(0, slash), contents.size());
    if (is_new) contents.push_back({entry->first, true});
    contents[entry->second].nodes.push_back(node);
  }
  return contents;
}

// Opens all scopes if there is room for that. If not, and the picture is still
// nearly empty, it opens those that fit, or else the largest.
Boxes OneLevelDeeper(const Boxes& boxes, size_t max_boxes) {
  std::vector<Boxes> contents;
  size_t with_all_open = 0;
  for (const Box& box : boxes) {
    contents.push_back(box.is_scope ? Contents(box) : Boxes{box});
    with_all_open += contents.back().size();
  }
  std::vector<bool> opens(boxes.size(), with_all_open <= max_boxes);
  if (with_all_open > max_boxes && boxes.size() <= max_boxes / 4) {
    size_t count = boxes.size();
    for (size_t i = 0; i < boxes.size(); ++i) {
      const size_t more = contents[i].size() - 1;
      opens[i] = boxes[i].nodes.size() > 1 && count + more <= max_boxes;
      if (opens[i]) count += more;
    }
    if (std::ranges::count(opens, true) == 0 && count <= max_boxes / 16) {
      const auto size = [](const Box& box) { return box.nodes.size(); };
      opens[std::ranges::max_element(boxes, {}, size) - boxes.begin()] = true;
    }
  }
  Boxes deeper;
  for (size_t i = 0; i < boxes.size(); ++i) {
    if (!opens[i]) contents[i] = {boxes[i]};
    std::ranges::move(contents[i], std::back_inserter(deeper));
  }
  return deeper;
}

}  // namespace

Outline OutlineOf(const FunctionBody& function, int max_boxes, bool is_callee) {
  std::vector<bool> shown = WithoutTrivia(function);
  const bool is_large = std::ranges::count(shown, true) > max_boxes;
  if (is_large) shown = WithoutWeights(function);
  for (const auto& result : function.results)
    shown[result.port.node->id()] = true;

  if (is_callee) {
    const std::vector<int> uses = CountUses(function.graph);
    for (const Node* parameter : function.parameters) {
      if (uses[parameter->id()] == 0) shown[parameter->id()] = false;
    }
  }

  Outline outline;
  Box all = {"", true};
  for (const auto& node : function.graph.nodes()) {
    if (!shown[node->id()]) continue;
    all.nodes.push_back(node.get());
    outline.boxes.push_back({node->name(), false, {node.get()}});
  }
  if (std::ssize(all.nodes) > max_boxes) {
    outline.boxes = Contents(all);
    for (int depth = 1; depth < kMaxDepth; ++depth) {
      outline.boxes = OneLevelDeeper(outline.boxes, max_boxes);
    }
  }
  outline.box_of.assign(function.graph.size(), Outline::kHidden);
  for (int i = 0; i < std::ssize(outline.boxes); ++i) {
    for (const Node* node : outline.boxes[i].nodes)
      outline.box_of[node->id()] = i;
  }
  return outline;
}

}  // namespace unified
