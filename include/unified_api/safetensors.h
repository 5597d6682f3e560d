// Arrays to and from .safetensors files. Errors name the file, and a failed
// write leaves a file that was already there whole.
//
// The format has no strings and no complex128, and arrays have no floats of 8
// bits or fewer.

#ifndef UNIFIED_API_SAFETENSORS_H_
#define UNIFIED_API_SAFETENSORS_H_

#include <string>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "unified_api/numpy.h"

namespace unified {

// In the order of their names. The file's metadata is left out.
absl::StatusOr<NamedArrays> LoadSafetensors(const std::string& path);

// The names must differ, and be UTF-8. The same arrays always give the same
// bytes.
[[nodiscard]] absl::Status SaveSafetensors(const std::string& path,
                                           const NamedArrays& arrays);

}  // namespace unified

#endif  // UNIFIED_API_SAFETENSORS_H_
