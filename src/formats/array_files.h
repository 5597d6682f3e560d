// Named arrays to and from a file of any format that holds them.

#ifndef UNIFIED_API_SRC_FORMATS_ARRAY_FILES_H_
#define UNIFIED_API_SRC_FORMATS_ARRAY_FILES_H_

#include <string>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "formats/byte_source.h"
#include "unified_api/numpy.h"

namespace unified {

// Goes by the content: .npz, .safetensors, all that Checkpoint::Open takes, or
// .npy, whose array has the name "". Of a checkpoint it leaves out the tensors
// that arrays cannot hold.
absl::StatusOr<NamedArrays> LoadArrays(const std::string& path);

// Goes by the ending: .npz, .safetensors, .ckpt or .index for a checkpoint, or
// .npy for just one array.
absl::Status SaveArrays(const std::string& path, const NamedArrays& arrays);

// See LoadNpz and LoadSafetensors. Messages do not name the file.
absl::StatusOr<NamedArrays> ParseNpz(std::string_view bytes);
absl::StatusOr<NamedArrays> ParseSafetensors(const ByteSource& source);

}  // namespace unified

#endif  // UNIFIED_API_SRC_FORMATS_ARRAY_FILES_H_
