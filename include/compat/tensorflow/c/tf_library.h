// Shared libraries that register ops and kernels while they are loaded.

#ifndef UNIFIED_API_INCLUDE_COMPAT_TENSORFLOW_C_TF_LIBRARY_H_
#define UNIFIED_API_INCLUDE_COMPAT_TENSORFLOW_C_TF_LIBRARY_H_

#include "tensorflow/c/c_api_macros.h"
#include "tensorflow/c/tf_buffer.h"
#include "tensorflow/c/tf_status.h"

#ifdef __cplusplus
extern "C" {
#endif

typedef struct TF_Library TF_Library;

// Loads it for good, as dlopen finds it, which runs its static initialisers.
// TF_NOT_FOUND if that fails; else the first failure of its registrations.
// Loading it again has the same outcome and no effect.
TF_CAPI_EXPORT TF_Library* TF_LoadLibrary(const char* library_filename,
                                          TF_Status* status);

// An OpList of the ops that it has registered. The bytes belong to the handle.
TF_CAPI_EXPORT TF_Buffer TF_GetOpList(TF_Library* lib_handle);

// The library and its ops stay.
TF_CAPI_EXPORT void TF_DeleteLibraryHandle(TF_Library* lib_handle);

#ifdef __cplusplus
}  // extern "C"
#endif

#endif  // UNIFIED_API_INCLUDE_COMPAT_TENSORFLOW_C_TF_LIBRARY_H_
