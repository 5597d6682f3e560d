#include "graph/node_device.h"

#include <memory>
#include <utility>

#include "absl/status/statusor.h"

namespace unified {

std::shared_ptr<const DeviceName> DeviceOf(
    const Node& node, std::shared_ptr<const DeviceName> around) {
  const NodeExtras& extras = node.extras();
  if (extras.device.empty()) return around;
  absl::StatusOr<DeviceName> own = DeviceName::Parse(extras.device);
  if (!own.ok() || own->text.empty()) return around;
  own->is_wish = !extras.needs_device;
  return std::make_shared<const DeviceName>(
      around != nullptr ? own->Within(*around) : *std::move(own));
}

}  // namespace unified
