// The elements of string tensors, for callers that cannot use the inline
// functions of ctstring.h. Each function here does what its namesake does.

#ifndef UNIFIED_API_INCLUDE_COMPAT_TENSORFLOW_C_TF_TSTRING_H_
#define UNIFIED_API_INCLUDE_COMPAT_TENSORFLOW_C_TF_TSTRING_H_

#include <stddef.h>

#include "tensorflow/c/c_api_macros.h"
#include "tensorflow/c/tf_tensor.h"
#include "tensorflow/core/platform/ctstring.h"

#ifdef __cplusplus
extern "C" {
#endif

TF_CAPI_EXPORT void TF_StringInit(TF_TString* str);
TF_CAPI_EXPORT void TF_StringDealloc(TF_TString* str);

TF_CAPI_EXPORT void TF_StringCopy(TF_TString* dst, const char* src,
                                  size_t size);
TF_CAPI_EXPORT void TF_StringAssignView(TF_TString* dst, const char* src,
                                        size_t size);

TF_CAPI_EXPORT TF_TString_Type TF_StringGetType(const TF_TString* str);
TF_CAPI_EXPORT const char* TF_StringGetDataPointer(const TF_TString* str);
TF_CAPI_EXPORT size_t TF_StringGetSize(const TF_TString* str);
TF_CAPI_EXPORT size_t TF_StringGetCapacity(const TF_TString* str);

#ifdef __cplusplus
}  // extern "C"
#endif

#endif  // UNIFIED_API_INCLUDE_COMPAT_TENSORFLOW_C_TF_TSTRING_H_
