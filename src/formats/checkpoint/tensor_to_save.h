// What the writers of checkpoints take.

#ifndef UNIFIED_API_SRC_FORMATS_CHECKPOINT_TENSOR_TO_SAVE_H_
#define UNIFIED_API_SRC_FORMATS_CHECKPOINT_TENSOR_TO_SAVE_H_

#include <optional>
#include <string_view>

#include "absl/status/status.h"
#include "formats/checkpoint/slice.h"
#include "unified_api/array.h"

namespace unified {

struct TensorToSave {
  // Fails if no checkpoint can hold it.
  absl::Status Check() const;

  std::string_view name;
  Array value;
  // If the value is only a part of the tensor of that name.
  std::optional<TensorSlice> slice = {};
};

}  // namespace unified

#endif  // UNIFIED_API_SRC_FORMATS_CHECKPOINT_TENSOR_TO_SAVE_H_
