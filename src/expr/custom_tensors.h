// What the expression level needs to know of custom devices' tensors.

#ifndef UNIFIED_API_SRC_EXPR_CUSTOM_TENSORS_H_
#define UNIFIED_API_SRC_EXPR_CUSTOM_TENSORS_H_

#include "unified_api/abstract_tensor_handle.h"
#include "unified_api/tensor.h"

namespace unified {

inline bool IsOnCustomDevice(const Tensor& tensor) {
  return tensor.handle() &&
         tensor.handle()->kind() == AbstractTensorHandle::Kind::kCustomDevice;
}

// Whether this thread's DeviceScope names a type other than the built-in ones.
bool IsInCustomDeviceScope();

// The value of an eager tensor, or of a custom device's first component. Null
// if there is none.
const Array* FirstValueIn(const AbstractTensorHandle& tensor);

// For code that needs one value on the host. It gives `tensor` itself unless
// that is a custom device's; see CustomDeviceTensor::components. Throws Error.
Tensor OffCustomDevice(const Tensor& tensor);

}  // namespace unified

#endif  // UNIFIED_API_SRC_EXPR_CUSTOM_TENSORS_H_
