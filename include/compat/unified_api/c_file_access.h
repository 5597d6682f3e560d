// Lets graphs that came from files touch more files than they may by default.
// These functions are this library's own; docs/checkpoints.md has the rule.

#ifndef UNIFIED_API_INCLUDE_COMPAT_UNIFIED_API_C_FILE_ACCESS_H_
#define UNIFIED_API_INCLUDE_COMPAT_UNIFIED_API_C_FILE_ACCESS_H_

#include <stdbool.h>

#include "tensorflow/c/c_api_macros.h"
#include "tensorflow/c/tf_status.h"

#ifdef __cplusplus
extern "C" {
#endif

typedef struct TFU_FileAccessGrant TFU_FileAccessGrant;

// Until it is deleted, all loaded graphs may read the file or folder `path`,
// and write it if `may_write`.
TF_CAPI_EXPORT TFU_FileAccessGrant* TFU_NewFileAccessGrant(const char* path,
                                                           bool may_write,
                                                           TF_Status* status);
TF_CAPI_EXPORT void TFU_DeleteFileAccessGrant(TFU_FileAccessGrant* grant);

#ifdef __cplusplus
}  // extern "C"
#endif

#endif  // UNIFIED_API_INCLUDE_COMPAT_UNIFIED_API_C_FILE_ACCESS_H_
