// Rewrites of a program before it is compiled. All keep every bit of
// `outputs`, and take time about linear in the number of steps.

#ifndef UNIFIED_API_SRC_EXEC_PASSES_PROGRAM_PASSES_H_
#define UNIFIED_API_SRC_EXEC_PASSES_PROGRAM_PASSES_H_

#include <vector>

#include "absl/types/span.h"
#include "core/program/program.h"
#include "exec/device.h"
#include "exec/fused_step.h"

namespace unified {

// Drops the steps that neither `outputs` nor a stateful step depends on.
void RemoveDeadSteps(Program& program, absl::Span<const View> outputs);

// Runs the small maps that read only constants, and makes their results
// constants. Each must still be a single instruction.
void FoldConstantMaps(Program& program, Device& device);

// Lets convolutions read what was copied between margins of zeros from where it
// lay before. That may leave the copies dead.
void FoldPadding(Program& program);

// The limits on what FuseMaps makes, which every device must accept.
inline constexpr int kMaxMapInputs = 32;
inline constexpr int kMaxMapOutputs = kMaxOperands - kMaxMapInputs;
inline constexpr int kMaxMapInstructions = 256;

// Joins single-instruction maps that feed each other element for element, so
// that what only they use is never written to memory.
void FuseMaps(Program& program, absl::Span<const View> outputs);

// Whether it is a Map that no values can make fail.
bool IsInfallibleMap(const Step& step);

// Takes the program's steps, and joins those that make up a Fusion.
std::vector<FusedStep> FuseSteps(Program& program,
                                 absl::Span<const View> outputs);

}  // namespace unified

#endif  // UNIFIED_API_SRC_EXEC_PASSES_PROGRAM_PASSES_H_
