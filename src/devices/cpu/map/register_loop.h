// A machine that runs a program of floats on a few vectors at a time, which
// stay in registers from one instruction to the next.

#ifndef UNIFIED_API_SRC_DEVICES_CPU_MAP_REGISTER_LOOP_H_
#define UNIFIED_API_SRC_DEVICES_CPU_MAP_REGISTER_LOOP_H_

#include <cstdint>

#include "devices/cpu/simd.h"

namespace unified {

// The elements of the largest block that any target holds in registers.
inline constexpr int64_t kRegisterBlock = 256;

// Below, x is the block in the registers, which takes the result, and y is the
// block at the link's place. Each gives the bits of the MapOp of its name.
struct Link {
  enum class Op : uint8_t {
    kLoad,
    kStore,
    // Asks the memory for the place, which may lie anywhere.
    kFetch,
    kAdd,
    kSub,
    kSubFrom,  // y - x
    kMul,
    kDiv,
    kMaximum,
    kMinimum,
    // The same two, for a y that is not NaN.
    kAtLeast,
    kAtMost,
    // These give lanes of all ones for true, which only kSelect and
    // kTruthToFloat can read.
    kLess,
    kGreater,
    kLessEqual,
    kGreaterEqual,
    kEqual,
    // y where x holds, and elsewhere the place of the next link, a kLoad.
    kSelect,
    // The rest have no place.
    kTruthToFloat,
    kNeg,
    kAbs,
    kSquare,
    kSqrt,
    kRsqrt,
    kReciprocal,
    kExp,
    kLog,
    kTanh,
    kSigmoid,
    kErf,
    // Ends the program.
    kStop,
  };
  // How a place moves from one block to the next. A uniform one is a single
  // element that stands for all.
  enum class Walk : uint8_t { kStays, kAdvances, kWrapsAround, kUniform };

  // What the machine branches on.
  static constexpr uint8_t CaseOf(Op op, bool is_uniform) {
    return (2 * static_cast<uint8_t>(op)) + (is_uniform ? 1 : 0);
  }

  Op op;
  Walk walk = Walk::kStays;
  uint8_t place = 0;
  uint8_t machine_case = 0;
};

// Places that wrap around do so after `period` >= kRegisterBlock elements, and
// have kRegisterBlock more. Those that stay have kRegisterBlock.
using RegisterLoop = void (*)(const Link* links, float* const* places,
                              int64_t count, int64_t period);

RegisterLoop RegisterLoopFor(SimdTarget target);

}  // namespace unified

#endif  // UNIFIED_API_SRC_DEVICES_CPU_MAP_REGISTER_LOOP_H_
