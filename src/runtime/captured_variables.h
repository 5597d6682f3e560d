// Saving and restoring the variables that a function captures, so that it can
// be run twice from the same state.

#ifndef UNIFIED_API_SRC_RUNTIME_CAPTURED_VARIABLES_H_
#define UNIFIED_API_SRC_RUNTIME_CAPTURED_VARIABLES_H_

#include <vector>

#include "absl/status/status.h"
#include "core/variable_state.h"
#include "unified_api/function.h"

namespace unified {

class CapturedVariables {
 public:
  CapturedVariables() = default;
  explicit CapturedVariables(const Function& function);

  // An empty array stands for a variable without a value.
  std::vector<Array> Values() const;
  void Set(const std::vector<Array>& values) const;
  // Fails, and names the variable, unless they hold the bits of `expected`.
  absl::Status CheckHold(const std::vector<Array>& expected) const;

 private:
  std::vector<Ref<VariableState>> variables_;
};

}  // namespace unified

#endif  // UNIFIED_API_SRC_RUNTIME_CAPTURED_VARIABLES_H_
