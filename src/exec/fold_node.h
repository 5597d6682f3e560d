// Computing one node at once, where that is safe and cheap.

#ifndef UNIFIED_API_SRC_EXEC_FOLD_NODE_H_
#define UNIFIED_API_SRC_EXEC_FOLD_NODE_H_

#include <cstddef>
#include <optional>

#include "core/kernel_host.h"
#include "exec/executor.h"
#include "graph/graph.h"

namespace unified {

// Computes `node` from constant inputs with the executor's own kernels. Gives
// nothing if the node has effects, calls functions, fails, or its outputs would
// take more than `max_bytes`: it is then left to run in its turn. What it
// computes is in host memory.
std::optional<ArrayList> TryFold(const Node& node, ArrayRefs inputs,
                                 size_t max_bytes, Executor& executor);

}  // namespace unified

#endif  // UNIFIED_API_SRC_EXEC_FOLD_NODE_H_
