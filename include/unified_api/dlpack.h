// Exchanging memory with other array libraries through DLPack, without a copy.
// Include <dlpack/dlpack.h> to look inside a DLManagedTensor.

#ifndef UNIFIED_API_DLPACK_H_
#define UNIFIED_API_DLPACK_H_

#include <memory>

#include "absl/status/statusor.h"
#include "unified_api/array.h"

struct DLManagedTensor;

namespace unified {

class EagerContext;

struct DLPackDeleter {
  // Calls the tensor's own deleter, if it has one.
  void operator()(DLManagedTensor* tensor) const;
};
using DLPackPtr = std::unique_ptr<DLManagedTensor, DLPackDeleter>;

// Describes the array's memory and keeps it alive. Other arrays may share that
// memory, so the receiver must not write to it. Fails for strings.
//
// An array on a CUDA device is shared there, once the work on it is done, and
// its memory stays even if the runtime ends. One that is itself borrowed there
// is copied first, and one on an OpenCL device is copied to the host.
absl::StatusOr<DLPackPtr> ToDLPack(const Array& array);

// An array that borrows the tensor's memory, and deletes the tensor when its
// last user is gone. Fails, and leaves `tensor` with the caller, unless the
// memory is on the host, dense, row-major and aligned for a dtype of ours.
// Bools are copied if any is neither 0 nor 1; all but 0 are true.
absl::StatusOr<Array> FromDLPack(DLPackPtr&& tensor);
// The same, but the memory may also be on a CUDA device that `context` has. It
// then waits for the work that may be filling it.
absl::StatusOr<Array> FromDLPack(DLPackPtr&& tensor, EagerContext& context);

}  // namespace unified

#endif  // UNIFIED_API_DLPACK_H_
