// A Map program as links of the register machine.

#ifndef UNIFIED_API_SRC_DEVICES_CPU_MAP_REGISTER_CODE_H_
#define UNIFIED_API_SRC_DEVICES_CPU_MAP_REGISTER_CODE_H_

#include <cstdint>
#include <optional>
#include <vector>

#include "core/program/primitives.h"
#include "devices/cpu/map/register_loop.h"

namespace unified {

// The places are the map's inputs, then its outputs, then temporaries. How the
// first two kinds walk is left open.
struct RegisterCode {
  std::vector<Link> links;
  int num_temporaries = 0;
};

// For a map whose inputs and outputs are floats. `is_number` has a bit for each
// input that is uniform, and known not to be NaN. Gives nothing if the machine
// lacks an instruction.
std::optional<RegisterCode> CompileRegisterCode(const MapPrimitive& map,
                                                int num_inputs,
                                                uint64_t is_number);

}  // namespace unified

#endif  // UNIFIED_API_SRC_DEVICES_CPU_MAP_REGISTER_CODE_H_
