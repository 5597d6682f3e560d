// Rewrites of function bodies. None changes a result's bits or the order of
// effects. Each takes time linear in its output, and none recurses.

#ifndef UNIFIED_API_SRC_GRAPH_PASSES_H_
#define UNIFIED_API_SRC_GRAPH_PASSES_H_

#include "absl/status/statusor.h"
#include "graph/graph_function.h"

namespace unified {

// Replaces calls, at any depth, by the callee's nodes under "call/name". A call
// of a function that is not closed stays, unless `even_if_open`.
absl::StatusOr<FunctionBody> InlineCalls(const FunctionBody& body,
                                         bool even_if_open = false);

// Drops the nodes that no result, control result or stateful node depends on.
// Parameters stay.
FunctionBody Prune(const FunctionBody& body);
// Whether Prune would drop any; asking is much cheaper than its copy.
bool HasUnusedNodes(const FunctionBody& body);

// Keeps one of each set of stateless nodes with the same op, attributes and
// inputs.
FunctionBody ShareCommonSubexpressions(const FunctionBody& body);

}  // namespace unified

#endif  // UNIFIED_API_SRC_GRAPH_PASSES_H_
