// Rewrites of a program before it is compiled. Both keep every bit of
// `outputs`, and take time about linear in the number of steps.

#ifndef UNIFIED_API_SRC_EXEC_PROGRAM_PASSES_H_
#define UNIFIED_API_SRC_EXEC_PROGRAM_PASSES_H_

#include "absl/types/span.h"
#include "core/program.h"

namespace unified {

// Drops the steps that neither `outputs` nor a stateful step depends on.
void RemoveDeadSteps(Program& program, absl::Span<const View> outputs);

// The limits on what FuseMaps makes, which every device must accept.
inline constexpr int kMaxMapInputs = 32;
inline constexpr int kMaxMapOutputs = 32;
inline constexpr int kMaxMapInstructions = 256;

// Joins single-instruction maps that feed each other element for element, so
// that what only they use is never written to memory.
void FuseMaps(Program& program, absl::Span<const View> outputs);

}  // namespace unified

#endif  // UNIFIED_API_SRC_EXEC_PROGRAM_PASSES_H_
