// Several steps that a device runs as one kernel, with the bits that they would
// give one after another.

#ifndef UNIFIED_API_SRC_EXEC_FUSED_STEP_H_
#define UNIFIED_API_SRC_EXEC_FUSED_STEP_H_

#include <cstdint>
#include <vector>

#include "absl/types/span.h"
#include "core/program/primitives.h"
#include "unified_api/array.h"

namespace unified {

// No kernel has more inputs and outputs together.
inline constexpr int kMaxOperands = 64;
// The most that the parts of Fusion::kScalars read and compute.
inline constexpr int kMaxScalarValues = 1024;

enum class Fusion : uint8_t {
  // An ordinary step, with no parts.
  kNone,
  // A Gemm or a Conv, and the Map that alone reads its result: once, and in
  // order. That has one output, of the same dtype. The operands are theirs in
  // turn, without the result between them.
  kEpilogue,
  // Maps and Reduces in which the first axis of every view is cut into the same
  // number of rows, and no row depends on another.
  kRows,
  // Maps and Copies of a few bools, floats, doubles, int32s or int64s.
  kScalars,
};

// No value can make a part fail. For kRows and kScalars, the operands are the
// whole storages that other steps use too; the kernel keeps the rest itself.
struct FusedStep : Step {
  // The position among the inputs and outputs of the operand that a view of a
  // part looks into, or -1.
  int OperandOf(const View& view) const;

  Fusion fusion = Fusion::kNone;
  std::vector<Step> parts = {};
  // For kRows.
  int64_t rows = 0;
};

// For each input of `part`, the one of the step's `constants` that it reads.
std::vector<const Array*> ConstantsOfPart(
    const FusedStep& step, const Step& part,
    absl::Span<const Array* const> constants);

// Whether it is a Map that no values can make fail.
bool IsInfallibleMap(const Step& step);

// Calls `visit` with the inputs and then the outputs.
template <typename Visit>
void ForEachView(const Step& step, Visit visit) {
  for (const View& view : step.inputs) visit(view);
  for (const View& view : step.outputs) visit(view);
}

}  // namespace unified

#endif  // UNIFIED_API_SRC_EXEC_FUSED_STEP_H_
