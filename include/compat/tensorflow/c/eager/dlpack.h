// Exchanging memory with other array libraries through DLPack, without a copy.
// Each `void*` here points to a DLManagedTensor.

#ifndef UNIFIED_API_INCLUDE_COMPAT_TENSORFLOW_C_EAGER_DLPACK_H_
#define UNIFIED_API_INCLUDE_COMPAT_TENSORFLOW_C_EAGER_DLPACK_H_

#include "tensorflow/c/c_api_macros.h"
#include "tensorflow/c/eager/c_api.h"

#ifdef __cplusplus
extern "C" {
#endif

// Describes the handle's memory, and keeps that alive until the deleter is
// called. Strings are TF_INVALID_ARGUMENT.
TF_CAPI_EXPORT void* TFE_HandleToDLPack(TFE_TensorHandle* handle,
                                        TF_Status* status);

// A handle over dense, row-major memory on the host, or on a CUDA device of the
// context. The deleter is called when the library has done with it; after a
// failure it is still the caller's.
TF_CAPI_EXPORT TFE_TensorHandle* TFE_HandleFromDLPack(void* managed,
                                                      TF_Status* status,
                                                      TFE_Context* context);

TF_CAPI_EXPORT void TFE_CallDLManagedTensorDeleter(void* managed);

#ifdef __cplusplus
}  // extern "C"

// TensorFlow declares them for C++ alone, in its namespace.
namespace tensorflow {

// The name of the Python capsule that carries a DLManagedTensor.
const char* const kDlTensorCapsuleName = "dltensor";

using ::TFE_CallDLManagedTensorDeleter;
using ::TFE_HandleFromDLPack;
using ::TFE_HandleToDLPack;

}  // namespace tensorflow
#endif

#endif  // UNIFIED_API_INCLUDE_COMPAT_TENSORFLOW_C_EAGER_DLPACK_H_
