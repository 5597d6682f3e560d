// Stopping ops that are running. Part of eager/c_api_experimental.h.

#ifndef UNIFIED_API_INCLUDE_COMPAT_TENSORFLOW_C_EAGER_TFE_CANCELLATION_H_
#define UNIFIED_API_INCLUDE_COMPAT_TENSORFLOW_C_EAGER_TFE_CANCELLATION_H_

#include <stdbool.h>
#include <stdint.h>

#include "tensorflow/c/c_api_macros.h"
#include "tensorflow/c/eager/c_api.h"

#ifdef __cplusplus
extern "C" {
#endif

// A request to stop, which is never taken back. Any threads may share one.
typedef struct TFE_CancellationManager TFE_CancellationManager;
// Names one callback of a manager.
typedef int64_t TFE_CancellationToken;
typedef struct TFE_CancelCallback {
  void (*callback)(void* context);
  void* context;
} TFE_CancelCallback;

TF_CAPI_EXPORT TFE_CancellationManager* TFE_NewCancellationManager(void);
// Cancels first. Ops that were given the manager may outlive it.
TF_CAPI_EXPORT void TFE_DeleteCancellationManager(
    TFE_CancellationManager* manager);

// Until it is reset, `op` fails with TF_CANCELLED once `manager` is cancelled,
// and stops if it is running. A null `manager` undoes this.
TF_CAPI_EXPORT void TFE_OpSetCancellationManager(
    TFE_Op* op, TFE_CancellationManager* manager, TF_Status* status);

// Tells the ops to stop, and calls the callbacks on this thread. It does not
// wait for the ops. Later calls do nothing.
TF_CAPI_EXPORT void TFE_CancellationManagerStartCancel(
    TFE_CancellationManager* manager);
// Whether the callbacks are being called, and whether that is over.
TF_CAPI_EXPORT bool TFE_CancellationManagerIsCancelling(
    TFE_CancellationManager* manager);
TF_CAPI_EXPORT bool TFE_CancellationManagerIsCancelled(
    TFE_CancellationManager* manager);

// One that the manager has not given before.
TF_CAPI_EXPORT TFE_CancellationToken
TFE_CancellationManagerGetToken(TFE_CancellationManager* manager);
// Replaces the token's callback. Returns false, and never calls it, if
// cancelling has begun. `name` is not used.
TF_CAPI_EXPORT bool TFE_CancellationManagerRegisterCallback(
    TFE_CancellationManager* manager, TFE_CancellationToken token,
    const TFE_CancelCallback* callback, const char* name);
// These return false if cancelling has begun, and else the callback will not be
// called. The first also waits for the callbacks that another thread is
// calling.
TF_CAPI_EXPORT bool TFE_CancellationManagerDeregisterCallback(
    TFE_CancellationManager* manager, TFE_CancellationToken token);
TF_CAPI_EXPORT bool TFE_CancellationManagerTryDeregisterCallback(
    TFE_CancellationManager* manager, TFE_CancellationToken token);

#ifdef __cplusplus
}  // extern "C"
#endif

#endif  // UNIFIED_API_INCLUDE_COMPAT_TENSORFLOW_C_EAGER_TFE_CANCELLATION_H_
