// TensorFlow's C API for graphs, functions and sessions. Include this header,
// not its parts, and the program also compiles against TensorFlow's own.
//
// Throughout the API:
// - A call that takes a TF_Status sets it, to TF_OK if it succeeds.
// - Arguments are copied unless a comment says otherwise.
// - An array of length 0 may be null, and deleting null does nothing.
// - A TF_Buffer that receives a message must be fresh from TF_NewBuffer.
// - Messages are serialized protocol buffers in TensorFlow's formats.

#ifndef TENSORFLOW_C_C_API_H_
#define TENSORFLOW_C_C_API_H_

#include <stddef.h>
#include <stdint.h>

#include "tensorflow/c/c_api_macros.h"
#include "tensorflow/c/tf_attrtype.h"
#include "tensorflow/c/tf_buffer.h"
#include "tensorflow/c/tf_datatype.h"
#include "tensorflow/c/tf_function.h"
#include "tensorflow/c/tf_gradients.h"
#include "tensorflow/c/tf_graph.h"
#include "tensorflow/c/tf_graph_import.h"
#include "tensorflow/c/tf_library.h"
#include "tensorflow/c/tf_operation.h"
#include "tensorflow/c/tf_session.h"
#include "tensorflow/c/tf_status.h"
#include "tensorflow/c/tf_tensor.h"
#include "tensorflow/c/tf_tstring.h"
#include "tensorflow/c/tf_while.h"

#ifdef __cplusplus
extern "C" {
#endif

// The release of TensorFlow whose interface this library follows.
TF_CAPI_EXPORT const char* TF_Version(void);

// Characters that belong to someone else.
typedef struct TF_StringView {
  const char* data;
  size_t len;
} TF_StringView;

// Gives `to` the dtype, shape and elements of the TensorProto in `from`.
TF_CAPI_EXPORT void TF_TensorFromProto(const TF_Buffer* from, TF_Tensor* to,
                                       TF_Status* status);

// For the rest of the process, the listeners get the library's log and what
// PrintV2 prints, instead of the standard streams. Any thread may call them.
TF_CAPI_EXPORT void TF_RegisterLogListener(void (*listener)(const char* text));

// An OpList of every op that can be used. The caller deletes it.
TF_CAPI_EXPORT TF_Buffer* TF_GetAllOpList(void);

// A KernelList of all ops that can run, or of the one called `name`; that of an
// unknown op is empty. The caller deletes it.
TF_CAPI_EXPORT TF_Buffer* TF_GetAllRegisteredKernels(TF_Status* status);
TF_CAPI_EXPORT TF_Buffer* TF_GetRegisteredKernelsForOp(const char* name,
                                                       TF_Status* status);

// How ops are to appear in a language binding, for generators of wrappers.
typedef struct TF_ApiDefMap TF_ApiDefMap;

// Starts with a plain ApiDef for each op of the OpList.
TF_CAPI_EXPORT TF_ApiDefMap* TF_NewApiDefMap(TF_Buffer* op_list_buffer,
                                             TF_Status* status);
TF_CAPI_EXPORT void TF_DeleteApiDefMap(TF_ApiDefMap* apimap);
// Lays an ApiDefs message in text form over what the map holds. Not allowed
// after the first TF_ApiDefMapGet.
TF_CAPI_EXPORT void TF_ApiDefMapPut(TF_ApiDefMap* api_def_map, const char* text,
                                    size_t text_len, TF_Status* status);
// The op's ApiDef, which the caller deletes; null if the map has none.
TF_CAPI_EXPORT TF_Buffer* TF_ApiDefMapGet(TF_ApiDefMap* api_def_map,
                                          const char* name, size_t name_len,
                                          TF_Status* status);

#ifdef __cplusplus
}  // extern "C"
#endif

#endif  // TENSORFLOW_C_C_API_H_
