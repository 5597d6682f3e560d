// The kernel for the maps that the register machine runs.

#ifndef UNIFIED_API_SRC_DEVICES_CPU_MAP_REGISTER_KERNEL_H_
#define UNIFIED_API_SRC_DEVICES_CPU_MAP_REGISTER_KERNEL_H_

#include <memory>

#include "absl/types/span.h"
#include "core/program/primitives.h"
#include "devices/cpu/map/register_map.h"
#include "exec/device.h"

namespace unified {

// `views` are the coalesced inputs and outputs. Null if the machine cannot run
// the map, or would be slow. It decides `fetches_ahead` itself.
std::unique_ptr<Kernel> CompileRegisterKernel(const MapPrimitive& map,
                                              absl::Span<const View> views,
                                              RegisterMap::Options options);

}  // namespace unified

#endif  // UNIFIED_API_SRC_DEVICES_CPU_MAP_REGISTER_KERNEL_H_
