#include "core/variable_state.h"

#include <array>

#include "core/status.h"

namespace unified {

absl::StatusOr<Array> VariableState::Read() const {
  const std::lock_guard lock(mutex_);
  if (!value_.has_value()) return Uninitialised();
  return value_;
}

absl::Status VariableState::Uninitialised() const {
  return FailedPrecondition(
      "the ", Describe(),
      " has no value: it is uninitialized, or has been destroyed");
}

Spec VariableState::contents() const {
  const std::lock_guard lock(mutex_);
  if (!value_.has_value()) return {declared_.dtype};
  // Another thread may reshape such a one between a plan and its read.
  if (!declared_.shape.is_full()) return {value_.dtype()};
  return {value_.dtype(), value_.shape()};
}

std::string VariableState::Describe() const {
  return Cat("variable ", Quoted(declared_.name), " of ", declared_.dtype,
             declared_.shape);
}

absl::StatusOr<Array> NewRandomState(uint64_t seed) {
  const std::array<int64_t, 3> words = {0, 0, static_cast<int64_t>(seed)};
  UNIFIED_ASSIGN_OR_RETURN(Array state, Array::CopyOf<int64_t>(words, {3}));
  return MakeRef<VariableState>(Spec{kInt64, {3}, "generator"},
                                std::move(state))
      ->AsArray();
}

}  // namespace unified
