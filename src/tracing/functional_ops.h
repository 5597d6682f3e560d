// Branches and loops as single ops, in any context. Everything here throws
// Error.

#ifndef UNIFIED_API_SRC_TRACING_FUNCTIONAL_OPS_H_
#define UNIFIED_API_SRC_TRACING_FUNCTIONAL_OPS_H_

#include <vector>

#include "absl/types/span.h"
#include "unified_api/control_flow.h"

namespace unified::internal {

// Execute an If (or else a Case) or a While of functions that have been traced
// in the current context. What they capture becomes its inputs.
std::vector<Tensor> EmitBranches(bool is_if, const Tensor& selector,
                                 absl::Span<const FunctionPtr> functions,
                                 SourceLocation location);
std::vector<Tensor> EmitLoop(const FunctionPtr& condition,
                             const FunctionPtr& body,
                             std::vector<Tensor> values,
                             SourceLocation location);

// Trace the callables, and then do the same.
std::vector<Tensor> TraceBranches(bool is_if, const Tensor& selector,
                                  int num_branches, FlatBranches branches,
                                  SourceLocation location);
std::vector<Tensor> TraceLoop(FlatBody condition, FlatBody body,
                              std::vector<Tensor> values,
                              SourceLocation location);

}  // namespace unified::internal

#endif  // UNIFIED_API_SRC_TRACING_FUNCTIONAL_OPS_H_
