// Seeing what a context runs. Part of eager/c_api_experimental.h.

#ifndef UNIFIED_API_INCLUDE_COMPAT_TENSORFLOW_C_EAGER_TFE_DEBUG_INFO_H_
#define UNIFIED_API_INCLUDE_COMPAT_TENSORFLOW_C_EAGER_TFE_DEBUG_INFO_H_

#include "tensorflow/c/c_api_macros.h"
#include "tensorflow/c/eager/c_api.h"

#ifdef __cplusplus
extern "C" {
#endif

// Whether each eager op and call logs a line with its device, to the standard
// error or to the listeners of TF_RegisterLogListener.
TF_CAPI_EXPORT void TFE_ContextSetLogDevicePlacement(TFE_Context* context,
                                                     unsigned char enable,
                                                     TF_Status* status);

// The same as TFE_ContextEnableRunMetadata and TFE_ContextDisableRunMetadata.
TF_CAPI_EXPORT void TFE_ContextEnableGraphCollection(TFE_Context* context);
TF_CAPI_EXPORT void TFE_ContextDisableGraphCollection(TFE_Context* context);

// The types of the ops in the functions collected since the last export, and in
// those that they hold: sorted, each once, and joined by commas.
TF_CAPI_EXPORT void TFE_GetExecutedOpNames(TFE_Context* context,
                                           TF_Buffer* buffer,
                                           TF_Status* status);

// A GraphDebugInfo with the file and line of each node of a function that has
// them from TFU_OpSetLocation. TF_NOT_FOUND if there is no such function.
TF_CAPI_EXPORT void TFE_ContextGetGraphDebugInfo(TFE_Context* context,
                                                 const char* function_name,
                                                 TF_Buffer* buffer,
                                                 TF_Status* status);

#ifdef __cplusplus
}  // extern "C"
#endif

#endif  // UNIFIED_API_INCLUDE_COMPAT_TENSORFLOW_C_EAGER_TFE_DEBUG_INFO_H_
