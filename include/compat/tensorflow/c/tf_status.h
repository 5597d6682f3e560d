// How functions report failure.
//
// A function that takes a status always sets it, to TF_OK if all went well. A
// null argument that a function does not allow is TF_INVALID_ARGUMENT; without
// a status, the function does nothing and returns null, 0 or -1. Every
// function that deletes something takes null.

#ifndef UNIFIED_API_INCLUDE_COMPAT_TENSORFLOW_C_TF_STATUS_H_
#define UNIFIED_API_INCLUDE_COMPAT_TENSORFLOW_C_TF_STATUS_H_

#include "tensorflow/c/c_api_macros.h"

#ifdef __cplusplus
extern "C" {
#endif

typedef struct TSL_Status TF_Status;

enum TF_Code TF_ENUM_BASE {
  TF_OK = 0,
  TF_CANCELLED = 1,
  TF_UNKNOWN = 2,
  TF_INVALID_ARGUMENT = 3,
  TF_DEADLINE_EXCEEDED = 4,
  TF_NOT_FOUND = 5,
  TF_ALREADY_EXISTS = 6,
  TF_PERMISSION_DENIED = 7,
  TF_RESOURCE_EXHAUSTED = 8,
  TF_FAILED_PRECONDITION = 9,
  TF_ABORTED = 10,
  TF_OUT_OF_RANGE = 11,
  TF_UNIMPLEMENTED = 12,
  TF_INTERNAL = 13,
  TF_UNAVAILABLE = 14,
  TF_DATA_LOSS = 15,
  TF_UNAUTHENTICATED = 16,
};
typedef enum TF_Code TF_Code;

// A new status is TF_OK.
TF_CAPI_EXPORT TF_Status* TF_NewStatus(void);
TF_CAPI_EXPORT void TF_DeleteStatus(TF_Status* status);

// Replaces the code and the message, and drops the payloads.
TF_CAPI_EXPORT void TF_SetStatus(TF_Status* status, TF_Code code,
                                 const char* message);

// The same, from a value of `errno`. The message begins with `context`.
TF_CAPI_EXPORT void TF_SetStatusFromIOError(TF_Status* status, int error_code,
                                            const char* context);

TF_CAPI_EXPORT TF_Code TF_GetCode(const TF_Status* status);

// Empty for TF_OK. The text is valid until the status changes.
TF_CAPI_EXPORT const char* TF_Message(const TF_Status* status);

// Attaches a note to a failure, in place of any other under `key`. A status
// that is TF_OK takes none.
TF_CAPI_EXPORT void TF_SetPayload(TF_Status* status, const char* key,
                                  const char* value);

typedef void (*TF_PayloadVisitor)(const char* key, const char* value,
                                  void* capture);

// Calls `visitor` with each note, whose texts are valid only during that call.
TF_CAPI_EXPORT void TF_ForEachPayload(const TF_Status* status,
                                      TF_PayloadVisitor visitor, void* capture);

#ifdef __cplusplus
}  // extern "C"
#endif

#endif  // UNIFIED_API_INCLUDE_COMPAT_TENSORFLOW_C_TF_STATUS_H_
