// Cancellation, executors and the timeouts of sessions.

#include <atomic>
#include <chrono>
#include <cstdint>
#include <functional>
#include <string>
#include <thread>

#include "tensorflow/c/eager/c_api_experimental.h"
#include "tests/c_api/client.h"
#include "unified/proto/config.pb.h"

namespace unified::client {
namespace {

using std::chrono::milliseconds;

Owned<TFE_CancellationManager> NewManager() {
  return {TFE_NewCancellationManager(), TFE_DeleteCancellationManager};
}

Owned<TFE_Executor> OwnExecutor(TFE_Executor* executor) {
  return {executor, TFE_DeleteExecutor};
}

// `function` must outlive the callback.
TFE_CancelCallback Calling(std::function<void()>& function) {
  return {
      [](void* context) { (*static_cast<std::function<void()>*>(context))(); },
      &function};
}

TEST(CCancellation, CallsTheCallbacksThatAreRegistered) {
  const auto manager = NewManager();
  const auto kept = TFE_CancellationManagerGetToken(manager);
  const auto removed = TFE_CancellationManagerGetToken(manager);
  const auto tried = TFE_CancellationManagerGetToken(manager);
  int calls = 0;
  std::function<void()> check = [&] {
    ++calls;
    EXPECT_TRUE(TFE_CancellationManagerIsCancelling(manager));
    EXPECT_FALSE(TFE_CancellationManagerIsCancelled(manager));
    EXPECT_FALSE(TFE_CancellationManagerTryDeregisterCallback(manager, kept));
    EXPECT_FALSE(TFE_CancellationManagerDeregisterCallback(manager, kept));
    TFE_CancellationManagerStartCancel(manager);
  };
  const TFE_CancelCallback callback = Calling(check);
  for (const auto token : {kept, removed, tried}) {
    EXPECT_TRUE(
        TFE_CancellationManagerRegisterCallback(manager, token, &callback, ""));
  }
  EXPECT_FALSE(
      TFE_CancellationManagerRegisterCallback(manager, kept, nullptr, ""));
  EXPECT_TRUE(TFE_CancellationManagerDeregisterCallback(manager, removed));
  EXPECT_TRUE(TFE_CancellationManagerTryDeregisterCallback(manager, tried));
  TFE_CancellationManagerStartCancel(manager);
  EXPECT_EQ(calls, 1);
  EXPECT_TRUE(TFE_CancellationManagerIsCancelled(manager));
  EXPECT_FALSE(TFE_CancellationManagerIsCancelling(manager));
  EXPECT_FALSE(
      TFE_CancellationManagerRegisterCallback(manager, tried, &callback, ""));
}

TEST(CCancellation, DeregistersOnlyAfterAnotherThreadsCallbacks) {
  const auto manager = NewManager();
  std::atomic<bool> has_begun = false;
  bool has_ended = false;
  std::function<void()> slow = [&] {
    has_begun = true;
    std::this_thread::sleep_for(milliseconds(20));
    has_ended = true;
  };
  const TFE_CancelCallback callback = Calling(slow);
  TFE_CancellationManagerRegisterCallback(manager, 0, &callback, "slow");
  const std::jthread canceller(
      [&] { TFE_CancellationManagerStartCancel(manager); });
  while (!has_begun) std::this_thread::yield();
  EXPECT_FALSE(TFE_CancellationManagerDeregisterCallback(manager, 0));
  EXPECT_TRUE(has_ended);
}

TEST(CCancellation, LetsACallbackDeleteItsManager) {
  TFE_CancellationManager* manager = TFE_NewCancellationManager();
  int calls = 0;
  std::function<void()> first_deletes = [&] {
    if (calls++ == 0) TFE_DeleteCancellationManager(manager);
  };
  const TFE_CancelCallback callback = Calling(first_deletes);
  for (const int token : {0, 1, 2}) {
    TFE_CancellationManagerRegisterCallback(manager, token, &callback, "");
  }
  TFE_CancellationManagerStartCancel(manager);
  EXPECT_EQ(calls, 3);
}

class CExecutor : public ::testing::Test {
 protected:
  CExecutor() {
    TF_ExecutionContextRegisterFunction(
        eager_, TraceUnary("finite", "IsFinite"), Status());
    TF_ExecutionContextRegisterFunction(eager_, TraceUnary("flip", "Neg"),
                                        Status());
  }

