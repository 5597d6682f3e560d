// Uses the C library as a program written for this release does:
// `c_program FILES`. It runs a saved graph, an eager op and a traced function.

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "tensorflow/c/c_api.h"
#include "tensorflow/c/eager/c_api.h"
#include "tensorflow/c/eager/c_api_unified_experimental.h"
#include "unified_api/c_tracing.h"

static TF_Status* status;

static void CheckAt(int line, int holds) {
  if (holds && TF_GetCode(status) == TF_OK) return;
  fprintf(stderr, "the check in line %d fails. %s\n", line, TF_Message(status));
  abort();
}
#define CHECK(holds) CheckAt(__LINE__, (holds))

static TF_Tensor* NewRow(float first, float second) {
  const float values[] = {first, second};
  TF_Tensor* row =
      TF_AllocateTensor(TF_FLOAT, (int64_t[]){1, 2}, 2, sizeof values);
  memcpy(TF_TensorData(row), values, sizeof values);
  return row;
}

// Deletes `row`.
static int IsRow(TF_Tensor* row, float first, float second) {
  CHECK(row != NULL && TF_TensorType(row) == TF_FLOAT && TF_Dim(row, 1) == 2);
  const float* values = TF_TensorData(row);
  const int is = values[0] == first && values[1] == second;
  TF_DeleteTensor(row);
  return is;
}

static void UseSession(const char* folder) {
  char text[4096];
  snprintf(text, sizeof text, "%s/dense.pb", folder);
  FILE* file = fopen(text, "rb");
  CHECK(file != NULL);
  TF_Buffer* bytes =
      TF_NewBufferFromString(text, fread(text, 1, sizeof text, file));
  fclose(file);

  TF_Graph* graph = TF_NewGraph();
  TF_ImportGraphDefOptions* import = TF_NewImportGraphDefOptions();
  TF_GraphImportGraphDef(graph, bytes, import, status);
  const TF_Output x = {TF_GraphOperationByName(graph, "x"), 0};
  const TF_Output y = {TF_GraphOperationByName(graph, "y"), 0};
  CHECK(x.oper != NULL && y.oper != NULL);
  TF_SessionOptions* options = TF_NewSessionOptions();
  TF_Session* session = TF_NewSession(graph, options, status);
  CHECK(session != NULL);
  TF_Tensor* input = NewRow(1, 2);
  TF_Tensor* output = NULL;
  TF_SessionRun(session, NULL, &x, &input, 1, &y, &output, 1, NULL, 0, NULL,
                status);
  CHECK(IsRow(output, 7.5F, 6.5F));

  TF_DeleteTensor(input);
  TF_DeleteSession(session, status);
  TF_DeleteSessionOptions(options);
  TF_DeleteImportGraphDefOptions(import);
  TF_DeleteGraph(graph);
  TF_DeleteBuffer(bytes);
}

static void UseEagerOp(void) {
  TFE_ContextOptions* options = TFE_NewContextOptions();
  TFE_Context* context = TFE_NewContext(options, status);
  CHECK(context != NULL);
  TF_Tensor* row = NewRow(3, -4);
  TFE_TensorHandle* x = TFE_NewTensorHandle(row, status);
  TFE_Op* op = TFE_NewOp(context, "LeakyRelu", status);
  CHECK(op != NULL);
  TFE_OpAddInput(op, x, status);
  TFE_OpSetAttrFloat(op, "alpha", 0.5F);
  TFE_TensorHandle* y = NULL;
  int count = 1;
  TFE_Execute(op, &y, &count, status);
  CHECK(count == 1);
  CHECK(IsRow(TFE_TensorHandleResolve(y, status), 3, -2));

  TFE_DeleteTensorHandle(y);
  TFE_DeleteOp(op);
  TFE_DeleteTensorHandle(x);
  TF_DeleteTensor(row);
  TFE_DeleteContext(context);
  TFE_DeleteContextOptions(options);
}

// Deletes `x`.
static TF_AbstractTensor* Apply(TF_ExecutionContext* context, const char* type,
                                TF_AbstractTensor* x) {
  CHECK(x != NULL);
  TF_AbstractOp* op = TF_NewAbstractOp(context);
  TF_AbstractOpSetOpType(op, type, status);
  TF_OutputList* outputs = TF_NewOutputList();
  TF_ExecuteOperation(op, 1, &x, outputs, status);
  CHECK(TF_OutputListNumOutputs(outputs) == 1);
  TF_AbstractTensor* y = TF_OutputListGet(outputs, 0);
  TF_DeleteOutputList(outputs);
  TF_DeleteAbstractOp(op);
  TF_DeleteAbstractTensor(x);
  return y;
}

static void UseTracing(void) {
  TF_ExecutionContext* trace = TF_CreateFunction("square", status);
  const TF_Shape any = {-1, NULL};
  TF_AbstractTensor* y =
      Apply(trace, "Square",
            TFU_AddNamedParameter(trace, "x", TF_FLOAT, any, status));
  TF_AbstractFunction* square =
      TFU_FinalizeFunction(trace, &y, (const char*[]){"y"}, 1, status);
  CHECK(square != NULL);
  TF_DeleteAbstractTensor(y);

  TF_ExecutionContext* eager = TF_NewEagerExecutionContext(NULL, status);
  TF_ExecutionContextRegisterFunction(eager, square, status);
  TF_Tensor* row = NewRow(3, -4);
  y = Apply(eager, "square", TFU_NewConstant(row, status));
  TFE_TensorHandle* result = TF_AbstractTensorGetEagerTensor(y, status);
  CHECK(IsRow(TFE_TensorHandleResolve(result, status), 9, 16));

  TF_DeleteAbstractTensor(y);
  TF_DeleteTensor(row);
  TF_DeleteAbstractFunction(square);
  TF_DeleteExecutionContext(eager);
}

int main(int argc, char** argv) {
  if (argc != 2) return 2;
  status = TF_NewStatus();
  UseSession(argv[1]);
  UseEagerOp();
  UseTracing();
  TF_DeleteStatus(status);
  return 0;
}
