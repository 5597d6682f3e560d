#include "graph/rename.h"

#include <algorithm>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "graph/body_copier.h"
#include "graph/merge.h"

namespace unified {
namespace {

// TensorFlow refuses a node that asks to be placed with one that is not there.
void RenameColocations(const Graph& source, absl::Span<const std::string> names,
                       AttrMap& attrs) {
  const auto* entries = attrs.FindAs<std::vector<std::string>>(kColocationAttr);
  if (entries == nullptr) return;
  std::vector<std::string> renamed;
  for (const std::string& entry : *entries) {
    if (!entry.starts_with(kColocationPrefix)) {
      renamed.push_back(entry);
    } else if (const Node* node =
                   source.Find(entry.substr(kColocationPrefix.size()))) {
      renamed.push_back(std::string(kColocationPrefix) + names[node->id()]);
    }
  }
  if (renamed.empty()) {
    attrs.Erase(kColocationAttr);
  } else {
    attrs.Set(kColocationAttr, std::move(renamed));
  }
}

}  // namespace

FunctionBody Renamed(const FunctionBody& body, absl::Span<Node* const> order,
                     absl::Span<const std::string> names) {
  FunctionBody renamed;
  BodyCopier copier(body.graph, renamed.graph);
  for (const Node* node : order) {
    NodeSpec spec = copier.MapSpec(*node);
    spec.name = names[node->id()];
    RenameColocations(body.graph, names, spec.attrs);
    copier.Copy(*node, std::move(spec));
  }
  copier.FinishAs(body, renamed);
  return renamed;
}

bool CanBeSpelled(std::string_view name) {
  return !name.empty() && name[0] != '^' && name.find(':') == name.npos;
}

FunctionBody WithSpellableNames(FunctionBody body) {
  if (std::ranges::all_of(body.graph.nodes(), CanBeSpelled, &Node::name)) {
    return body;
  }
  std::vector<Node*> order;
  std::vector<std::string> names;
  for (const auto& node : body.graph.nodes()) {
    order.push_back(node.get());
    std::string& name = names.emplace_back(node->name());
    if (CanBeSpelled(name)) continue;
    std::ranges::replace(name, ':', '_');
    name = body.graph.UniqueName(CanBeSpelled(name) ? name : "node" + name);
  }
  return Renamed(body, order, names);
}

}  // namespace unified
