// The ops that lead from watched tensors to others, and the backward pass over
// them. Everything here throws Error.

#ifndef UNIFIED_API_SRC_AUTODIFF_TAPE_H_
#define UNIFIED_API_SRC_AUTODIFF_TAPE_H_

#include <cstdint>
#include <memory>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "absl/container/flat_hash_set.h"
#include "absl/container/inlined_vector.h"
#include "absl/types/span.h"
#include "core/device_name.h"
#include "core/op_record.h"
#include "expr/backward.h"
#include "unified_api/source_location.h"

namespace unified {

// Public headers mention it, and its name is one that users give their own.
namespace internal {
class Tape;
}  // namespace internal
using internal::Tape;

class internal::Tape {
 public:
  // Tells a tensor, or the variable behind an eager handle, from all others.
  using Id = uint64_t;
  using Ids = absl::flat_hash_set<Id>;
  // What to use in place of saved tensors, by their handles.
  using Substitutes = absl::flat_hash_map<const AbstractTensorHandle*, Tensor>;

  struct Entry {
    const OpRecord* record;
    AttrMap attrs = {};
    SourceLocation location = {};
    absl::InlinedVector<SavedTensor, 2> inputs = {};
    absl::InlinedVector<SavedTensor, 1> outputs = {};
    // In place of the record's, if it is set.
    GradientRule rule = {};
    // What the op asked for, which its gradient then does too.
    std::shared_ptr<const DeviceName> device = nullptr;
  };

  // The gradient of a target, as a backward pass begins.
  struct Seed {
    Id target;
    Gradient gradient;
  };

  // The id of `tensor` if it is followed, and else 0.
  Id IdOf(const AbstractTensorHandle& tensor) const;
  Id IdOf(const Tensor& tensor) const {
    return tensor.handle() ? IdOf(*tensor.handle()) : 0;
  }
  // With an `alias`, it counts as the tensor of that id.
  Id Watch(const Tensor& tensor, Id alias = 0);

  // Notes an op that has been executed, if any of its outputs can have a
  // gradient that leads to a followed input. `attrs` is complete. It may add
  // ops to the current context, which is the one that executed the op.
  void Record(const OpRecord& record, AttrMap attrs, SourceLocation location,
              absl::Span<const Tensor> inputs, absl::Span<const Tensor> outputs,
              std::shared_ptr<const DeviceName> device = nullptr);
  // The same for an entry whose ids and saved tensors are filled in.
  void Add(Entry entry) { entries_.push_back(std::move(entry)); }

  // The dtype in which the variable with this id has been read, or kInvalid.
  DType VariableDType(Id id) const;
  void NoteVariablesOf(const Tape& other);

  // These and all on which they depend.
  Ids Ancestors(absl::Span<const Id> targets) const;
  // Drops the entries on which no target depends.
  void KeepOnlyFor(absl::Span<const Id> targets);
  // The distinct tensors that the entries keep, in a fixed order.
  std::vector<Tensor> SavedTensors() const;

  // The gradients of `sources`, computed in the current context. An id of 0 has
  // none, and gives none. The second form leaves the tape empty.
  std::vector<Gradient> Gradients(absl::Span<const Seed> seeds,
                                  absl::Span<const Id> sources,
                                  const Substitutes& substitutes = {}) const;
  std::vector<Gradient> Spend(absl::Span<const Seed> seeds,
                              absl::Span<const Id> sources);

  // Checks the seeds, and puts ones for those that are missing.
  std::vector<Seed> SeedsFor(absl::Span<const Tensor> targets,
                             absl::Span<const Tensor> seeds) const;
  std::vector<Id> IdsOf(absl::Span<const Tensor> tensors) const;

 private:
  class Pass;

  std::vector<Entry> entries_;
  // From the serial number of a handle, or the address of a variable.
  absl::flat_hash_map<Id, Id> followed_;
  // Their addresses are their ids.
  std::vector<Tensor> eager_variables_;
  absl::flat_hash_map<Id, DType> variable_dtypes_;
};

// `saved`, with what `substitutes` has for its tensors.
SavedTensor Substituted(SavedTensor saved,
                        const Tape::Substitutes& substitutes);

}  // namespace unified

#endif  // UNIFIED_API_SRC_AUTODIFF_TAPE_H_
