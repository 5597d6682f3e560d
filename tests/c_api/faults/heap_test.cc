// The heap runs out under the C library, or no thread can be started.

#include <cstdint>
#include <string>
#include <vector>

#include "gtest/gtest.h"
#include "tensorflow/c/c_api.h"
#include "tensorflow/c/eager/c_api.h"
#include "tensorflow/c/eager/c_api_experimental.h"
#include "tests/c_api/client.h"
#include "tests/safety/faults/failing_heap.h"

namespace unified::client {
namespace {

// An exception that came through would fail the test.
#define EXPECT_C_EXHAUSTED(...)               \
  EXPECT_C_FAILS(TF_RESOURCE_EXHAUSTED, "", { \
    const FailingHeap heap;                   \
    __VA_ARGS__;                              \
  })

TEST(CHeap, ConstructorsGiveNull) {
  std::vector<const void*> made;
  made.reserve(8);
  {
    const FailingHeap heap;
    made = {TF_NewStatus(),
            TF_NewBuffer(),
            TF_NewGraph(),
            TF_NewSessionOptions(),
            TF_NewImportGraphDefOptions(),
            TFE_NewContextOptions(),
            TFE_NewCancellationManager(),
            TF_AllocateTensor(TF_FLOAT, nullptr, 0, 4)};
  }
  EXPECT_EQ(made, std::vector<const void*>(8));
}

TEST(CHeap, EagerCallsGiveAStatusAndThenWork) {
  const Owned options = Own(TFE_NewContextOptions());
  const Owned context = NewContext();
  const Owned x = HandleOf(Floats({2}, {1, 2}));
  const Owned op = NewOp(context, "Neg", {x});
  TFE_TensorHandle* result = nullptr;
  int count = 1;
  EXPECT_C_EXHAUSTED(TFE_NewContext(options, Status()));
  EXPECT_C_EXHAUSTED(TFE_NewOp(context, "NoSuchOperationAtAll", Status()));
  EXPECT_C_EXHAUSTED(TFE_Execute(op, &result, &count, Status()));
  EXPECT_C_EXHAUSTED(TFE_TensorHandleResolve(x, Status()));
  EXPECT_C_EXHAUSTED(TFE_ContextListDevices(context, Status()));
  EXPECT_EQ(Show(Execute(NewOp(context, "Neg", {x}))), "f32[2] -1 -2");
}

TEST(CHeap, CallsWithoutAStatusReturn) {
  Owned eager =
      Own(TF_NewEagerExecutionContext(Own(TFE_NewContextOptions()), Status()));
  TFE_Context* context = TF_ExecutionContextGetTFEContext(eager, Status());
  const Owned function = TraceUnary("negate", "Neg");
  EXPECT_C_OK(TF_ExecutionContextRegisterFunction(eager, function, Status()));
  const Owned x = HandleOf(Floats({}, {1}));
  Owned op = NewOp(context, "LeakyRelu", {x});
  {
    const FailingHeap heap;
    TFE_ContextHasFunction(context, "negate");
    TFE_ContextClearCaches(context);
    TFE_OpSetAttrFloat(op, "alpha", 0.5);
  }
  EXPECT_C_FAILS(TF_RESOURCE_EXHAUSTED, "", TryExecute(op));
  const FailingHeap heap;
  op.reset();
  eager.reset();
}

TEST(CHeap, GraphCallsGiveAStatusAndThenWork) {
  const Owned<TF_Graph> graph(TF_NewGraph(), TF_DeleteGraph);
  const Owned<TF_SessionOptions> options(TF_NewSessionOptions(),
                                         TF_DeleteSessionOptions);
  const Owned buffer = Own(TF_NewBuffer());
  TF_OperationDescription* node = TF_NewOperation(graph, "NoOp", "first");
  EXPECT_C_EXHAUSTED(TF_SetDevice(node, "/job:localhost/device:CPU:0");
                     TF_FinishOperation(node, Status()));
  EXPECT_C_EXHAUSTED(
      TF_FinishOperation(TF_NewOperation(graph, "NoOp", "first"), Status());
      TF_NewSession(graph, options, Status()));
  const char* const tag = "serve";
  EXPECT_C_EXHAUSTED(TF_LoadSessionFromSavedModel(
      options, nullptr, "a folder that is not there", &tag, 1, graph, nullptr,
      Status()));
  EXPECT_C_OK(
      TF_FinishOperation(TF_NewOperation(graph, "NoOp", "first"), Status()));
  EXPECT_C_EXHAUSTED(TF_GraphToGraphDef(graph, buffer, Status()));
  EXPECT_C_OK(TF_GraphToGraphDef(graph, buffer, Status()));
}

TEST(CHeap, EachAllocationOfASteadyOpMayFail) {
  const Owned context = NewContext();
  const std::string word(30, 'w');
  const Owned text = Strings({word, word});
  const auto join = [&] {
    TF_Tensor* joined = nullptr;
    TFE_TensorHandle* x = TFE_NewTensorHandle(text, Status());
    TFE_Op* op = x != nullptr ? TFE_NewOp(context, "Add", Status()) : nullptr;
    for (int i = 0; i < 2 && TF_GetCode(Status()) == TF_OK; ++i) {
      TFE_OpAddInput(op, x, Status());
    }
    TFE_TensorHandle* y = nullptr;
    int count = 1;
    if (TF_GetCode(Status()) == TF_OK) TFE_Execute(op, &y, &count, Status());
    if (y != nullptr) joined = TFE_TensorHandleResolve(y, Status());
    TFE_DeleteTensorHandle(y);
    TFE_DeleteOp(op);
    TFE_DeleteTensorHandle(x);
    return joined;
  };
  const std::string expected = Show(Own(join()));
  int64_t n = 0;
  do {
    TF_Tensor* joined = nullptr;
    {
      const FailingHeap heap(n++);
      joined = join();
    }
    if (joined == nullptr) {
      EXPECT_TRUE(StatusIs(TF_RESOURCE_EXHAUSTED)) << n;
      joined = join();
    }
    EXPECT_EQ(Show(Own(joined)), expected);
  } while (FailingHeap::HasRefused());
  EXPECT_GT(n, 4);
}

TEST(CHeap, AnAsynchronousContextWithoutAThreadSaysSo) {
  const Owned options = Own(TFE_NewContextOptions());
  TFE_ContextOptionsSetAsync(options, 1);
  const Owned context = Own(TFE_NewContext(options, Status()));
  const Owned x = HandleOf(Floats({}, {1}));
  {
    const FailingThreads none;
    EXPECT_C_FAILS(TF_RESOURCE_EXHAUSTED, "thread",
                   TryExecute(NewOp(context, "Neg", {x})));
  }
  EXPECT_EQ(Show(Execute(NewOp(context, "Neg", {x}))), "f32[] -1");
}

}  // namespace
}  // namespace unified::client
