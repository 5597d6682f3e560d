#include "unified_api/dlpack.h"

#include <tuple>
#include <utility>

#include "c_api/eager/context.h"
#include "c_api/eager/handle.h"
#include "c_api/status.h"
#include "tensorflow/c/eager/dlpack.h"

namespace unified::c_api {
extern "C" {

void* TFE_HandleToDLPack(TFE_TensorHandle* handle, TF_Status* status) {
  return Guard(status, [&]() -> absl::StatusOr<void*> {
    UNIFIED_ASSIGN_OR_RETURN(const Array value, ValueOf(handle));
    UNIFIED_ASSIGN_OR_RETURN(DLPackPtr tensor, ToDLPack(value));
    return tensor.release();
  });
}

TFE_TensorHandle* TFE_HandleFromDLPack(void* managed, TF_Status* status,
                                       TFE_Context* context) {
  DLPackPtr tensor(static_cast<DLManagedTensor*>(managed));
  TFE_TensorHandle* handle = Guard(status, [&] {
    return NewHandle(context == nullptr
                         ? FromDLPack(std::move(tensor))
                         : FromDLPack(std::move(tensor), context->eager()));
  });
  std::ignore = tensor.release();  // After a failure it stays the caller's.
  return handle;
}

void TFE_CallDLManagedTensorDeleter(void* managed) {
  const DLPackPtr tensor(static_cast<DLManagedTensor*>(managed));
}

}  // extern "C"
}  // namespace unified::c_api
