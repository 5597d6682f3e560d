// What a host kernel may ask of the executor that runs it.

#ifndef UNIFIED_API_SRC_CORE_KERNEL_HOST_H_
#define UNIFIED_API_SRC_CORE_KERNEL_HOST_H_

#include <memory>
#include <string_view>

#include "absl/container/inlined_vector.h"
#include "absl/status/statusor.h"
#include "absl/types/span.h"
#include "unified_api/array.h"
#include "unified_api/attr.h"

namespace unified {

class ResourceTable;
struct OpRecord;

using ArrayList = absl::InlinedVector<Array, 2>;
using ArrayRefs = absl::Span<const Array* const>;

// A function that one thread calls again and again. It keeps its plans and its
// memory between calls, so a call allocates nothing while the shapes hold.
class Callee {
 public:
  virtual ~Callee() = default;

  // The results last until the next call but one, so they may be the arguments
  // of the next. Copies of them last as any array does.
  virtual absl::StatusOr<absl::Span<const Array>> Call(ArrayRefs arguments) = 0;

  // Ends the results early, so that it holds no memory that others allocated
  // and could reuse.
  virtual void DropResults() = 0;
};

class KernelHost {
 public:
  virtual ResourceTable& resources() = 0;
  // In full. It lasts as long as the process.
  virtual std::string_view device_name() const = 0;

  // `array` in the memory where this device's kernels would want it.
  virtual absl::StatusOr<Array> Localize(const Array& array) = 0;

  // Fills the empty `outputs` with those of one op, whose record need not be
  // registered but must last. `attrs` need not be complete, and `groups` is as
  // for CompleteAttrs. The message of a failure does not name the op.
  virtual absl::Status RunOp(const OpRecord& record, const AttrMap& attrs,
                             absl::Span<const int> groups, ArrayRefs inputs,
                             ArrayList& outputs) = 0;

  // Runs an op whose inputs are the distinct `targets` and then `others`, and
  // replaces each target by the output of its number. That is written over the
  // target if nothing else holds its memory, and if the last step that reads it
  // is the Map, or the Scatter with it as the base, that gives the output.
  virtual absl::Status RunInPlace(const OpRecord& record, const AttrMap& attrs,
                                  absl::Span<Array* const> targets,
                                  ArrayRefs others) = 0;

  // For use inside the calling kernel's plan, and on its thread.
  virtual absl::StatusOr<std::unique_ptr<Callee>> NewCallee(
      const FunctionAttr& function) = 0;

 protected:
  ~KernelHost() = default;
};

}  // namespace unified

#endif  // UNIFIED_API_SRC_CORE_KERNEL_HOST_H_
