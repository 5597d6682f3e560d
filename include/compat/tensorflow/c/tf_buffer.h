// Bytes that pass in and out of the library, mostly serialized messages.

#ifndef UNIFIED_API_INCLUDE_COMPAT_TENSORFLOW_C_TF_BUFFER_H_
#define UNIFIED_API_INCLUDE_COMPAT_TENSORFLOW_C_TF_BUFFER_H_

#include <stddef.h>

#include "tensorflow/c/c_api_macros.h"

#ifdef __cplusplus
extern "C" {
#endif

typedef struct TF_Buffer {
  const void* data;
  size_t length;
  // TF_DeleteBuffer calls it, unless it is null.
  void (*data_deallocator)(void* data, size_t length);
} TF_Buffer;

// An empty buffer, for a function to fill.
TF_CAPI_EXPORT TF_Buffer* TF_NewBuffer(void);

// A buffer that owns a copy of the bytes.
TF_CAPI_EXPORT TF_Buffer* TF_NewBufferFromString(const void* data,
                                                 size_t length);

TF_CAPI_EXPORT void TF_DeleteBuffer(TF_Buffer* buffer);

// `*buffer`, for languages that cannot follow a pointer.
TF_CAPI_EXPORT TF_Buffer TF_GetBuffer(TF_Buffer* buffer);

#ifdef __cplusplus
}  // extern "C"
#endif

#endif  // UNIFIED_API_INCLUDE_COMPAT_TENSORFLOW_C_TF_BUFFER_H_
