// Arrays to and from the bytes of a .npy file.

#ifndef UNIFIED_API_SRC_FORMATS_NPY_H_
#define UNIFIED_API_SRC_FORMATS_NPY_H_

#include <string>
#include <string_view>

#include "absl/status/statusor.h"
#include "unified_api/array.h"

namespace unified {

// See LoadNpy and SaveNpy.
absl::StatusOr<Array> ParseNpy(std::string_view bytes);
absl::StatusOr<std::string> SerializeNpy(const Array& array);

}  // namespace unified

#endif  // UNIFIED_API_SRC_FORMATS_NPY_H_
