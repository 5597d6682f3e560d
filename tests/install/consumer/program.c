// Traces, runs and exports a function with the C library: `program OUT.pb`.

#include <stdio.h>
#include <stdlib.h>

#include "tensorflow/c/eager/c_api_unified_experimental.h"
#include "unified_api/c_tracing.h"

static TF_Status* status;

static void Check(void) {
  if (TF_GetCode(status) == TF_OK) return;
  fprintf(stderr, "%s\n", TF_Message(status));
  exit(1);
}

// Deletes `x`.
static TF_AbstractTensor* Apply(TF_ExecutionContext* context, const char* type,
                                TF_AbstractTensor* x) {
  TF_AbstractOp* op = TF_NewAbstractOp(context);
  TF_AbstractOpSetOpType(op, type, status);
  Check();
  TF_OutputList* outputs = TF_NewOutputList();
  TF_ExecuteOperation(op, 1, &x, outputs, status);
  Check();
  TF_AbstractTensor* y = TF_OutputListGet(outputs, 0);
  TF_DeleteOutputList(outputs);
  TF_DeleteAbstractOp(op);
  TF_DeleteAbstractTensor(x);
  return y;
}

int main(int argc, char** argv) {
  if (argc != 2) return 2;
  status = TF_NewStatus();
  TF_ExecutionContext* trace = TF_CreateFunction("square", status);
  Check();
  const TF_Shape any = {-1, NULL};
  TF_AbstractTensor* x =
      TFU_AddNamedParameter(trace, "x", TF_FLOAT, any, status);
  Check();
  TF_AbstractTensor* y = Apply(trace, "Square", x);
  TF_AbstractFunction* square =
      TFU_FinalizeFunction(trace, &y, (const char*[]){"y"}, 1, status);
  Check();
  TF_DeleteAbstractTensor(y);
  TFU_SaveFunction(square, 0, argv[1], status);
  Check();

  TF_ExecutionContext* eager = TF_NewEagerExecutionContext(NULL, status);
  Check();
  TF_ExecutionContextRegisterFunction(eager, square, status);
  Check();
  TF_Tensor* value = TF_AllocateTensor(TF_FLOAT, NULL, 0, sizeof(float));
  *(float*)TF_TensorData(value) = 7;
  x = TFU_NewConstant(value, status);
  Check();
  TF_DeleteTensor(value);
  y = Apply(eager, "square", x);
  value = TFE_TensorHandleResolve(TF_AbstractTensorGetEagerTensor(y, status),
                                  status);
  Check();
  printf("result: %g\n", *(float*)TF_TensorData(value));

  TF_DeleteTensor(value);
  TF_DeleteAbstractTensor(y);
  TF_DeleteAbstractFunction(square);
  TF_DeleteExecutionContext(eager);
  TF_DeleteStatus(status);
  return 0;
}
