// The commonest epilogues in one loop: a bias or a batch norm, a residual, and
// a clamp. It takes half the instructions that the register machine would.

#ifndef UNIFIED_API_SRC_DEVICES_CPU_FUSED_COLUMN_CHAIN_H_
#define UNIFIED_API_SRC_DEVICES_CPU_FUSED_COLUMN_CHAIN_H_

#include <array>
#include <cstdint>
#include <optional>

#include "absl/types/span.h"
#include "core/program/primitives.h"
#include "devices/cpu/map/register_map.h"

namespace unified {

// x = min(max((x - center) * gain + shift + residual, floor), ceiling), rounded
// after each step, for a matrix x of floats. Any step may be missing.
class ColumnChain {
 public:
  enum Stage : uint8_t {
    kCenter,
    kGain,
    kShift,
    kResidual,
    kFloor,
    kCeiling,
    kNumStages
  };

  // A part of the matrices. The first three stages have a value for each column
  // if their `steps` are 1, and else one for all. The residual may be null.
  struct Part {
    float* x;
    int64_t rows;
    int64_t columns;
    int64_t row_stride;
    std::array<const float*, kNumStages> values;
    std::array<int64_t, kResidual> steps;
  };
  using Loop = void (*)(const Part&);

  // For a map of one output, which is the memory of its `overwritten` input.
  // The rest is as for RegisterMap::Compile.
  static std::optional<ColumnChain> Compile(
      const MapPrimitive& map, absl::Span<const View> views,
      const RegisterMap::Options& options);

  void Run(void* const* operands, int64_t row, int64_t rows, int64_t column,
           int64_t columns) const;

 private:
  Loop loop_ = nullptr;
  int output_ = 0;
  int64_t columns_ = 0;
  // The input of each stage, or -1.
  std::array<int, kNumStages> inputs_ = {-1, -1, -1, -1, -1, -1};
  std::array<int64_t, kResidual> steps_ = {};
};

ColumnChain::Loop ColumnChainLoopFor(SimdTarget target);

}  // namespace unified

#endif  // UNIFIED_API_SRC_DEVICES_CPU_FUSED_COLUMN_CHAIN_H_
