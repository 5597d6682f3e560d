// What the loop passes ask of the functions of loops and branches.

#ifndef UNIFIED_API_SRC_EXEC_PASSES_LOOP_FUNCTIONS_H_
#define UNIFIED_API_SRC_EXEC_PASSES_LOOP_FUNCTIONS_H_

#include <cstddef>

#include "graph/graph_function.h"

namespace unified {

// What `port` is, before a short chain of Identity ops.
Port SourceOf(Port port);
// The function of an attribute, if it is complete and has so many parameters.
const GraphFunction* ClosedFunctionOf(const FunctionAttr& attr,
                                      size_t parameters);
// The body of a While, under the same conditions; null for any other node.
const GraphFunction* LoopBodyOf(const Node& node);
// Whether a loop's body passes that parameter on unchanged.
bool IsInvariant(const FunctionBody& body, size_t parameter);
// A function of `body` that takes all its parameters from its caller.
FunctionAttr AsAttr(FunctionBody body);

}  // namespace unified

#endif  // UNIFIED_API_SRC_EXEC_PASSES_LOOP_FUNCTIONS_H_
