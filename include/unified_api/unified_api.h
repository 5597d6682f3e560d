// The whole API, but for casting.h, dlpack.h and testing.h.

#ifndef UNIFIED_API_UNIFIED_API_H_
#define UNIFIED_API_UNIFIED_API_H_

#include "unified_api/abstract_context.h"
#include "unified_api/abstract_function.h"
#include "unified_api/abstract_operation.h"
#include "unified_api/abstract_tensor_handle.h"
#include "unified_api/array.h"
#include "unified_api/attr.h"
#include "unified_api/control_flow.h"
#include "unified_api/dtype.h"
#include "unified_api/eager_context.h"
#include "unified_api/error.h"
#include "unified_api/function.h"
#include "unified_api/generator.h"
#include "unified_api/graph_context.h"
#include "unified_api/literal.h"
#include "unified_api/numpy.h"
#include "unified_api/operand.h"
#include "unified_api/ops.h"
#include "unified_api/outputs.h"
#include "unified_api/raw_op.h"
#include "unified_api/ref.h"
#include "unified_api/runtime.h"
#include "unified_api/scopes.h"
#include "unified_api/shape.h"
#include "unified_api/source_location.h"
#include "unified_api/structure.h"
#include "unified_api/tensor.h"
#include "unified_api/tensor_list.h"
#include "unified_api/trace.h"
#include "unified_api/traceable.h"
#include "unified_api/tracing_context.h"
#include "unified_api/variable.h"
#include "unified_api/version.h"

#endif  // UNIFIED_API_UNIFIED_API_H_
