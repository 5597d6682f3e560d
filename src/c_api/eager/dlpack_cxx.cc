// The DLPack functions with C++ linkage, for programs that were compiled
// against TensorFlow's own dlpack.h. Ours cannot be included: it puts the C
// functions under these very names.

#include "tensorflow/c/eager/c_api.h"

extern "C" {
void* TFE_HandleToDLPack(TFE_TensorHandle* handle, TF_Status* status);
TFE_TensorHandle* TFE_HandleFromDLPack(void* managed, TF_Status* status,
                                       TFE_Context* context);
void TFE_CallDLManagedTensorDeleter(void* managed);
}

namespace tensorflow {

void* TFE_HandleToDLPack(TFE_TensorHandle* handle, TF_Status* status) {
  return ::TFE_HandleToDLPack(handle, status);
}

TFE_TensorHandle* TFE_HandleFromDLPack(void* managed, TF_Status* status,
                                       TFE_Context* context) {
  return ::TFE_HandleFromDLPack(managed, status, context);
}

void TFE_CallDLManagedTensorDeleter(void* managed) {
  ::TFE_CallDLManagedTensorDeleter(managed);
}

}  // namespace tensorflow
