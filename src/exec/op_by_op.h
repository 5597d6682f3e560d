// Running a function without a plan of its own.
//
// Planning costs several times as much per node as a small eager op, which
// finds the plan of an earlier op with the same shapes. So a call whose shapes
// may never come again, as with a growing sequence, is quicker this way.

#ifndef UNIFIED_API_SRC_EXEC_OP_BY_OP_H_
#define UNIFIED_API_SRC_EXEC_OP_BY_OP_H_

#include <optional>

#include "core/kernel_host.h"
#include "exec/prepared_function.h"

namespace unified {

// Whether the function has no effects or calls, and enough light nodes to gain.
bool SuitsOpByOp(const PreparedFunction& function);

// The results for `arguments`, which fit the parameters. Gives nothing if an op
// fails, or a value is so large that fusion would pay for planning. A plan can
// then start over.
std::optional<ArrayList> TryOpByOp(const PreparedFunction& function,
                                   ArrayRefs arguments, Executor& executor);

}  // namespace unified

#endif  // UNIFIED_API_SRC_EXEC_OP_BY_OP_H_
