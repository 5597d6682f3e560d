// The throughput of threads that make small calls of one function, by each way
// of calling it. Every thread has arguments of its own.

#include <algorithm>
#include <cstdint>
#include <memory>
#include <string>

#include "benchmark/benchmark.h"
#include "tensorflow/c/c_api.h"
#include "tensorflow/c/eager/c_api.h"
#include "unified_api/unified_api.h"

namespace unified {
namespace {

constexpr int64_t kSize = 4;

// What the threads share. It is made by the first that asks, and never deleted.
struct Shared {
  static const Shared& Get() {
    static const Shared* const shared = new Shared;
    return *shared;
  }

  Shared() {
    TF_Status* status = TF_NewStatus();
    const std::string definition = function.ToFunctionDef();
    c_context = TFE_NewContext(nullptr, status);
    TFE_ContextAddFunctionDef(c_context, definition.data(), definition.size(),
                              status);

    const std::string bytes = function.ToGraphDef();
    const TF_Buffer buffer{bytes.data(), bytes.size(), nullptr};
    TF_Graph* graph = TF_NewGraph();
    TF_ImportGraphDefOptions* import = TF_NewImportGraphDefOptions();
    TF_GraphImportGraphDef(graph, &buffer, import, status);
    TF_SessionOptions* options = TF_NewSessionOptions();
    session = TF_NewSession(graph, options, status);
    feed.oper = TF_GraphOperationByName(graph, "x");
    fetch.oper =
        TF_GraphOperationByName(graph, function.outputs()[0].name.c_str());

    TF_DeleteSessionOptions(options);
    TF_DeleteImportGraphDefOptions(import);
    TF_DeleteGraph(graph);
    TF_DeleteStatus(status);
  }

  Function function = Trace("small", [](const Tensor& x) { return x * x + x; },
                            {{kFloat, {kAny}, "x"}});
  std::unique_ptr<EagerContext> context = OrThrow(EagerContext::Create());
  TFE_Context* c_context = nullptr;
  TF_Session* session = nullptr;
  TF_Output feed = {};
  TF_Output fetch = {};
};

// Runs `call` with a tensor and a status of this thread's own.
template <typename Call>
void WithOwnInput(benchmark::State& state, const Call& call) {
  TF_Status* status = TF_NewStatus();
  TF_Tensor* x = TF_AllocateTensor(TF_FLOAT, &kSize, 1, kSize * sizeof(float));
  std::fill_n(static_cast<float*>(TF_TensorData(x)), kSize, 1);
  call(x, status);
  if (TF_GetCode(status) != TF_OK) state.SkipWithError(TF_Message(status));
  state.SetItemsProcessed(state.iterations());
  TF_DeleteTensor(x);
  TF_DeleteStatus(status);
}

void CallFunction(benchmark::State& state) {
  const Shared& shared = Shared::Get();
  const ContextScope scope(*shared.context);
  const Tensor x = Ones({kSize});
  for (auto turn : state) benchmark::DoNotOptimize(shared.function(x));
  state.SetItemsProcessed(state.iterations());
}
BENCHMARK(CallFunction)->ThreadRange(1, 2)->UseRealTime();

void ExecuteInC(benchmark::State& state) {
  const Shared& shared = Shared::Get();
  WithOwnInput(state, [&](TF_Tensor* tensor, TF_Status* status) {
    TFE_TensorHandle* x = TFE_NewTensorHandle(tensor, status);
    for (auto turn : state) {
      TFE_Op* op = TFE_NewOp(shared.c_context, "small", status);
      TFE_OpAddInput(op, x, status);
      TFE_TensorHandle* y = nullptr;
      int count = 1;
      TFE_Execute(op, &y, &count, status);
      TFE_DeleteTensorHandle(y);
      TFE_DeleteOp(op);
    }
    TFE_DeleteTensorHandle(x);
  });
}
BENCHMARK(ExecuteInC)->ThreadRange(1, 2)->UseRealTime();

void RunSession(benchmark::State& state) {
  const Shared& shared = Shared::Get();
  WithOwnInput(state, [&](TF_Tensor* x, TF_Status* status) {
    for (auto turn : state) {
      TF_Tensor* y = nullptr;
      TF_SessionRun(shared.session, nullptr, &shared.feed, &x, 1, &shared.fetch,
                    &y, 1, nullptr, 0, nullptr, status);
      TF_DeleteTensor(y);
    }
  });
}
BENCHMARK(RunSession)->ThreadRange(1, 2)->UseRealTime();

}  // namespace
}  // namespace unified
