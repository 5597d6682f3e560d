// Part of c_api.h: running graphs.

#ifndef TENSORFLOW_C_TF_SESSION_H_
#define TENSORFLOW_C_TF_SESSION_H_

#include <stddef.h>
#include <stdint.h>

#include "tensorflow/c/c_api_macros.h"
#include "tensorflow/c/tf_buffer.h"
#include "tensorflow/c/tf_graph.h"
#include "tensorflow/c/tf_status.h"
#include "tensorflow/c/tf_tensor.h"

#ifdef __cplusplus
extern "C" {
#endif

typedef struct TF_SessionOptions TF_SessionOptions;

TF_CAPI_EXPORT TF_SessionOptions* TF_NewSessionOptions(void);
TF_CAPI_EXPORT void TF_DeleteSessionOptions(TF_SessionOptions* options);
// Sessions run in this process, so TF_NewSession takes only the targets
// "" and "local".
TF_CAPI_EXPORT void TF_SetTarget(TF_SessionOptions* options,
                                 const char* target);
// Takes a ConfigProto, for its thread counts.
TF_CAPI_EXPORT void TF_SetConfig(TF_SessionOptions* options, const void* proto,
                                 size_t proto_len, TF_Status* status);

// Any number of threads may run one session at once.
typedef struct TF_Session TF_Session;

// Null on failure. The session keeps `graph` alive, and sees its later changes.
TF_CAPI_EXPORT TF_Session* TF_NewSession(TF_Graph* graph,
                                         const TF_SessionOptions* opts,
                                         TF_Status* status);
// A session on the graph of the SavedModel in `export_dir` that has exactly
// these tags, with its variables restored and its init op run. That graph goes
// into `graph`, which must be empty. `meta_graph_def` is null, or an empty
// buffer that gets the MetaGraphDef with the signatures and the saver.
// `run_options` is as for TF_SessionRun. Null on failure.
TF_CAPI_EXPORT TF_Session* TF_LoadSessionFromSavedModel(
    const TF_SessionOptions* session_options, const TF_Buffer* run_options,
    const char* export_dir, const char* const* tags, int tags_len,
    TF_Graph* graph, TF_Buffer* meta_graph_def, TF_Status* status);
// Makes later runs fail.
TF_CAPI_EXPORT void TF_CloseSession(TF_Session* session, TF_Status* status);
// The session need not be closed, but no run may be under way.
TF_CAPI_EXPORT void TF_DeleteSession(TF_Session* session, TF_Status* status);

// Computes `outputs` and runs `target_opers`, with `input_values` standing in
// for `inputs`, which may be any tensors of the graph. Nothing else runs.
//
// The caller keeps the input values, and deletes the output values; on failure
// those are null. `run_options` is null or holds a RunOptions message, and
// `run_metadata` is null or an empty buffer.
//
// It stops with TF_DEADLINE_EXCEEDED after the options' `timeout_in_ms`, or
// else the config's `operation_timeout_in_ms`, and with TF_CANCELLED if the
// session is closed meanwhile.
TF_CAPI_EXPORT void TF_SessionRun(
    TF_Session* session, const TF_Buffer* run_options, const TF_Output* inputs,
    TF_Tensor* const* input_values, int ninputs, const TF_Output* outputs,
    TF_Tensor** output_values, int noutputs,
    const TF_Operation* const* target_opers, int ntargets,
    TF_Buffer* run_metadata, TF_Status* status);

// A partial run is one run spread over several calls, each of which feeds and
// fetches some of what the setup announced, once. No operation runs twice.
// `*handle` is null on failure; otherwise the caller deletes it.
TF_CAPI_EXPORT void TF_SessionPRunSetup(TF_Session* session,
                                        const TF_Output* inputs, int ninputs,
                                        const TF_Output* outputs, int noutputs,
                                        const TF_Operation* const* target_opers,
                                        int ntargets, const char** handle,
                                        TF_Status* status);
TF_CAPI_EXPORT void TF_SessionPRun(TF_Session* session, const char* handle,
                                   const TF_Output* inputs,
                                   TF_Tensor* const* input_values, int ninputs,
                                   const TF_Output* outputs,
                                   TF_Tensor** output_values, int noutputs,
                                   const TF_Operation* const* target_opers,
                                   int ntargets, TF_Status* status);
TF_CAPI_EXPORT void TF_DeletePRunHandle(const char* handle);

// The devices that a session or an eager context computes on.
typedef struct TF_DeviceList TF_DeviceList;

// The caller deletes the list.
TF_CAPI_EXPORT TF_DeviceList* TF_SessionListDevices(TF_Session* session,
                                                    TF_Status* status);
TF_CAPI_EXPORT void TF_DeleteDeviceList(TF_DeviceList* list);
TF_CAPI_EXPORT int TF_DeviceListCount(const TF_DeviceList* list);
// An index out of range fails, with null, null, -1 and 0. The strings belong to
// the list.
TF_CAPI_EXPORT const char* TF_DeviceListName(const TF_DeviceList* list,
                                             int index, TF_Status* status);
TF_CAPI_EXPORT const char* TF_DeviceListType(const TF_DeviceList* list,
                                             int index, TF_Status* status);
TF_CAPI_EXPORT int64_t TF_DeviceListMemoryBytes(const TF_DeviceList* list,
                                                int index, TF_Status* status);
TF_CAPI_EXPORT uint64_t TF_DeviceListIncarnation(const TF_DeviceList* list,
                                                 int index, TF_Status* status);

#ifdef __cplusplus
}  // extern "C"
#endif

#endif  // TENSORFLOW_C_TF_SESSION_H_
