#include "graph/old/upgrade.h"

#include <algorithm>
#include <utility>
#include <vector>

#include "core/status.h"
#include "graph/old/rewrites.h"
#include "graph/passes.h"
#include "ops/old_ops.h"

namespace unified {
namespace {

bool IsOld(const NodePtr& node) {
  return node->record() != nullptr && IsOldOp(*node->record());
}

bool IsArray(const NodePtr& node) { return node->op() == "TensorArrayV3"; }

}  // namespace

absl::StatusOr<FunctionBody> UpgradeOldForms(FunctionBody body) {
  const bool has_arrays = std::ranges::any_of(body.graph.nodes(), IsArray);
  const bool has_old_ops = std::ranges::any_of(body.graph.nodes(), IsOld);
  if (!has_arrays && !has_old_ops) return body;
  // An old update that nothing needs does not run, but its twin would.
  if (HasUnusedNodes(body)) body = Prune(body);
  if (has_arrays) {
    UNIFIED_ASSIGN_OR_RETURN(body, ArraysToLists(body));
  }
  if (!has_old_ops) return body;

  std::vector<FetchedVariable> fetched;
  UNIFIED_ASSIGN_OR_RETURN(body, ReferencesToResources(body, fetched));
  DissolveSingleTurns(body.graph);
  UNIFIED_ASSIGN_OR_RETURN(body, FramesToFunctions(std::move(body)));
  for (const auto& [result, dtype] : fetched) {
    Port& port = body.results[result].port;
    UNIFIED_ASSIGN_OR_RETURN(Node * read,
                             AppendOp(body.graph, "ReadVariableOp",
                                      {.name = port.node->name() + "/value",
                                       .inputs = {port},
                                       .attrs = {{"dtype", dtype}}}));
    port = {read};
  }
  return body;
}

}  // namespace unified