  // An op that ends only when `manager_` is cancelled.
  Owned<TFE_Op> EndlessOp() const {
    auto loop = NewOp(context_, "While");
    TFE_TensorHandle* start = two_;
    TFE_OpAddInputList(loop, &start, 1, Status());
    TFE_OpSetAttrFunctionName(loop, "cond", "finite", 6);
    TFE_OpSetAttrFunctionName(loop, "body", "flip", 4);
    EXPECT_C_OK(TFE_OpSetCancellationManager(loop, manager_, Status()));
    return loop;
  }

  Owned<TFE_TensorHandle> Negate(TFE_TensorHandle* x) const {
    return Execute(NewOp(context_, "Neg", {x}));
  }

  void UseQueue() const { TFE_ContextSetExecutorForThread(context_, queue_); }

  const Owned<TF_ExecutionContext> eager_ =
      Own(TF_NewEagerExecutionContext(nullptr, Status()));
  TFE_Context* const context_ =
      TF_ExecutionContextGetTFEContext(eager_, Status());
  const Owned<TFE_TensorHandle> two_ = HandleOf(Floats({}, {2}));
  Owned<TFE_Executor> queue_ = OwnExecutor(TFE_NewExecutor(true, true, 0));
  Owned<TFE_CancellationManager> manager_ = NewManager();
};

TEST_F(CExecutor, StopsAnOpFromAnotherThread) {
  const auto op = EndlessOp();
  const std::jthread canceller([&] {
    std::this_thread::sleep_for(milliseconds(20));
    TFE_CancellationManagerStartCancel(manager_);
  });
  EXPECT_C_FAILS(TF_CANCELLED, "While", TryExecute(op));
  TFE_OpReset(op, "flip", nullptr, Status());
  TFE_OpAddInput(op, two_, Status());
  EXPECT_EQ(Show(Execute(op)), "f32[] -2");
}

TEST_F(CExecutor, CancelsWithTheManagersDeletion) {
  const auto op = EndlessOp();
  manager_.reset();
  EXPECT_C_FAILS(TF_CANCELLED, "cancelled", TryExecute(op));
}

TEST_F(CExecutor, LetsTheSameThreadCancel) {
  UseQueue();
  const auto before = Negate(two_);
  const auto endless = Execute(EndlessOp());
  const auto after =
      Negate(Own(TFE_TensorHandleCopySharingTensor(endless, Status())));
  EXPECT_EQ(TFE_TensorHandleDataType(after), TF_FLOAT);
  EXPECT_C_INVALID(
      "AddV2(float32, int32[])",
      TryExecute(NewOp(context_, "AddV2", {after, HandleOf(Ints({}, {1}))})));
  EXPECT_EQ(Show(before), "f32[] -2");
  TFE_CancellationManagerStartCancel(manager_);
  EXPECT_C_FAILS(TF_CANCELLED, "", TFE_TensorHandleGetStatus(after, Status()));
  EXPECT_C_FAILS(TF_CANCELLED, "",
                 TFE_ExecutorWaitForAllPendingNodes(queue_, Status()));
  EXPECT_C_OK(TFE_TensorHandleGetStatus(before, Status()));
}

TEST_F(CExecutor, StopsAnOpThatWaitsForAnotherExecutorsOutput) {
  UseQueue();
  const auto endless = Execute(EndlessOp());
  TFE_ContextSetExecutorForThread(context_, nullptr);
  const auto own_manager = NewManager();
  const auto op = NewOp(context_, "Neg", {endless});
  TFE_OpSetCancellationManager(op, own_manager, Status());
  const std::jthread canceller([&] {
    std::this_thread::sleep_for(milliseconds(20));
    TFE_CancellationManagerStartCancel(own_manager);
  });
  EXPECT_C_FAILS(TF_CANCELLED, "", TryExecute(op));
}

TEST_F(CExecutor, IsNotInheritedByALaterThread) {
  std::jthread([&] { UseQueue(); }).join();
  std::jthread([&] {
    EXPECT_FALSE(TFE_ExecutorIsAsync(
        OwnExecutor(TFE_ContextGetExecutorForThread(context_))));
  }).join();
}

TEST_F(CExecutor, PoisonsOutputsAndRefusesOpsUntilCleared) {
  UseQueue();
  const auto bad = Execute(NewOp(context_, "MatMul", {two_, two_}));
  EXPECT_C_INVALID("MatMul", TFE_TensorHandleResolve(bad, Status()));
  EXPECT_C_INVALID("MatMul", TFE_TensorHandleNumDims(bad, Status()));
  EXPECT_C_INVALID("MatMul", TryExecute(NewOp(context_, "Neg", {two_})));
  EXPECT_C_INVALID("MatMul",
                   TFE_ExecutorWaitForAllPendingNodes(queue_, Status()));
  TFE_ExecutorClearError(queue_);
  EXPECT_EQ(Show(Negate(Negate(two_))), "f32[] 2");

  Negate(bad);
  EXPECT_C_INVALID("MatMul", TFE_ContextAsyncWait(context_, Status()));
  EXPECT_C_OK(TFE_ContextAsyncWait(context_, Status()));
  TFE_ContextSetExecutorForThread(context_, nullptr);
  EXPECT_C_INVALID("MatMul", TryExecute(NewOp(context_, "Neg", {bad})));
}

TEST_F(CExecutor, RefusesAtOnceWhatNeedsNoValues) {
  UseQueue();
  EXPECT_C_INVALID("int32", TryExecute(NewOp(context_, "AddV2",
                                             {two_, HandleOf(Ints({}, {1}))})));
  const auto elsewhere = NewOp(context_, "Neg", {two_});
  TFE_OpSetDevice(elsewhere, "CPU:7", Status());
  EXPECT_C_INVALID("CPU:7", TryExecute(elsewhere));
  EXPECT_C_OK(TFE_ExecutorWaitForAllPendingNodes(queue_, Status()));
}

TEST_F(CExecutor, KeepsOrderWithTheUnifiedApi) {
  UseQueue();
  const auto make = NewOp(context_, "VarHandleOp");
  TFE_OpSetAttrType(make, "dtype", TF_FLOAT);
  TFE_OpSetAttrShape(make, "shape", nullptr, 0, Status());
  const auto variable = Execute(make);
  TFE_ContextStartStep(context_);
  for (int i = 0; i < 100; ++i) {
    int count = 0;
    TFE_Execute(
        NewOp(context_, i == 0 ? "AssignVariableOp" : "AssignAddVariableOp",
              {variable, two_}),
        nullptr, &count, Status());
  }
  TFE_ContextEndStep(context_);
  const auto read = NewOp(eager_, "ReadVariableOp");
  TF_AbstractOpSetAttrType(read, "dtype", TF_FLOAT, Status());
  const auto handle = Own(TF_CreateAbstractTensorFromEagerTensor(
      TFE_TensorHandleCopySharingTensor(variable, Status()), Status()));
  EXPECT_EQ(Show(Execute(read, {handle})), "f32[] 200");
}

TEST_F(CExecutor, BelongsToOneThreadUntilItIsDeleted) {
  const auto is_async = [&] {
    return TFE_ExecutorIsAsync(
        OwnExecutor(TFE_ContextGetExecutorForThread(context_)));
  };
  const auto original = OwnExecutor(TFE_ContextGetExecutorForThread(context_));
  UseQueue();
  EXPECT_TRUE(is_async());
  std::jthread([&] { EXPECT_FALSE(is_async()); }).join();
  TFE_ContextSetExecutorForThread(context_, original);
  EXPECT_FALSE(is_async());
  UseQueue();
  const auto result = Execute(NewOp(context_, "flip", {Negate(two_)}));
  TFE_ContextRemoveFunction(context_, "flip", Status());
  queue_.reset();
  EXPECT_FALSE(is_async());
  EXPECT_EQ(Show(Negate(result)), "f32[] -2");
}

TEST_F(CExecutor, OutlivesItsContext) {
  const auto options = Own(TFE_NewContextOptions());
  TFE_ContextOptionsSetAsync(options, 1);
  auto context = Own(TFE_NewContext(options, Status()));
  EXPECT_TRUE(TFE_ExecutorIsAsync(
      OwnExecutor(TFE_ContextGetExecutorForThread(context))));
  auto op = NewOp(context, "Neg", {two_});
  context.reset();
  const auto result = Execute(op);
  op.reset();
  EXPECT_EQ(Show(result), "f32[] -2");
}

// A session of a graph with a loop that ends only if it is fed false.
class EndlessSession {
 public:
  explicit EndlessSession(int64_t operation_timeout_in_ms) {
    TF_OperationDescription* description =
        TF_NewOperation(graph_, "Placeholder", "x");
    TF_SetAttrType(description, "dtype", TF_BOOL);
    input_ = {TF_FinishOperation(description, Status()), 0};
    TF_WhileParams loop = TF_NewWhile(graph_, &input_, 1, Status());
    loop.name = "loop";
    loop.cond_output = loop.cond_inputs[0];
    loop.body_outputs[0] = loop.body_inputs[0];
    EXPECT_C_OK(TF_FinishWhile(&loop, Status(), &output_));
    proto::ConfigProto config;
    config.set_operation_timeout_in_ms(operation_timeout_in_ms);
    const std::string bytes = config.SerializeAsString();
    const Owned<TF_SessionOptions> options(TF_NewSessionOptions(),
                                           TF_DeleteSessionOptions);
    TF_SetConfig(options, bytes.data(), bytes.size(), Status());
    session_ = TF_NewSession(graph_, options, Status());
  }
  EndlessSession(const EndlessSession&) = delete;
  EndlessSession& operator=(const EndlessSession&) = delete;
  ~EndlessSession() { TF_DeleteSession(session_, Status()); }

