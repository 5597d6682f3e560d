// Rewrites of a program before it is compiled. All keep every bit of
// `outputs`, and take time about linear in the number of steps.

#ifndef UNIFIED_API_SRC_EXEC_PASSES_PROGRAM_PASSES_H_
#define UNIFIED_API_SRC_EXEC_PASSES_PROGRAM_PASSES_H_

#include <vector>

#include "absl/status/statusor.h"
#include "absl/types/span.h"
#include "core/program/program.h"
#include "exec/device.h"
#include "exec/fused_step.h"

namespace unified {

struct PassOptions {
  // Whether to fold and fuse.
  bool optimize;
  // Only steps without parts can write over their inputs.
  bool keep_steps_plain;
};

// Takes the program's steps through those of the passes below that suit
// `device`. Each of `outputs` becomes all of a storage that is no constant.
absl::StatusOr<std::vector<FusedStep>> RunPasses(Program& program,
                                                 std::vector<View>& outputs,
                                                 Device& device,
                                                 PassOptions options);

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

// Takes the program's steps, and joins those that make up a Fusion.
std::vector<FusedStep> FuseSteps(Program& program,
                                 absl::Span<const View> outputs);

}  // namespace unified

#endif  // UNIFIED_API_SRC_EXEC_PASSES_PROGRAM_PASSES_H_
