// Arrays in host memory, which the caller reads and writes directly.

#ifndef UNIFIED_API_INCLUDE_COMPAT_TENSORFLOW_C_TF_TENSOR_H_
#define UNIFIED_API_INCLUDE_COMPAT_TENSORFLOW_C_TF_TENSOR_H_

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "tensorflow/c/c_api_macros.h"
#include "tensorflow/c/tf_datatype.h"
#include "tensorflow/c/tf_status.h"

#ifdef __cplusplus
extern "C" {
#endif

// The elements lie in row-major order. Those of TF_STRING are TF_TStrings.
//
// A handle or a feed shares the memory of a numeric tensor, and sees what the
// caller writes there between calls. An attribute or a constant takes a copy.
// So does a handle or a feed of TF_BOOL that finds bytes other than 0 and 1,
// which count as true; do not write such bytes once it shares the memory.
typedef struct TF_Tensor TF_Tensor;

// A tensor over the caller's `length` bytes. `deallocator`, unless it is null,
// is called once, when the library no longer needs them. That is at once if
// numbers are not aligned to TF_TensorDefaultAlignment() and get copied, or if
// the result is null because the shape is invalid or needs more bytes.
TF_CAPI_EXPORT TF_Tensor* TF_NewTensor(
    TF_DataType dtype, const int64_t* dims, int num_dims, void* data,
    size_t length, void (*deallocator)(void* data, size_t length, void* arg),
    void* deallocator_arg);

// A tensor with `length` aligned bytes for the caller to fill. Null if the
// shape is invalid or needs more bytes, or if memory has run out.
//
// Strings start empty. Those filled in place by TF_StringCopy are freed with
// the tensor; others stay the caller's to free. TF_StringDealloc on an element
// is always safe.
TF_CAPI_EXPORT TF_Tensor* TF_AllocateTensor(TF_DataType dtype,
                                            const int64_t* dims, int num_dims,
                                            size_t length);

TF_CAPI_EXPORT void TF_DeleteTensor(TF_Tensor* tensor);

// Returns `tensor` if the library allocated its memory and nothing else uses
// that, and null otherwise. Either way there is one tensor to delete.
TF_CAPI_EXPORT TF_Tensor* TF_TensorMaybeMove(TF_Tensor* tensor);

TF_CAPI_EXPORT TF_DataType TF_TensorType(const TF_Tensor* tensor);
TF_CAPI_EXPORT int TF_NumDims(const TF_Tensor* tensor);
// The size of an axis, or -1 if there is no such axis.
TF_CAPI_EXPORT int64_t TF_Dim(const TF_Tensor* tensor, int axis);
TF_CAPI_EXPORT int64_t TF_TensorElementCount(const TF_Tensor* tensor);
// A resource or a variant that an op made is opaque: it has no bytes and null
// data, and can only be fed or made a handle again.
TF_CAPI_EXPORT size_t TF_TensorByteSize(const TF_Tensor* tensor);
TF_CAPI_EXPORT void* TF_TensorData(const TF_Tensor* tensor);

// Changes the shape and leaves the memory alone. An invalid shape is ignored;
// one that needs more memory is an error when the tensor is used.
TF_CAPI_EXPORT void TF_SetShape(TF_Tensor* tensor, const int64_t* dims,
                                int num_dims);

// Makes `to` a view of the memory of `from`, with another dtype and shape.
// TF_INVALID_ARGUMENT unless both dtypes have a size, and the elements take as
// many bytes as before.
TF_CAPI_EXPORT void TF_TensorBitcastFrom(const TF_Tensor* from,
                                         TF_DataType dtype, TF_Tensor* to,
                                         const int64_t* dims, int num_dims,
                                         TF_Status* status);

// The alignment, in bytes, that lets TF_NewTensor do without a copy.
TF_CAPI_EXPORT size_t TF_TensorDefaultAlignment(void);
TF_CAPI_EXPORT bool TF_TensorIsAligned(const TF_Tensor* tensor);

#ifdef __cplusplus
}  // extern "C"
#endif

#endif  // UNIFIED_API_INCLUDE_COMPAT_TENSORFLOW_C_TF_TENSOR_H_
