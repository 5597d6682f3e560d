// Functions of eager execution that TensorFlow keeps apart from eager/c_api.h.

#ifndef UNIFIED_API_INCLUDE_COMPAT_TENSORFLOW_C_EAGER_C_API_EXPERIMENTAL_H_
#define UNIFIED_API_INCLUDE_COMPAT_TENSORFLOW_C_EAGER_C_API_EXPERIMENTAL_H_

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "tensorflow/c/c_api.h"
#include "tensorflow/c/c_api_macros.h"
#include "tensorflow/c/eager/c_api.h"
#include "tensorflow/c/eager/tfe_cancellation.h"
#include "tensorflow/c/eager/tfe_custom_devices.h"
#include "tensorflow/c/eager/tfe_debug_info.h"
#include "tensorflow/c/eager/tfe_executor.h"
#include "tensorflow/c/eager/tfe_monitoring.h"

#ifdef __cplusplus
extern "C" {
#endif

// Asks for a runtime that TensorFlow has withdrawn: TFE_NewContext then fails
// with TF_UNIMPLEMENTED, as it does there.
TF_CAPI_EXPORT void TFE_ContextOptionsSetTfrt(TFE_ContextOptions* options,
                                              bool use_tfrt);

// Whether ops that ask for another device of this process run on the CPU.
TF_CAPI_EXPORT void TFE_ContextSetSoftDevicePlacement(TFE_Context* context,
                                                      unsigned char enable,
                                                      TF_Status* status);

// A function of the context, for the caller to delete, or its FunctionDef, in a
// buffer that must be empty. TF_NOT_FOUND if there is none of that name.
TF_CAPI_EXPORT TF_Function* TFE_ContextGetFunction(TFE_Context* context,
                                                   const char* name,
                                                   TF_Status* status);
TF_CAPI_EXPORT void TFE_ContextGetFunctionDef(TFE_Context* context,
                                              const char* name,
                                              TF_Buffer* buffer,
                                              TF_Status* status);

// TF_AllocateTensor, with as many bytes as the shape needs.
TF_CAPI_EXPORT TF_Tensor* TFE_AllocateHostTensor(TFE_Context* context,
                                                 TF_DataType dtype,
                                                 const int64_t* dims,
                                                 int num_dims,
                                                 TF_Status* status);

// The same as TFE_NewTensorHandle.
TF_CAPI_EXPORT TFE_TensorHandle* TFE_NewTensorHandleFromTensor(
    TFE_Context* context, TF_Tensor* tensor, TF_Status* status);

// The last two parts of the device's name: "CPU" and 0.
TF_CAPI_EXPORT const char* TFE_TensorHandleDeviceType(TFE_TensorHandle* handle,
                                                      TF_Status* status);
TF_CAPI_EXPORT int TFE_TensorHandleDeviceID(TFE_TensorHandle* handle,
                                            TF_Status* status);

// Waits for the op that gives the handle its value, and tells how that ended.
TF_CAPI_EXPORT void TFE_TensorHandleGetStatus(TFE_TensorHandle* handle,
                                              TF_Status* status);

// Makes `op` what TFE_NewOp and TFE_OpSetDevice would give. `device_name` may
// be null.
TF_CAPI_EXPORT void TFE_OpReset(TFE_Op* op, const char* type,
                                const char* device_name, TF_Status* status);

// Sets an attribute of any kind from a serialized AttrValue. It changes `op`.
TF_CAPI_EXPORT void TFE_OpSetAttrValueProto(const TFE_Op* op,
                                            const char* attr_name,
                                            const void* proto, size_t length,
                                            TF_Status* status);

#ifdef __cplusplus
}  // extern "C"
#endif

#endif  // UNIFIED_API_INCLUDE_COMPAT_TENSORFLOW_C_EAGER_C_API_EXPERIMENTAL_H_
