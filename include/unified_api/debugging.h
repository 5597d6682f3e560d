// Seeing what a context runs, and where.

#ifndef UNIFIED_API_DEBUGGING_H_
#define UNIFIED_API_DEBUGGING_H_

#include <vector>

#include "unified_api/abstract_function.h"

namespace unified {

class EagerContext;

// It may be called on any thread, and on several at once.
using LogListener = void (*)(const char* text);

// For the rest of the process, the listeners get the library's log and what
// PrintV2 prints, instead of the standard streams.
void AddLogListener(LogListener listener);

// Whether each eager op and call of `context` logs a line with its device.
void SetPlacementLogging(EagerContext& context, bool enabled);

// Whether `context` keeps the functions that its eager ops run: the callees of
// calls, and those that branches and loops are given. Turning it off drops
// them.
void SetFunctionCollection(EagerContext& context, bool enabled);
// Each once, in the order of their first runs since the last were taken.
std::vector<FunctionPtr> CollectedFunctions(EagerContext& context);
// The same, after which `context` no longer keeps them.
std::vector<FunctionPtr> TakeCollectedFunctions(EagerContext& context);

}  // namespace unified

#endif  // UNIFIED_API_DEBUGGING_H_
