// V1 checkpoints: one or more tables, each with a list of its slices under the
// empty key and a message of values for each slice.

#ifndef UNIFIED_API_SRC_FORMATS_CHECKPOINT_SLICE_FILES_H_
#define UNIFIED_API_SRC_FORMATS_CHECKPOINT_SLICE_FILES_H_

#include <string>
#include <string_view>
#include <vector>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "absl/types/span.h"
#include "formats/checkpoint/reader.h"
#include "formats/checkpoint/sorted_table.h"
#include "formats/checkpoint/tensor_to_save.h"

namespace unified {

// Tells a V1 checkpoint from the index of a bundle.
absl::StatusOr<bool> IsSliceFile(const SortedTable& table);

// `path` is for messages.
absl::StatusOr<CheckpointReaderPtr> NewSliceFileReader(
    std::string_view path, std::vector<SortedTable> tables);

// Replaces what is at `path` in one step, even a symbolic link.
absl::Status WriteSliceFile(const std::string& path,
                            absl::Span<const TensorToSave> tensors);

}  // namespace unified

#endif  // UNIFIED_API_SRC_FORMATS_CHECKPOINT_SLICE_FILES_H_
