// Calls, branches and loops under a tape. Everything here throws Error.
//
// A call is replayed op by op. A branch or a loop is replaced by one that also
// gives what its gradient needs, and its gradient is a branch or a loop too.

#ifndef UNIFIED_API_SRC_AUTODIFF_FUNCTIONS_H_
#define UNIFIED_API_SRC_AUTODIFF_FUNCTIONS_H_

#include <vector>

#include "autodiff/tape.h"
#include "unified_api/tape_context.h"

namespace unified {

// Executes `op`, which has a followed input, and the complete `attrs`.
std::vector<Tensor> RunFunctionsOnTape(TapeContext& context,
                                       const AbstractOperation& op,
                                       const AttrMap& attrs);

// The parts of that. The context under the tape is current.
std::vector<Tensor> RunBranchesOnTape(Tape& tape, const AbstractOperation& op,
                                      absl::Span<const FunctionAttr> functions);
std::vector<Tensor> RunLoopOnTape(Tape& tape, const AbstractOperation& op,
                                  const FunctionAttr& condition,
                                  const FunctionAttr& body);

}  // namespace unified

#endif  // UNIFIED_API_SRC_AUTODIFF_FUNCTIONS_H_
