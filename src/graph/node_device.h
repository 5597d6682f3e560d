// The device that a node asks for.

#ifndef UNIFIED_API_SRC_GRAPH_NODE_DEVICE_H_
#define UNIFIED_API_SRC_GRAPH_NODE_DEVICE_H_

#include <memory>

#include "core/device_name.h"
#include "graph/graph.h"

namespace unified {

// Completed by that of the call or the scope `around` it, which may be null.
// Null if neither names one. A name that cannot be read counts as none.
std::shared_ptr<const DeviceName> DeviceOf(
    const Node& node, std::shared_ptr<const DeviceName> around);

}  // namespace unified

#endif  // UNIFIED_API_SRC_GRAPH_NODE_DEVICE_H_
