// Arrays to and from NumPy's files. Errors name the file, and a failed write
// leaves a file that was already there whole.
//
// Every dtype has its NumPy twin, with two to note. Strings are read from `S`
// and `U` arrays (the latter as UTF-8) and written as `S`. bfloat16 is `V2`,
// which is how NumPy saves it.

#ifndef UNIFIED_API_NUMPY_H_
#define UNIFIED_API_NUMPY_H_

#include <string>
#include <utility>
#include <vector>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "unified_api/array.h"

namespace unified {

// Reads what `numpy.save` writes, in either byte order and either axis order.
// Arrays of Python objects, records and dates are InvalidArgument.
absl::StatusOr<Array> LoadNpy(const std::string& path);
// Writes what `numpy.load` reads.
[[nodiscard]] absl::Status SaveNpy(const std::string& path, const Array& array);

// What a file of several arrays holds.
using NamedArrays = std::vector<std::pair<std::string, Array>>;

// Reads what `numpy.savez` and `numpy.savez_compressed` write, in its order.
absl::StatusOr<NamedArrays> LoadNpz(const std::string& path);
// The names must differ. The same arrays always give the same bytes.
[[nodiscard]] absl::Status SaveNpz(const std::string& path,
                                   const NamedArrays& arrays);

}  // namespace unified

#endif  // UNIFIED_API_NUMPY_H_
