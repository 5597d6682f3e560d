#include "graph/rename.h"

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

}  // namespace unified
