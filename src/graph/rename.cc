#include "graph/rename.h"

#include <string>
#include <string_view>
#include <utility>
#include <vector>

namespace unified {
namespace {

constexpr std::string_view kClassAttr = "_class";
constexpr std::string_view kPrefix = "loc:@";

// TensorFlow refuses a graph that asks to be placed with a node that it lacks.
void RenameColocations(const Graph& source, const std::vector<Node*>& copies,
                       AttrMap& attrs) {
  const auto* entries = attrs.FindAs<std::vector<std::string>>(kClassAttr);
  if (entries == nullptr) return;
  std::vector<std::string> renamed;
  for (const std::string& entry : *entries) {
    if (!entry.starts_with(kPrefix)) {
      renamed.push_back(entry);
    } else if (const Node* node = source.Find(entry.substr(kPrefix.size()));
               node != nullptr && copies[node->id()] != nullptr) {
      renamed.push_back(std::string(kPrefix) + copies[node->id()]->name());
    }
  }
  if (renamed.empty()) {
    attrs.Erase(kClassAttr);
  } else {
    attrs.Set(kClassAttr, std::move(renamed));
  }
}

}  // namespace

std::vector<Node*> CopyRenamed(const Graph& source, absl::Span<Node* const> nodes,
                               absl::Span<const std::string> names,
                               Graph& graph) {
  std::vector<Node*> copies(source.size());
  for (const Node* node : nodes) {
    NodeSpec spec = node->spec();
    spec.name = names[node->id()];
    copies[node->id()] = graph.AddChecked(std::move(spec), node->outputs());
  }
  // Rewiring comes last because of back edges.
  for (const Node* node : nodes) {
    Node& copy = *copies[node->id()];
    for (Port& input : copy.mutable_inputs()) {
      input.node = copies[input.node->id()];
    }
    for (Node*& input : copy.mutable_control_inputs()) {
      input = copies[input->id()];
    }
    RenameColocations(source, copies, copy.mutable_attrs());
  }
  return copies;
}

}  // namespace unified
