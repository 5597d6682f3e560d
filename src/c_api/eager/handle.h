// TFE_TensorHandle and TF_AbstractTensor. Neither struct is ever defined: a
// pointer to one is a counted reference to the library's own handle.

#ifndef UNIFIED_API_SRC_C_API_EAGER_HANDLE_H_
#define UNIFIED_API_SRC_C_API_EAGER_HANDLE_H_

#include "absl/status/statusor.h"
#include "core/pending_tensor.h"
#include "tensorflow/c/eager/c_api.h"
#include "tensorflow/c/eager/c_api_unified_experimental.h"
#include "unified_api/abstract_tensor_handle.h"

namespace unified::c_api {

// What the caller's reference counts, which may be a PendingTensor.
inline AbstractTensorHandle* UnwrapAsIs(TFE_TensorHandle* handle) {
  return reinterpret_cast<AbstractTensorHandle*>(handle);
}
inline AbstractTensorHandle* UnwrapAsIs(TF_AbstractTensor* tensor) {
  return reinterpret_cast<AbstractTensorHandle*>(tensor);
}
inline const AbstractTensorHandle* UnwrapAsIs(const TF_AbstractTensor* tensor) {
  return reinterpret_cast<const AbstractTensorHandle*>(tensor);
}

// Throws if the op that was to give the value has failed.
AbstractTensorHandle* AwaitValue(const AbstractTensorHandle& pending);

// The tensor that `handle` stands for, once it is there. This may throw, so use
// it only inside a Guard.
template <typename CHandle>
auto Unwrap(CHandle* handle) -> decltype(UnwrapAsIs(handle)) {
  auto* tensor = UnwrapAsIs(handle);
  return tensor != nullptr && PendingTensor::classof(tensor)
             ? AwaitValue(*tensor)
             : tensor;
}

inline TF_AbstractTensor* WrapAbstract(AbstractTensorHandle* handle) {
  return reinterpret_cast<TF_AbstractTensor*>(handle);
}
// `handle` is an EagerTensor, a custom device's, or a PendingTensor.
inline TFE_TensorHandle* WrapEager(AbstractTensorHandle* handle) {
  return reinterpret_cast<TFE_TensorHandle*>(handle);
}

// A reference of the library's own; null for null.
template <typename CHandle>
Handle ShareHandle(CHandle* handle) {
  return Handle::Share(Unwrap(handle));
}

// Fails if only a custom device can look into it.
absl::StatusOr<Array> ValueOf(TFE_TensorHandle* handle);

// A handle for the caller to delete, or the failure of `value`.
absl::StatusOr<TFE_TensorHandle*> NewHandle(absl::StatusOr<Array> value);

}  // namespace unified::c_api

#endif  // UNIFIED_API_SRC_C_API_EAGER_HANDLE_H_
