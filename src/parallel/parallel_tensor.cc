#include "parallel/parallel_tensor.h"

#include <cstddef>
#include <string_view>
#include <utility>

#include "core/shapes.h"
#include "core/status.h"

namespace unified {

ParallelTensor::ParallelTensor(std::string_view device, HandleList components)
    : device_(device),
      components_(std::move(components)),
      shape_(components_[0]->shape()) {
  for (const Handle& component : components_) {
    shape_ = WidenShapes(shape_, component->shape());
  }
}

absl::StatusOr<Handle> ParallelTensor::Create(std::string_view device,
                                              HandleList components) {
  if (components.empty()) return InvalidArgument("there is nothing to pack");
  for (size_t i = 1; i < components.size(); ++i) {
    if (components[i]->dtype() != components[0]->dtype()) {
      return InvalidArgument(
          "the components must have one dtype, but the "
          "first is ",
          components[0]->dtype(), " and number ", i, " is ",
          components[i]->dtype());
    }
  }
  return Handle::Adopt(new ParallelTensor(device, std::move(components)));
}

const ParallelTensor* ParallelTensor::On(std::string_view device,
                                         const AbstractTensorHandle& tensor) {
  return CustomDeviceTensor::classof(&tensor) && tensor.device_name() == device
             ? dynamic_cast<const ParallelTensor*>(&tensor)
             : nullptr;
}

}  // namespace unified
