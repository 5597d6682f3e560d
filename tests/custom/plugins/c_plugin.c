// An op called OP_NAME that gives the number of elements of its input.

#include "tensorflow/c/kernels.h"
#include "tensorflow/c/ops.h"

static void Compute(void* state, TF_OpKernelContext* context) {
  (void)state;
  TF_Status* status = TF_NewStatus();
  TF_Tensor* x = NULL;
  TF_GetInput(context, 0, &x, status);
  TF_Tensor* size = TF_AllocateOutput(context, 0, TF_INT32, NULL, 0, 4, status);
  *(int32_t*)TF_TensorData(size) = (int32_t)TF_TensorElementCount(x);
  TF_DeleteTensor(size);
  TF_DeleteTensor(x);
  TF_DeleteStatus(status);
}

static void Register(void) {
  TF_Status* status = TF_NewStatus();
  TF_OpDefinitionBuilder* op = TF_NewOpDefinitionBuilder(OP_NAME);
  TF_OpDefinitionBuilderAddInput(op, "x: float");
  TF_OpDefinitionBuilderAddOutput(op, "size: int32");
  TF_RegisterOpDefinition(op, status);
  TF_RegisterKernelBuilder(
      OP_NAME, TF_NewKernelBuilder(OP_NAME, "CPU", NULL, Compute, NULL),
      status);
  TF_DeleteStatus(status);
}

void TF_InitKernel(void) { Register(); }

#ifdef AT_LOAD
__attribute__((constructor)) static void AtLoad(void) { Register(); }
#endif
