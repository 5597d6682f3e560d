// Finding the node at which a function's plan goes wrong, or a NaN begins.

#ifndef UNIFIED_API_SRC_RUNTIME_MODEL_CHECK_H_
#define UNIFIED_API_SRC_RUNTIME_MODEL_CHECK_H_

#include <string>
#include <vector>

#include "unified_api/abstract_context.h"
#include "unified_api/function.h"

namespace unified {

struct CheckReport {
  // With calls inlined, and without the parameters.
  int nodes = 0;
  // Whether the results differed only until the plan was given what the
  // stateful nodes gave op by op, in a function whose state cannot be put back.
  bool reused_effects = false;
  // The first node whose results differ, and the first that makes a NaN, each
  // with what is wrong. Empty if there is none.
  std::string difference = {};
  std::string nan = {};
};

// Runs `function` op by op in `reference`, and as a plan in the current
// context. Both start from the present values of its variables; other effects
// happen twice. A branch or a loop counts as one node. Throws Error if it fails
// op by op, and names the node.
CheckReport CheckFunction(const Function& function,
                          const std::vector<Tensor>& arguments,
                          AbstractContext& reference);

}  // namespace unified

#endif  // UNIFIED_API_SRC_RUNTIME_MODEL_CHECK_H_
