#include "parallel/mirrored_variables.h"

#include <algorithm>
#include <mutex>
#include <utility>
#include <vector>

#include "core/status.h"
#include "unified_api/casting.h"

namespace unified {
namespace {

// It may be empty.
Array ValueOf(VariableState& variable) {
  const std::lock_guard lock(variable.mutex());
  return variable.value();
}

// While `b` is held, no update can write to its memory.
bool AreTheSameArray(const Array& a, const Array& b) {
  return a.buffer().get() == b.buffer().get() && a.dtype() == b.dtype() &&
         a.shape() == b.shape();
}

}  // namespace

VariableState* OrdinaryVariableIn(const AbstractTensorHandle& tensor) {
  const auto* eager = dyn_cast<EagerTensor>(&tensor);
  return eager == nullptr ? nullptr : Object::In<VariableState>(eager->array());
}

MirroredVariables::MirroredVariables(absl::Span<const Handle> inputs,
                                     int num_replicas) {
  for (const Handle& input : inputs) {
    VariableState* variable = OrdinaryVariableIn(*input);
    if (variable == nullptr ||
        !positions_.emplace(variable, mirrors_.size()).second) {
      continue;
    }
    Mirror& mirror =
        mirrors_.emplace_back(Mirror{variable, ValueOf(*variable)});
    for (int i = 0; i < num_replicas; ++i) {
      mirror.copies.push_back(MakeRef<EagerTensor>(
          MakeRef<VariableState>(variable->declared(), mirror.initial)
              ->AsArray()));
    }
  }
}

Handle MirroredVariables::CopyOf(const AbstractTensorHandle& input,
                                 int replica) const {
  const auto found = positions_.find(OrdinaryVariableIn(input));
  if (found == positions_.end()) return nullptr;
  return mirrors_[found->second].copies[replica];
}

absl::Status MirroredVariables::Commit() {
  std::vector<std::pair<const Mirror*, Array>> updates;
  for (const Mirror& mirror : mirrors_) {
    Array first = ValueOf(*OrdinaryVariableIn(*mirror.copies[0]));
    for (const Handle& copy : mirror.copies) {
      const Array value = ValueOf(*OrdinaryVariableIn(*copy));
      if (AreTheSameArray(value, first) || SameBits(value, first)) continue;
      return FailedPrecondition(
          "the replicas leave different values in the ",
          mirror.original->Describe(),
          ", which has only one; reduce what they compute, or make the "
          "variable under the parallel device's scope");
    }
    if (!AreTheSameArray(first, mirror.initial)) {
      updates.emplace_back(&mirror, std::move(first));
    }
  }
  // All threads lock variables in the order of their addresses.
  std::ranges::sort(updates, {},
                    [](const auto& update) { return update.first->original; });
  std::vector<std::unique_lock<std::mutex>> locks;
  for (const auto& [mirror, value] : updates) {
    locks.emplace_back(mirror->original->mutex());
    if (AreTheSameArray(mirror->original->value(), mirror->initial)) continue;
    locks.clear();
    return absl::AbortedError(
        Cat("the ", mirror->original->Describe(),
            " was updated elsewhere while the replicas were updating it"));
  }
  for (auto& [mirror, value] : updates) {
    mirror->original->mutable_value() = std::move(value);
  }
  return absl::OkStatus();
}

}  // namespace unified
