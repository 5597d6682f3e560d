// Running eager ops in the background. Part of eager/c_api_experimental.h.

#ifndef UNIFIED_API_INCLUDE_COMPAT_TENSORFLOW_C_EAGER_TFE_EXECUTOR_H_
#define UNIFIED_API_INCLUDE_COMPAT_TENSORFLOW_C_EAGER_TFE_EXECUTOR_H_

#include <stdbool.h>

#include "tensorflow/c/c_api_macros.h"
#include "tensorflow/c/eager/c_api.h"

#ifdef __cplusplus
extern "C" {
#endif

// On an asynchronous executor, TFE_Execute checks dtypes, attributes and the
// device, queues the op, and returns handles that do not have their values yet.
// Ops take those at once, and whatever reads one waits.
//
// If an op fails, its outputs and those of all that are queued give its error
// for good. TFE_Execute gives it too, until it is cleared.
typedef struct TFE_Executor TFE_Executor;

// TFE_Execute waits while `in_flight_nodes_limit` ops are unfinished; 0 is no
// limit. `enable_streaming_enqueue` is for remote devices, and changes nothing.
TF_CAPI_EXPORT TFE_Executor* TFE_NewExecutor(bool is_async,
                                             bool enable_streaming_enqueue,
                                             int in_flight_nodes_limit);
// Deleting the last reference waits for the queued ops. Threads that used the
// executor then return to their context's own.
TF_CAPI_EXPORT void TFE_DeleteExecutor(TFE_Executor* executor);
TF_CAPI_EXPORT bool TFE_ExecutorIsAsync(TFE_Executor* executor);

// Waits for the ops queued so far, and gives the error, which stays.
TF_CAPI_EXPORT void TFE_ExecutorWaitForAllPendingNodes(TFE_Executor* executor,
                                                       TF_Status* status);
TF_CAPI_EXPORT void TFE_ExecutorClearError(TFE_Executor* executor);

// Chooses the executor of this thread's ops on `context`. The caller keeps it.
// Null returns to the context's own.
TF_CAPI_EXPORT void TFE_ContextSetExecutorForThread(TFE_Context* context,
                                                    TFE_Executor* executor);
// A new reference to that one, for the caller to delete.
TF_CAPI_EXPORT TFE_Executor* TFE_ContextGetExecutorForThread(
    TFE_Context* context);

// Waits for the context's own executor and those of all its threads. Gives the
// first error, and clears them all.
TF_CAPI_EXPORT void TFE_ContextAsyncWait(TFE_Context* context,
                                         TF_Status* status);

#ifdef __cplusplus
}  // extern "C"
#endif

#endif  // UNIFIED_API_INCLUDE_COMPAT_TENSORFLOW_C_EAGER_TFE_EXECUTOR_H_
