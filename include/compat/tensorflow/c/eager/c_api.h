// Eager execution: ops that run at once on tensor handles.
//
// Threads may share contexts and handles; an op belongs to one thread at a
// time. Contexts, handles and ops may be deleted in any order.

#ifndef UNIFIED_API_INCLUDE_COMPAT_TENSORFLOW_C_EAGER_C_API_H_
#define UNIFIED_API_INCLUDE_COMPAT_TENSORFLOW_C_EAGER_C_API_H_

#include <stddef.h>
#include <stdint.h>

#include "tensorflow/c/c_api.h"
#include "tensorflow/c/c_api_macros.h"

#ifdef __cplusplus
extern "C" {
#endif

// ---- Contexts ----

// What to do with an input that is on another device than its op. With one
// device, that never happens.
enum TFE_ContextDevicePlacementPolicy TF_ENUM_BASE {
  TFE_DEVICE_PLACEMENT_EXPLICIT = 0,
  TFE_DEVICE_PLACEMENT_WARN = 1,
  TFE_DEVICE_PLACEMENT_SILENT = 2,  // The default.
  TFE_DEVICE_PLACEMENT_SILENT_FOR_INT32 = 3,
};
typedef enum TFE_ContextDevicePlacementPolicy TFE_ContextDevicePlacementPolicy;

typedef struct TFE_ContextOptions TFE_ContextOptions;

TF_CAPI_EXPORT TFE_ContextOptions* TFE_NewContextOptions(void);
TF_CAPI_EXPORT void TFE_DeleteContextOptions(TFE_ContextOptions* options);
// Takes a ConfigProto, for its thread counts and `allow_soft_placement`.
TF_CAPI_EXPORT void TFE_ContextOptionsSetConfig(TFE_ContextOptions* options,
                                                const void* proto,
                                                size_t length,
                                                TF_Status* status);
// Whether the context's own executor is asynchronous; see tfe_executor.h.
TF_CAPI_EXPORT void TFE_ContextOptionsSetAsync(TFE_ContextOptions* options,
                                               unsigned char enable);
TF_CAPI_EXPORT void TFE_ContextOptionsSetDevicePlacementPolicy(
    TFE_ContextOptions* options, TFE_ContextDevicePlacementPolicy policy);

// A device, its threads, and functions by name.
typedef struct TFE_Context TFE_Context;

// The options are copied; null stands for the defaults.
TF_CAPI_EXPORT TFE_Context* TFE_NewContext(const TFE_ContextOptions* options,
                                           TF_Status* status);
TF_CAPI_EXPORT void TFE_DeleteContext(TFE_Context* context);
// The caller deletes the list.
TF_CAPI_EXPORT TF_DeviceList* TFE_ContextListDevices(TFE_Context* context,
                                                     TF_Status* status);
// Forgets what was prepared for the ops that have run.
TF_CAPI_EXPORT void TFE_ContextClearCaches(TFE_Context* context);

// The policy for the calling thread, which starts as that of the options.
TF_CAPI_EXPORT void TFE_ContextSetThreadLocalDevicePlacementPolicy(
    TFE_Context* context, TFE_ContextDevicePlacementPolicy policy);
TF_CAPI_EXPORT TFE_ContextDevicePlacementPolicy
TFE_ContextGetDevicePlacementPolicy(TFE_Context* context);

// Lets ops name the function as their type or in an attribute. Adding it again
// does nothing; a different function of the same name is an error.
TF_CAPI_EXPORT void TFE_ContextAddFunction(TFE_Context* context,
                                           TF_Function* function,
                                           TF_Status* status);
// The same, for a serialized FunctionDef.
TF_CAPI_EXPORT void TFE_ContextAddFunctionDef(TFE_Context* context,
                                              const char* function_def,
                                              size_t length, TF_Status* status);
// TF_INVALID_ARGUMENT if there is no such function.
TF_CAPI_EXPORT void TFE_ContextRemoveFunction(TFE_Context* context,
                                              const char* name,
                                              TF_Status* status);
TF_CAPI_EXPORT unsigned char TFE_ContextHasFunction(TFE_Context* context,
                                                    const char* name);

// ---- Handles ----

// A value that ops take and give. Delete each handle that a function returns.
typedef struct TFE_TensorHandle TFE_TensorHandle;

// Shares the numbers of `tensor` or copies its strings; it may then be deleted.
TF_CAPI_EXPORT TFE_TensorHandle* TFE_NewTensorHandle(const TF_Tensor* tensor,
                                                     TF_Status* status);
TF_CAPI_EXPORT void TFE_DeleteTensorHandle(TFE_TensorHandle* handle);
// One more handle to the same value.
TF_CAPI_EXPORT TFE_TensorHandle* TFE_TensorHandleCopySharingTensor(
    TFE_TensorHandle* handle, TF_Status* status);
// The same, if `device_name` names the CPU; an error otherwise.
TF_CAPI_EXPORT TFE_TensorHandle* TFE_TensorHandleCopyToDevice(
    TFE_TensorHandle* handle, TFE_Context* context, const char* device_name,
    TF_Status* status);
// The value, which the caller deletes. Its memory is shared: only read it.
TF_CAPI_EXPORT TF_Tensor* TFE_TensorHandleResolve(TFE_TensorHandle* handle,
                                                  TF_Status* status);

TF_CAPI_EXPORT TF_DataType TFE_TensorHandleDataType(TFE_TensorHandle* handle);
// These three give -1 on failure.
TF_CAPI_EXPORT int TFE_TensorHandleNumDims(TFE_TensorHandle* handle,
                                           TF_Status* status);
TF_CAPI_EXPORT int64_t TFE_TensorHandleDim(TFE_TensorHandle* handle, int axis,
                                           TF_Status* status);
TF_CAPI_EXPORT int64_t TFE_TensorHandleNumElements(TFE_TensorHandle* handle,
                                                   TF_Status* status);

// The device that made the value, and the one whose memory holds it.
TF_CAPI_EXPORT const char* TFE_TensorHandleDeviceName(TFE_TensorHandle* handle,
                                                      TF_Status* status);
TF_CAPI_EXPORT const char* TFE_TensorHandleBackingDeviceName(
    TFE_TensorHandle* handle, TF_Status* status);

// ---- Ops ----

// One use of an op or a function: its inputs, its attributes and its device.
typedef struct TFE_Op TFE_Op;

// TF_NOT_FOUND if `type` names neither an op nor a function of the context.
TF_CAPI_EXPORT TFE_Op* TFE_NewOp(TFE_Context* context, const char* type,
                                 TF_Status* status);
TF_CAPI_EXPORT void TFE_DeleteOp(TFE_Op* op);

// Runs the op. `*num_outputs` is the room in `outputs`, and becomes the number
// of outputs, which the caller deletes; they are null on failure. With too
// little room nothing happens. Otherwise the op drops its inputs and keeps its
// attributes, so that it can be given new inputs and run again.
TF_CAPI_EXPORT void TFE_Execute(TFE_Op* op, TFE_TensorHandle** outputs,
                                int* num_outputs, TF_Status* status);

// These results belong to the op, and are valid until it changes.
TF_CAPI_EXPORT const char* TFE_OpGetName(const TFE_Op* op, TF_Status* status);
TF_CAPI_EXPORT TFE_Context* TFE_OpGetContext(const TFE_Op* op,
                                             TF_Status* status);
TF_CAPI_EXPORT const char* TFE_OpGetDevice(const TFE_Op* op, TF_Status* status);

// Fails only for a name that is malformed. TFE_Execute fails for a device other
// than the CPU, unless the context allows soft placement.
TF_CAPI_EXPORT void TFE_OpSetDevice(TFE_Op* op, const char* device_name,
                                    TF_Status* status);

// Add the next input, or the next one that is a list. The op keeps the values,
// so the caller may delete the handles.
TF_CAPI_EXPORT void TFE_OpAddInput(TFE_Op* op, TFE_TensorHandle* input,
                                   TF_Status* status);
TF_CAPI_EXPORT void TFE_OpAddInputList(TFE_Op* op, TFE_TensorHandle** inputs,
                                       int num_inputs, TF_Status* status);

// The inputs added so far, with lists flattened. The handles belong to the op.
TF_CAPI_EXPORT int TFE_OpGetFlatInputCount(const TFE_Op* op, TF_Status* status);
TF_CAPI_EXPORT TFE_TensorHandle* TFE_OpGetFlatInput(const TFE_Op* op, int index,
                                                    TF_Status* status);

// How many tensors the input or output of this name stands for, given the
// inputs and attributes so far; -1 on failure.
TF_CAPI_EXPORT int TFE_OpGetInputLength(TFE_Op* op, const char* input_name,
                                        TF_Status* status);
TF_CAPI_EXPORT int TFE_OpGetOutputLength(TFE_Op* op, const char* output_name,
                                         TF_Status* status);

// The kind of an attribute, of an op or of an op's type.
TF_CAPI_EXPORT TF_AttrType TFE_OpGetAttrType(TFE_Op* op, const char* attr_name,
                                             unsigned char* is_list,
                                             TF_Status* status);
TF_CAPI_EXPORT TF_AttrType TFE_OpNameGetAttrType(TFE_Context* context,
                                                 const char* type,
                                                 const char* attr_name,
                                                 unsigned char* is_list,
                                                 TF_Status* status);

// ---- Attributes ----
//
// The setters copy their arguments. One that has no status leaves its error for
// TFE_Execute to report. They ignore an attribute that the op does not have,
// and one that the inputs added so far already decide, such as "T" or "N".

TF_CAPI_EXPORT void TFE_OpSetAttrString(TFE_Op* op, const char* attr_name,
                                        const void* value, size_t length);
TF_CAPI_EXPORT void TFE_OpSetAttrInt(TFE_Op* op, const char* attr_name,
                                     int64_t value);
TF_CAPI_EXPORT void TFE_OpSetAttrFloat(TFE_Op* op, const char* attr_name,
                                       float value);
TF_CAPI_EXPORT void TFE_OpSetAttrBool(TFE_Op* op, const char* attr_name,
                                      unsigned char value);
TF_CAPI_EXPORT void TFE_OpSetAttrType(TFE_Op* op, const char* attr_name,
                                      TF_DataType value);
// -1 stands for an unknown rank in `num_dims`, and an unknown size in `dims`.
TF_CAPI_EXPORT void TFE_OpSetAttrShape(TFE_Op* op, const char* attr_name,
                                       const int64_t* dims, int num_dims,
                                       TF_Status* status);
TF_CAPI_EXPORT void TFE_OpSetAttrTensor(TFE_Op* op, const char* attr_name,
                                        TF_Tensor* tensor, TF_Status* status);
// The function that `value` calls, with the attributes set on `value`.
TF_CAPI_EXPORT void TFE_OpSetAttrFunction(TFE_Op* op, const char* attr_name,
                                          const TFE_Op* value);
// A function that the context has by the time the op runs.
TF_CAPI_EXPORT void TFE_OpSetAttrFunctionName(TFE_Op* op, const char* attr_name,
                                              const char* name, size_t length);

TF_CAPI_EXPORT void TFE_OpSetAttrStringList(TFE_Op* op, const char* attr_name,
                                            const void* const* values,
                                            const size_t* lengths, int count);
TF_CAPI_EXPORT void TFE_OpSetAttrIntList(TFE_Op* op, const char* attr_name,
                                         const int64_t* values, int count);
TF_CAPI_EXPORT void TFE_OpSetAttrFloatList(TFE_Op* op, const char* attr_name,
                                           const float* values, int count);
TF_CAPI_EXPORT void TFE_OpSetAttrBoolList(TFE_Op* op, const char* attr_name,
                                          const unsigned char* values,
                                          int count);
TF_CAPI_EXPORT void TFE_OpSetAttrTypeList(TFE_Op* op, const char* attr_name,
                                          const TF_DataType* values, int count);
TF_CAPI_EXPORT void TFE_OpSetAttrShapeList(TFE_Op* op, const char* attr_name,
                                           const int64_t** dims,
                                           const int* num_dims, int count,
                                           TF_Status* status);
TF_CAPI_EXPORT void TFE_OpSetAttrFunctionList(TFE_Op* op, const char* attr_name,
                                              const TFE_Op** values, int count);

// How a tensor lies on its device, which here is always as its shape says. The
// getters give -1 for an axis that is not there.
typedef struct TFE_TensorDebugInfo TFE_TensorDebugInfo;
TF_CAPI_EXPORT TFE_TensorDebugInfo* TFE_TensorHandleTensorDebugInfo(
    TFE_TensorHandle* handle, TF_Status* status);
TF_CAPI_EXPORT void TFE_DeleteTensorDebugInfo(TFE_TensorDebugInfo* info);
TF_CAPI_EXPORT int TFE_TensorDebugInfoOnDeviceNumDims(
    TFE_TensorDebugInfo* info);
TF_CAPI_EXPORT int64_t TFE_TensorDebugInfoOnDeviceDim(TFE_TensorDebugInfo* info,
                                                      int axis);

// Whether the context collects the functions that its ops run. Disabling drops
// those that it has.
TF_CAPI_EXPORT void TFE_ContextEnableRunMetadata(TFE_Context* context);
TF_CAPI_EXPORT void TFE_ContextDisableRunMetadata(TFE_Context* context);
// Does TFE_ContextAsyncWait, and then moves their graphs, as a RunMetadata,
// into the empty `buffer`.
TF_CAPI_EXPORT void TFE_ContextExportRunMetadata(TFE_Context* context,
                                                 TF_Buffer* buffer,
                                                 TF_Status* status);

// TensorFlow frees some objects when a step ends. Here they end with their last
// handle, so a step changes nothing.
TF_CAPI_EXPORT void TFE_ContextStartStep(TFE_Context* context);
TF_CAPI_EXPORT void TFE_ContextEndStep(TFE_Context* context);

#ifdef __cplusplus
}  // extern "C"
#endif

#endif  // UNIFIED_API_INCLUDE_COMPAT_TENSORFLOW_C_EAGER_C_API_H_
