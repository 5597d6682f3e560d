// TF_Tensor, and the ways between C's values and the library's.

#ifndef UNIFIED_API_SRC_C_API_TENSOR_H_
#define UNIFIED_API_SRC_C_API_TENSOR_H_

#include <cstdint>

#include "absl/status/statusor.h"
#include "tensorflow/c/tf_datatype.h"
#include "tensorflow/c/tf_tensor.h"
#include "unified_api/array.h"
#include "unified_api/dtype.h"
#include "unified_api/shape.h"

// Not simply an Array: it may have a dtype that arrays cannot hold, its strings
// are TF_TStrings, and its shape need not fit its memory.
struct TF_Tensor {
  unified::DType dtype;
  unified::Shape shape;
  // Only its bytes count, not its dtype or shape.
  unified::Array memory;
  // Whether the memory may be somebody else's than the library's.
  bool is_foreign;
};

namespace unified::c_api {

inline DType ToDType(TF_DataType dtype) { return static_cast<DType>(dtype); }
inline TF_DataType FromDType(DType dtype) {
  return static_cast<TF_DataType>(dtype);
}

// A checked shape. A negative `num_dims` is an unknown rank; -1 in `dims` is an
// unknown size.
absl::StatusOr<Shape> ToPartialShape(const int64_t* dims, int num_dims);

// The value for one call or for a handle. Numbers are not copied, and count as
// borrowed, since the caller may refill them. `tensor` may be null, which is an
// error.
absl::StatusOr<Array> ShareValue(const TF_Tensor* tensor);

// The value as it is now, to keep: for attributes and constants.
absl::StatusOr<Array> CopyValue(const TF_Tensor* tensor);

// A tensor that shares the numbers of `array`, or has a copy of its strings.
// Assign it to an existing tensor, or move it into a new one for the caller.
absl::StatusOr<TF_Tensor> ToTensor(Array array);

// The same on the heap, for the caller to delete.
absl::StatusOr<TF_Tensor*> NewTensor(Array array);

}  // namespace unified::c_api

#endif  // UNIFIED_API_SRC_C_API_TENSOR_H_
