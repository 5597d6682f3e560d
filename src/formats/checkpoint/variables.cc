// Saving and restoring Variables by their names.

#include <utility>

#include "core/status.h"
#include "expr/current_trace.h"
#include "expr/custom_tensors.h"
#include "formats/distinct_names.h"
#include "unified_api/checkpoint.h"
#include "unified_api/error.h"

namespace unified {
namespace {

using Variables = absl::Span<const Variable>;

// Each variable with the name that it is stored under.
std::vector<std::pair<std::string, Variable>> Keyed(Variables variables,
                                                    Variables state) {
  std::vector<std::pair<std::string, Variable>> keyed;
  DistinctNames keys;
  keys.Take("");  // A checkpoint keeps its header under that key.
  for (const Variables group : {variables, state}) {
    for (const Variable& variable : group) {
      keyed.emplace_back(keys.Take(variable.name()), variable);
    }
  }
  return keyed;
}

// In a trace, the file would be touched once, and not by each call.
void CheckEager(std::string_view what) {
  if (CurrentTrace() == nullptr) return;
  internal::Throw(FailedPrecondition(what, " cannot be traced"));
}

}  // namespace

void SaveVariables(const std::string& prefix, Variables variables,
                   Variables state) {
  CheckEager("SaveVariables");
  NamedArrays arrays;
  for (const auto& [key, variable] : Keyed(variables, state)) {
    arrays.emplace_back(key, OffCustomDevice(variable.Read()).array());
  }
  OrThrow(SaveCheckpoint(prefix, arrays));
}

void RestoreVariables(const std::string& path, Variables variables,
                      Variables state) {
  CheckEager("RestoreVariables");
  const Checkpoint checkpoint = OrThrow(Checkpoint::Open(path));
  std::vector<std::pair<Variable, Tensor>> updates;
  for (const auto& [key, variable] : Keyed(variables, state)) {
    Array value = OrThrow(checkpoint.Read(key));
    if (value.dtype() != variable.dtype() ||
        !value.shape().Refines(variable.shape())) {
      internal::Throw(InvalidArgument("the variable ", Quoted(key), " is ",
                                      variable.dtype(), variable.shape(),
                                      ", but the checkpoint ", Quoted(path),
                                      " has ", value.dtype(), value.shape()));
    }
    updates.emplace_back(variable, Tensor(std::move(value)));
  }
  for (const auto& [variable, value] : updates) variable.Assign(value);
}

}  // namespace unified
