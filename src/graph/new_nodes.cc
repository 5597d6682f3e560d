#include "graph/new_nodes.h"

#include <algorithm>
#include <string>
#include <string_view>
#include <utility>

#include "absl/strings/ascii.h"
#include "core/op_record.h"
#include "core/status.h"

namespace unified {

absl::StatusOr<Node*> AddOp(Graph& graph, std::string_view op, NodeSpec spec) {
  spec.record = OpRegistry::Global().Find(op);
  if (spec.record == nullptr) return OpRegistry::Global().UnknownOp(op);
  spec.name = graph.UniqueName(spec.name);
  return graph.Add(std::move(spec));
}

Node* AddParameter(Graph& graph, const Spec& spec) {
  return graph.AddChecked(
      {.name = graph.UniqueName(spec.name),
       .record = OpRegistry::Global().Find("Placeholder"),
       .attrs = {{"dtype", spec.dtype}, {"shape", spec.shape}}},
      {{spec.dtype, spec.shape}});
}

std::string AsNodeName(std::string name, std::string_view prefix) {
  if (CheckNodeName(name).ok()) return name;
  std::ranges::replace_if(
      name, [](char c) { return !absl::ascii_isalnum(c) && c != '/'; }, '_');
  return CheckNodeName(name).ok() ? name : Cat(prefix, name);
}

}  // namespace unified
