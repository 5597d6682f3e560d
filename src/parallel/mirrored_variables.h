// Ordinary variables in an op that several replicas run.

#ifndef UNIFIED_API_SRC_PARALLEL_MIRRORED_VARIABLES_H_
#define UNIFIED_API_SRC_PARALLEL_MIRRORED_VARIABLES_H_

#include <cstddef>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "absl/status/status.h"
#include "absl/types/span.h"
#include "core/variable_state.h"
#include "unified_api/abstract_tensor_handle.h"

namespace unified {

// The variable behind `tensor`, or null if it is not an ordinary one's handle.
VariableState* OrdinaryVariableIn(const AbstractTensorHandle& tensor);

// If the replicas shared a variable, each update would be made once per
// replica, in an order that chance decides. So each gets a copy, which shares
// the value's memory until it is updated.
class MirroredVariables {
 public:
  // Copies the variables among `inputs`, which must outlive it.
  MirroredVariables(absl::Span<const Handle> inputs, int num_replicas);

  // The replica's copy, or null if `input` is not one of those variables.
  Handle CopyOf(const AbstractTensorHandle& input, int replica) const;

  // Gives each variable the value that its copies have been given. If those of
  // one differ, none changes. No replica may be running.
  absl::Status Commit();

 private:
  struct Mirror {
    VariableState* original;
    Array initial;
    HandleList copies;
  };

  // In the order of the inputs.
  std::vector<Mirror> mirrors_;
  absl::flat_hash_map<const VariableState*, size_t> positions_;
};

}  // namespace unified

#endif  // UNIFIED_API_SRC_PARALLEL_MIRRORED_VARIABLES_H_