  void Run(bool is_endless, int64_t timeout_in_ms) const {
    proto::RunOptions message;
    message.set_timeout_in_ms(timeout_in_ms);
    const std::string bytes = message.SerializeAsString();
    const TF_Buffer options = {bytes.data(), bytes.size(), nullptr};
    const auto owned = Own(TF_AllocateTensor(TF_BOOL, nullptr, 0, 1));
    TF_Tensor* fed = owned;
    *static_cast<bool*>(TF_TensorData(fed)) = is_endless;
    TF_Tensor* fetched = nullptr;
    TF_SessionRun(session_, &options, &input_, &fed, 1, &output_, &fetched, 1,
                  nullptr, 0, nullptr, Status());
    TF_DeleteTensor(fetched);
  }

  void Close() const { TF_CloseSession(session_, Status()); }

 private:
  const Owned<TF_Graph> graph_ = {TF_NewGraph(), TF_DeleteGraph};
  TF_Output input_ = {};
  TF_Output output_ = {};
  TF_Session* session_;
};

TEST(CSessionTimeout, ComesFromTheRunOrElseFromTheConfig) {
  const EndlessSession patient(INT64_MAX);
  EXPECT_C_FAILS(TF_DEADLINE_EXCEEDED, "deadline", patient.Run(true, 20));
  EXPECT_C_OK(patient.Run(false, 0));
  const EndlessSession hasty(1);
  EXPECT_C_FAILS(TF_DEADLINE_EXCEEDED, "deadline", hasty.Run(true, 0));
  EXPECT_C_OK(hasty.Run(false, 600'000));
}

TEST(CSessionTimeout, ClosingStopsRuns) {
  const EndlessSession session(0);
  const std::jthread closer([&] {
    std::this_thread::sleep_for(milliseconds(20));
    session.Close();
  });
  EXPECT_C_FAILS(TF_CANCELLED, "the session is closed", session.Run(true, 0));
}

}  // namespace
}  // namespace unified::client
