#include "runtime/captured_variables.h"

#include <mutex>

#include "core/status.h"
#include "unified_api/casting.h"
#include "unified_api/testing.h"

namespace unified {

CapturedVariables::CapturedVariables(const Function& function) {
  for (const Handle& capture : function.get()->captures()) {
    const auto* eager = dyn_cast<EagerTensor>(capture.get());
    if (eager == nullptr) continue;
    if (auto* variable = Object::In<VariableState>(eager->array())) {
      variables_.push_back(Ref<VariableState>::Share(variable));
    }
  }
}

std::vector<Array> CapturedVariables::Values() const {
  std::vector<Array> values;
  values.reserve(variables_.size());
  for (const auto& variable : variables_) {
    values.push_back(variable->Read().value_or(Array()));
  }
  return values;
}

void CapturedVariables::Set(const std::vector<Array>& values) const {
  for (size_t i = 0; i < values.size() && i < variables_.size(); ++i) {
    const std::lock_guard lock(variables_[i]->mutex());
    variables_[i]->mutable_value() = values[i];
  }
}

absl::Status CapturedVariables::CheckHold(
    const std::vector<Array>& expected) const {
  const std::vector<Array> values = Values();
  for (size_t i = 0; i < values.size(); ++i) {
    if (!values[i].has_value() && !expected[i].has_value()) continue;
    const absl::Status status =
        values[i].has_value() && expected[i].has_value()
            ? CheckIdentical(Tensor(values[i]), Tensor(expected[i]))
            : FailedPrecondition("it has a value after only one of the runs");
    UNIFIED_RETURN_IF_ERROR(
        Annotate(status, "the " + variables_[i]->Describe()));
  }
  return absl::OkStatus();
}

}  // namespace unified
