// Rewrites that move work out of loops and branches. They keep every bit, and
// what fails still fails in the same turn.

#ifndef UNIFIED_API_SRC_EXEC_PASSES_LOOP_PASSES_H_
#define UNIFIED_API_SRC_EXEC_PASSES_LOOP_PASSES_H_

#include <cstdint>
#include <optional>

#include "absl/types/span.h"
#include "graph/graph_function.h"
#include "unified_api/array.h"

namespace unified {

// For each pass over one function, many of whose nodes may share a large
// callee.
inline constexpr int64_t kMostCopiedNodes = int64_t{1} << 16;

// Where a While multiplies an item of an unstacked tensor by the same matrix in
// every turn, as an RNN does with its inputs, multiplies all items at once
// before it. Gives nothing if there is no such loop.
std::optional<FunctionBody> BatchLoopProducts(const FunctionBody& body);

// Gives a loop or a branch functions of its own, in which the large constants
// that it always passes are constants too, and so are packed once. `inputs` has
// a value for each constant input. Copying a node uses up one of `budget`.
void BindConstants(Node& node, absl::Span<const Array> inputs, int64_t& budget);

}  // namespace unified

#endif  // UNIFIED_API_SRC_EXEC_PASSES_LOOP_PASSES_H_
