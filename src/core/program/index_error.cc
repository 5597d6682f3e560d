#include "core/program/index_error.h"

#include <cstdint>

#include "core/status.h"

namespace unified {

absl::Status IndexError(absl::Span<const int64_t> index, int64_t position,
                        absl::Span<const int64_t> sizes) {
  if (index.size() == 1) {
    return InvalidArgument("the index ", index[0], " at position ", position,
                           " is not in [0, ", sizes[0], ")");
  }
  return InvalidArgument("the index [", Join(index), "] at position ", position,
                         " lies outside the sizes [", Join(sizes), "]");
}

}  // namespace unified
