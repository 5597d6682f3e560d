// The whole API, but for the headers that need another library: casting.h
// (LLVM), dlpack.h (DLPack) and mpi_world.h (MPI).
//
// Source that uses it keeps compiling and working with later releases, which
// may add names, overloads, defaulted parameters and fields of options. These
// carry no promise:
//
//   - whatever is in unified::internal,
//   - the classes that these headers declare but do not define, and
//   - the members and parameters whose types name either.

#ifndef UNIFIED_API_UNIFIED_API_H_
#define UNIFIED_API_UNIFIED_API_H_

#include "unified_api/abstract_context.h"
#include "unified_api/abstract_function.h"
#include "unified_api/abstract_operation.h"
#include "unified_api/abstract_tensor_handle.h"
#include "unified_api/array.h"
#include "unified_api/async_executor.h"
#include "unified_api/attr.h"
#include "unified_api/autodiff.h"
#include "unified_api/cancellation.h"
#include "unified_api/checkpoint.h"
#include "unified_api/collectives.h"
#include "unified_api/control_flow.h"
#include "unified_api/custom_device.h"
#include "unified_api/custom_op.h"
#include "unified_api/debugging.h"
#include "unified_api/dtype.h"
#include "unified_api/eager_context.h"
#include "unified_api/error.h"
#include "unified_api/file_access.h"
#include "unified_api/function.h"
#include "unified_api/generator.h"
#include "unified_api/gradient.h"
#include "unified_api/gradient_check.h"
#include "unified_api/graph_context.h"
#include "unified_api/limits.h"
#include "unified_api/literal.h"
#include "unified_api/lookup_table.h"
#include "unified_api/monitoring.h"
#include "unified_api/numpy.h"
#include "unified_api/operand.h"
#include "unified_api/ops.h"
#include "unified_api/optimizer.h"
#include "unified_api/outputs.h"
#include "unified_api/parallel_device.h"
#include "unified_api/raw_op.h"
#include "unified_api/ref.h"
#include "unified_api/runtime.h"
#include "unified_api/safetensors.h"
#include "unified_api/saved_model.h"
#include "unified_api/scopes.h"
#include "unified_api/shape.h"
#include "unified_api/source_location.h"
#include "unified_api/structure.h"
#include "unified_api/tape_context.h"
#include "unified_api/tensor.h"
#include "unified_api/tensor_list.h"
#include "unified_api/testing.h"
#include "unified_api/trace.h"
#include "unified_api/traceable.h"
#include "unified_api/tracing_context.h"
#include "unified_api/variable.h"
#include "unified_api/version.h"

#endif  // UNIFIED_API_UNIFIED_API_H_
