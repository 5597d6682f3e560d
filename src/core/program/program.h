// A straight-line list of primitive steps over storages: what ops are lowered
// into, and what plans are compiled from.

#ifndef UNIFIED_API_SRC_CORE_PROGRAM_PROGRAM_H_
#define UNIFIED_API_SRC_CORE_PROGRAM_PROGRAM_H_

#include <cstdint>
#include <memory>
#include <vector>

#include "core/program/primitives.h"
#include "core/program/view.h"
#include "unified_api/array.h"

namespace unified {

// A block of memory. A temporary is complete before anything reads it: it is
// written by one step, or in parts by several copies.
struct Storage {
  enum class Kind : uint8_t { kInput, kConstant, kTemporary };

  Kind kind;
  DType dtype;
  // kAny for an output of a host kernel that sizes it at run time.
  int64_t num_elements;
  int input_index = -1;
  Array constant = {};
  // As TensorInfo's.
  std::shared_ptr<const Spec> contents = nullptr;
};

struct Program {
  // Each adds a storage and returns the dense view of all of it.
  View AddInput(DType dtype, const Dims& dims);
  View AddConstant(Array value);
  View AddTemporary(DType dtype, Dims dims);
  // The view stands for whatever the kernel returns; no step can read it.
  View AddUnsizedTemporary(DType dtype);

  // Whether `view` is all of its storage, in order.
  bool IsWhole(const View& view) const;
  // The constant that `view` is the whole of, under the same shape; else null.
  const Array* ConstantOf(const View& view) const;

  std::vector<Storage> storages;
  std::vector<Step> steps;
  int num_inputs = 0;
  // Set if a temporary was asked for that could not be addressed.
  absl::Status status;
};

}  // namespace unified

#endif  // UNIFIED_API_SRC_CORE_PROGRAM_PROGRAM_H_
