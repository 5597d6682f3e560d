// Finding the files of a checkpoint, and choosing their reader.

#ifndef UNIFIED_API_SRC_FORMATS_CHECKPOINT_OPEN_H_
#define UNIFIED_API_SRC_FORMATS_CHECKPOINT_OPEN_H_

#include <string>
#include <string_view>
#include <vector>

#include "absl/status/statusor.h"
#include "core/file_access.h"
#include "formats/checkpoint/reader.h"

namespace unified {

// Takes what the ops take: the prefix of a bundle, or a V1 checkpoint, whose
// name may have wildcards to match several shards.
absl::StatusOr<CheckpointReaderPtr> OpenCheckpoint(const std::string& prefix,
                                                   const FileAccess& access);

// The prefix that a person means by `path`; see Checkpoint::Open.
absl::StatusOr<std::string> FindCheckpoint(const std::string& path);

// See Checkpoint::FromBytes.
absl::StatusOr<CheckpointReaderPtr> OpenCheckpointInMemory(
    std::string_view index, std::vector<std::string_view> shards);

}  // namespace unified

#endif  // UNIFIED_API_SRC_FORMATS_CHECKPOINT_OPEN_H_
