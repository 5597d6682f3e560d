// The tensors of a parallel device.

#ifndef UNIFIED_API_SRC_PARALLEL_PARALLEL_TENSOR_H_
#define UNIFIED_API_SRC_PARALLEL_PARALLEL_TENSOR_H_

#include <string_view>

#include "absl/status/statusor.h"
#include "absl/types/span.h"
#include "unified_api/custom_device.h"

namespace unified {

class ParallelTensor final : public CustomDeviceTensor {
 public:
  // Fails unless there are components, and they have one dtype. `device` is a
  // full name that lasts as long as the process.
  static absl::StatusOr<Handle> Create(std::string_view device,
                                       HandleList components);

  // Null unless `tensor` is one of the named device.
  static const ParallelTensor* On(std::string_view device,
                                  const AbstractTensorHandle& tensor);

  DType dtype() const override { return components_[0]->dtype(); }
  // What the components' shapes have in common.
  const Shape& shape() const override { return shape_; }
  std::string_view device_name() const override { return device_; }
  absl::Span<const Handle> components() const override { return components_; }

 private:
  ParallelTensor(std::string_view device, HandleList components);

  std::string_view device_;
  HandleList components_;
  Shape shape_;
};

}  // namespace unified

#endif  // UNIFIED_API_SRC_PARALLEL_PARALLEL_TENSOR_H_
