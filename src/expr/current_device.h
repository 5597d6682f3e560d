// What this thread's DeviceScopes ask for.

#ifndef UNIFIED_API_SRC_EXPR_CURRENT_DEVICE_H_
#define UNIFIED_API_SRC_EXPR_CURRENT_DEVICE_H_

#include <memory>

#include "core/device_name.h"
#include "unified_api/abstract_operation.h"

namespace unified {

// Null if they name no device.
std::shared_ptr<const DeviceName> CurrentDevice();

// Gives that to an operation that has just got its type.
void PlaceInScope(AbstractOperation& operation);

}  // namespace unified

#endif  // UNIFIED_API_SRC_EXPR_CURRENT_DEVICE_H_
