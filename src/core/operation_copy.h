// Copies of operations, for devices that pass them on.

#ifndef UNIFIED_API_SRC_CORE_OPERATION_COPY_H_
#define UNIFIED_API_SRC_CORE_OPERATION_COPY_H_

#include "absl/status/status.h"
#include "absl/types/span.h"
#include "unified_api/abstract_operation.h"

namespace unified {

// Makes `copy` do what `original` does, on its device, with `inputs` in place
// of AllInputsOf(original). A call of a function that has captures becomes a
// call op, whose inputs they are.
absl::Status CopyOperation(const AbstractOperation& original,
                           absl::Span<const Handle> inputs,
                           AbstractOperation& copy);

}  // namespace unified

#endif  // UNIFIED_API_SRC_CORE_OPERATION_COPY_H_
