// Writes an MLP once in C, runs it eagerly, traces it, checks that both give
// the same bits, and exports the trace: `c_mlp mlp.pb`.

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "tensorflow/c/eager/c_api_unified_experimental.h"
#include "unified_api/c_tracing.h"

enum { kBatch = 3, kPixels = 784, kHidden = 128, kClasses = 10 };

typedef TF_AbstractTensor* Tensor;
typedef struct {
  Tensor weights;  // [outputs, inputs]
  Tensor bias;     // [1, outputs]
} Layer;

static TF_Status* status;

static void Check(void) {
  if (TF_GetCode(status) == TF_OK) return;
  fprintf(stderr, "error: %s\n", TF_Message(status));
  exit(1);
}

// Stands in for trained weights and for images.
static Tensor Noise(int64_t rows, int64_t columns) {
  const int64_t dims[] = {rows, columns};
  TF_Tensor* values =
      TF_AllocateTensor(TF_FLOAT, dims, 2, rows * columns * sizeof(float));
  for (int64_t i = 0; i < TF_TensorElementCount(values); ++i) {
    ((float*)TF_TensorData(values))[i] = (float)(i * i % 101 - 50) / 500;
  }
  Tensor tensor = TFU_NewConstant(values, status);
  Check();
  TF_DeleteTensor(values);
  return tensor;
}

static TF_AbstractOp* NewOp(TF_ExecutionContext* context, const char* type) {
  TF_AbstractOp* op = TF_NewAbstractOp(context);
  TF_AbstractOpSetOpType(op, type, status);
  Check();
  return op;
}

// Executes `op` on `x`, and on `other` unless that is null. Deletes `op`.
static Tensor Apply(TF_AbstractOp* op, Tensor x, Tensor other) {
  TF_OutputList* outputs = TF_NewOutputList();
  TF_ExecuteOperation(op, other ? 2 : 1, (Tensor[]){x, other}, outputs, status);
  Check();
  Tensor y = TF_OutputListGet(outputs, 0);
  TF_DeleteOutputList(outputs);
  TF_DeleteAbstractOp(op);
  return y;
}

static Tensor Dense(TF_ExecutionContext* context, Tensor x, Layer layer,
                    const char* activation) {
  TF_AbstractOp* matmul = NewOp(context, "MatMul");
  TFU_OpSetAttrBool(matmul, "transpose_b", true, status);
  Check();
  Tensor product = Apply(matmul, x, layer.weights);
  Tensor sum = Apply(NewOp(context, "AddV2"), product, layer.bias);
  Tensor y = Apply(NewOp(context, activation), sum, NULL);
  TF_DeleteAbstractTensor(product);
  TF_DeleteAbstractTensor(sum);
  return y;
}

// The model. The context decides whether it runs or is recorded.
static Tensor Mlp(TF_ExecutionContext* context, Tensor x,
                  const Layer layers[2]) {
  Tensor hidden = Dense(context, x, layers[0], "Relu");
  Tensor scores = Dense(context, hidden, layers[1], "Softmax");
  TF_DeleteAbstractTensor(hidden);
  return scores;
}

static TF_AbstractFunction* TraceMlp(const Layer layers[2]) {
  TF_ExecutionContext* trace = TF_CreateFunction("mlp", status);
  Check();
  const TF_Shape any_batch = {2, (int64_t[]){-1, kPixels}};
  Tensor pixels =
      TFU_AddNamedParameter(trace, "pixels", TF_FLOAT, any_batch, status);
  Check();
  Tensor scores = Mlp(trace, pixels, layers);
  TF_AbstractFunction* mlp = TFU_FinalizeFunction(
      trace, &scores, (const char*[]){"scores"}, 1, status);
  Check();
  TF_DeleteAbstractTensor(pixels);
  TF_DeleteAbstractTensor(scores);
  return mlp;
}

// Deletes `tensor`.
static void ReadScores(Tensor tensor, float scores[kBatch][kClasses]) {
  TF_Tensor* value = TFE_TensorHandleResolve(
      TF_AbstractTensorGetEagerTensor(tensor, status), status);
  Check();
  memcpy(scores, TF_TensorData(value), TF_TensorByteSize(value));
  TF_DeleteTensor(value);
  TF_DeleteAbstractTensor(tensor);
}

int main(int argc, char** argv) {
  if (argc != 2) {
    fprintf(stderr, "usage: c_mlp OUT.pb|OUT.pbtxt|OUT.dot|OUT.svg\n");
    return 2;
  }
  status = TF_NewStatus();
  TF_ExecutionContext* eager = TF_NewEagerExecutionContext(NULL, status);
  Check();
  const Layer layers[] = {{Noise(kHidden, kPixels), Noise(1, kHidden)},
                          {Noise(kClasses, kHidden), Noise(1, kClasses)}};
  Tensor images = Noise(kBatch, kPixels);

  float eager_scores[kBatch][kClasses];
  ReadScores(Mlp(eager, images, layers), eager_scores);

  TF_AbstractFunction* mlp = TraceMlp(layers);
  TF_ExecutionContextRegisterFunction(eager, mlp, status);
  Check();
  float traced_scores[kBatch][kClasses];
  ReadScores(Apply(NewOp(eager, "mlp"), images, NULL), traced_scores);

  const bool same =
      memcmp(eager_scores, traced_scores, sizeof eager_scores) == 0;
  printf("eager and traced results %s\n",
         same ? "have the same bits" : "differ");
  TFU_SaveFunction(mlp, 0, argv[1], status);
  Check();
  printf("wrote %s\n", argv[1]);

  for (int i = 0; i < 2; ++i) {
    TF_DeleteAbstractTensor(layers[i].weights);
    TF_DeleteAbstractTensor(layers[i].bias);
  }
  TF_DeleteAbstractTensor(images);
  TF_DeleteAbstractFunction(mlp);
  TF_DeleteExecutionContext(eager);
  TF_DeleteStatus(status);
  return same ? 0 : 1;
}
