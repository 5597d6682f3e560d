// Whether this thread's ops are being traced.

#ifndef UNIFIED_API_SRC_EXPR_CURRENT_TRACE_H_
#define UNIFIED_API_SRC_EXPR_CURRENT_TRACE_H_

#include "unified_api/tracing_context.h"

namespace unified {

// The current context, or the one under its tapes, if that is a trace.
TracingContext* CurrentTrace();

// Whether the current context is a tape.
bool IsTaping();

}  // namespace unified

#endif  // UNIFIED_API_SRC_EXPR_CURRENT_TRACE_H_
