// A plugin written against TensorFlow's C API: an op that counts the set bits
// of a whole tensor.
//
//   unified ops CountBits --plugin libpopcount.so

#include "tensorflow/c/kernels.h"
#include "tensorflow/c/ops.h"

static void GiveScalar(TF_ShapeInferenceContext* context, TF_Status* status) {
  TF_ShapeHandle* scalar = TF_ShapeInferenceContextScalar(context);
  TF_ShapeInferenceContextSetOutput(context, 0, scalar, status);
  TF_DeleteShapeHandle(scalar);
}

static void CountBits(void* state, TF_OpKernelContext* context) {
  (void)state;
  TF_Status* status = TF_NewStatus();
  TF_Tensor* x = NULL;
  TF_Tensor* count = NULL;
  TF_GetInput(context, 0, &x, status);
  if (TF_GetCode(status) == TF_OK) {
    count = TF_AllocateOutput(context, 0, TF_INT64, NULL, 0, 8, status);
  }
  if (TF_GetCode(status) == TF_OK) {
    const unsigned char* bytes = TF_TensorData(x);
    int64_t sum = 0;
    for (size_t i = 0; i < TF_TensorByteSize(x); ++i) {
      sum += __builtin_popcount(bytes[i]);
    }
    *(int64_t*)TF_TensorData(count) = sum;
  } else {
    TF_OpKernelContext_Failure(context, status);
  }
  TF_DeleteTensor(count);
  TF_DeleteTensor(x);
  TF_DeleteStatus(status);
}

// Whoever loads the plugin is told if a registration fails.
__attribute__((constructor)) static void Register(void) {
  TF_Status* status = TF_NewStatus();
  TF_OpDefinitionBuilder* op = TF_NewOpDefinitionBuilder("CountBits");
  TF_OpDefinitionBuilderAddAttr(op, "T: {uint8, int32, int64}");
  TF_OpDefinitionBuilderAddInput(op, "x: T");
  TF_OpDefinitionBuilderAddOutput(op, "count: int64");
  TF_OpDefinitionBuilderSetShapeInferenceFunction(op, GiveScalar);
  TF_RegisterOpDefinition(op, status);
  TF_KernelBuilder* kernel =
      TF_NewKernelBuilder("CountBits", "CPU", NULL, CountBits, NULL);
  TF_RegisterKernelBuilder("CountBits", kernel, status);
  TF_DeleteStatus(status);
}
