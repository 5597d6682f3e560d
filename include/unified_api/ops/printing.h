// Showing values, also from inside a traced function. Everything here throws
// Error.

#ifndef UNIFIED_API_OPS_PRINTING_H_
#define UNIFIED_API_OPS_PRINTING_H_

#include <cstdint>
#include <string>
#include <string_view>

#include "absl/types/span.h"
#include "unified_api/source_location.h"
#include "unified_api/tensor.h"

namespace unified {

// A scalar string: `pattern` with each "{}" replaced by the next of `values`,
// which must be as many. Of each axis, `summarize` positions at either end are
// shown; a negative number means all.
Tensor StringFormat(std::string_view pattern, absl::Span<const Tensor> values,
                    int64_t summarize = 3,
                    SourceLocation location = SourceLocation::Current());

struct PrintOptions {
  // "stdout", "stderr", or "file://" and the path of a file to append to.
  std::string stream = "stderr";
  std::string end = "\n";
  int64_t summarize = 3;
};

// Writes what StringFormat gives: at once in eager code, and on each call of a
// traced function, in order with its other effects.
//
//   Print("step {}: loss {}", {step, loss});
void Print(std::string_view pattern, absl::Span<const Tensor> values = {},
           const PrintOptions& options = {},
           SourceLocation location = SourceLocation::Current());

}  // namespace unified

#endif  // UNIFIED_API_OPS_PRINTING_H_
