// The header of a .npy file: a magic string, a version, and a Python
// dictionary.

#ifndef UNIFIED_API_SRC_FORMATS_NPY_HEADER_H_
#define UNIFIED_API_SRC_FORMATS_NPY_HEADER_H_

#include <string>
#include <string_view>

#include "absl/status/statusor.h"
#include "unified_api/shape.h"

namespace unified {

struct NpyHeader {
  // The byte order, the kind and the size of an element, as in "<f4".
  std::string descr;
  bool fortran_order = false;
  Dims shape = {};
};

// Reads a header of version 1, 2 or 3, and removes it from `bytes`.
absl::StatusOr<NpyHeader> ConsumeNpyHeader(std::string_view& bytes);

// A header of version 1, padded so that the elements after it are aligned.
std::string FormatNpyHeader(const NpyHeader& header);

}  // namespace unified

#endif  // UNIFIED_API_SRC_FORMATS_NPY_HEADER_H_
