#include "expr/custom_tensors.h"

#include "core/device_name.h"
#include "core/status.h"
#include "unified_api/casting.h"
#include "unified_api/custom_device.h"
#include "unified_api/eager_context.h"
#include "unified_api/scopes.h"

namespace unified {
namespace {

Tensor CopyToHost(const Tensor& tensor) {
  auto* context = dyn_cast<EagerContext>(&CurrentContext().innermost());
  if (context == nullptr) {
    internal::Throw(FailedPrecondition("a tensor on ",
                                       tensor.handle()->device_name(),
                                       " cannot be read in a trace"));
  }
  return Tensor(OrThrow(context->CopyToDevice(tensor.handle(), kCpuName)));
}

}  // namespace

bool IsInCustomDeviceScope() {
  if (DeviceScope::Current().empty()) return false;
  const DeviceName name = OrThrow(DeviceName::Parse(DeviceScope::Current()));
  return name.type && name.type != kCpuType && name.type != kGpuType;
}

const Array* FirstValueIn(const AbstractTensorHandle& tensor) {
  if (const auto* eager = dyn_cast<EagerTensor>(&tensor))
    return &eager->array();
  const auto* custom = dyn_cast<CustomDeviceTensor>(&tensor);
  if (custom == nullptr || custom->components().empty()) return nullptr;
  return FirstValueIn(*custom->components()[0]);
}

Tensor OffCustomDevice(const Tensor& tensor) {
  if (!IsOnCustomDevice(tensor)) return tensor;
  const auto components =
      cast<CustomDeviceTensor>(*tensor.handle()).components();
  if (components.empty()) return CopyToHost(tensor);
  Tensor first = OffCustomDevice(Tensor(components[0]));
  for (const Handle& other : components.subspan(1)) {
    if (!SameBits(OffCustomDevice(Tensor(other)).array(), first.array())) {
      internal::Throw(FailedPrecondition(
          "one value is needed here, but the components of ", tensor,
          " differ; unpack it, or trace the code that branches on it"));
    }
  }
  return first;
}

}  // namespace unified
