// A Map program as calls of instruction functions, with its temporaries placed.

#ifndef UNIFIED_API_SRC_DEVICES_CPU_MAP_TILE_CODE_H_
#define UNIFIED_API_SRC_DEVICES_CPU_MAP_TILE_CODE_H_

#include <array>
#include <cstddef>
#include <cstdint>
#include <vector>

#include "absl/status/statusor.h"
#include "core/program/primitives.h"
#include "devices/cpu/map/instruction.h"
#include "devices/cpu/simd.h"

namespace unified {

// Where the elements of a register lie while one tile is being computed.
struct Place {
  enum class Kind : uint8_t {
    // Among the step's inputs and then its outputs.
    kOperand,
    // In a slot of scratch memory, which registers use in turn.
    kSlot,
    // In a temporary string.
    kText,
  };

  Kind kind = Kind::kOperand;
  int index = 0;
};

struct TileCode {
  struct Call {
    InstructionFn function;
    MapOp op;
    int num_operands;
    std::array<Place, 3> operands;
    Place result;
  };

  std::vector<Call> calls;
  int num_slots = 0;
  int num_texts = 0;
  // The bytes of the largest element in any register.
  size_t widest_element = 1;
  bool has_strings = false;
  // The sum of its instructions' costs.
  int64_t cost = 0;
};

// `step` holds a MapPrimitive. Fails if an instruction cannot take its dtypes.
absl::StatusOr<TileCode> CompileTileCode(const Step& step, SimdTarget target);

}  // namespace unified

#endif  // UNIFIED_API_SRC_DEVICES_CPU_MAP_TILE_CODE_H_
