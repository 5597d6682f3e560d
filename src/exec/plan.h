// A compiled program: a flat list of kernels whose memory has been assigned.

#ifndef UNIFIED_API_SRC_EXEC_PLAN_H_
#define UNIFIED_API_SRC_EXEC_PLAN_H_

#include <cstddef>
#include <cstdint>
#include <memory>
#include <utility>
#include <vector>

#include "absl/container/inlined_vector.h"
#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "absl/types/span.h"
#include "core/program.h"
#include "exec/device.h"
#include "unified_api/array.h"

namespace unified {

using ArrayList = absl::InlinedVector<Array, 2>;
using ArrayRefs = absl::Span<const Array* const>;

// Immutable; every run has scratch memory of its own, so threads may share one.
class Plan {
 public:
  // Optimises `program` and compiles it for `device`. A step that the device
  // refuses becomes one that fails when its turn comes. `packed` may be null.
  static absl::StatusOr<Plan> Compile(Program program,
                                      std::vector<View> outputs, Device& device,
                                      PackedConstants* packed);

  // Fills `outputs`, which must be empty. `inputs` have the dtypes and shapes
  // of the program's, and are only read. If a step fails, `failed_origin` is
  // set to its origin.
  absl::Status Run(Device& device, ArrayRefs inputs, ArrayList& outputs,
                   int& failed_origin) const;

  int num_steps() const { return static_cast<int>(steps_.size()); }
  // The bytes that a run needs for the temporaries that share one block.
  size_t scratch_size() const { return scratch_size_; }

 private:
  friend class PlanCompiler;

  // Where a storage is during a run. Those that are handed on as arrays, and
  // strings, have slots; the other temporaries lie in the scratch block.
  struct Place {
    enum class Kind : uint8_t { kInput, kSlot, kScratch, kConstant };

    Kind kind;
    // Of the input, the slot or the constant.
    int index = 0;
    int64_t byte_offset = 0;
  };

  // A whole storage as an array.
  struct ArraySource {
    Place place;
    DType dtype;
    // Unknown for what a host kernel sizes itself.
    Shape shape;
  };

  struct HostCall {
    HostPrimitive primitive;
    std::vector<ArraySource> inputs;
    std::vector<ArraySource> outputs;
  };

  struct CompiledStep {
    int origin;
    // The slots to allocate before it, and to release after it.
    std::vector<ArraySource> allocations = {};
    std::vector<int> releases = {};
    // Either a kernel with its operands, or a host call.
    std::unique_ptr<Kernel> kernel = nullptr;
    std::vector<Place> operands = {};
    std::unique_ptr<HostCall> host = nullptr;
  };

  class Frame;

  std::vector<CompiledStep> steps_;
  // Output i ends up in slot i. Most are written there by their steps; these
  // are the others, which are inputs, constants or other views of an output.
  std::vector<std::pair<int, ArraySource>> derived_outputs_;
  int num_outputs_ = 0;
  std::vector<Array> constants_;
  int num_slots_ = 0;
  size_t scratch_size_ = 0;
};

}  // namespace unified

#endif  // UNIFIED_API_SRC_EXEC_PLAN_H_
