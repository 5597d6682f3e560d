// Threads share one TFE_Context or one TF_Session, and objects outlive what
// they came from.

#include <gtest/gtest.h>

#include <array>
#include <string>
#include <thread>
#include <vector>

#include "tensorflow/c/c_api.h"
#include "tensorflow/c/eager/c_api.h"
#include "tensorflow/c/eager/c_api_experimental.h"
#include "tests/c_api/client.h"
#include "tests/support/live_heap.h"
#include "tests/support/many_threads.h"
#include "unified_api/c_tracing.h"

namespace unified::client {
namespace {

Owned<TFE_TensorHandle> Number(int value) {
  return HandleOf(Floats({}, {static_cast<float>(value)}));
}

std::string Shown(int value) { return "f32[] " + std::to_string(value); }

void RunEffect(TFE_Op* op) {
  int count = 0;
  EXPECT_C_OK(TFE_Execute(op, nullptr, &count, Status()));
}

Owned<TFE_Executor> NewQueue() {
  return {TFE_NewExecutor(true, false, 0), TFE_DeleteExecutor};
}

class CSharedContext : public testing::Test {
 protected:
  CSharedContext() {
    RunEffect(NewOp(context_, "AssignVariableOp", {variable_, Number(0)}));
  }

  Owned<TFE_TensorHandle> NewVariable() const {
    const auto op = NewOp(context_, "VarHandleOp");
    TFE_OpSetAttrType(op, "dtype", TF_FLOAT);
    TFE_OpSetAttrShape(op, "shape", nullptr, 0, Status());
    return Execute(op);
  }

  void Increment() const {
    RunEffect(NewOp(context_, "AssignAddVariableOp", {variable_, one_}));
  }

  std::string Total() const {
    const auto op = NewOp(context_, "ReadVariableOp", {variable_});
    TFE_OpSetAttrType(op, "dtype", TF_FLOAT);
    return Show(Execute(op));
  }

  void Register(const std::string& name, const char* type) const {
    const auto function =
        Own(TFU_ToFunction(TraceUnary(name.c_str(), type), Status()));
    EXPECT_C_OK(TFE_ContextAddFunction(context_, function, Status()));
  }

  Owned<TFE_Context> context_ = NewContext();
  Owned<TFE_TensorHandle> one_ = Number(1);
  Owned<TFE_TensorHandle> variable_ = NewVariable();
};

TEST_F(CSharedContext, ThreadsTraceRegisterCallRemoveAndUpdate) {
  constexpr int kRounds = 20;
  Register("shared", "Neg");
  OnManyThreads([&](int thread) {
    const std::string name = "own_" + std::to_string(thread);
    for (int round = 1; round <= kRounds; ++round) {
      Register(name, "Square");
      const auto square =
          Execute(NewOp(context_, name.c_str(), {Number(round)}));
      EXPECT_EQ(Show(Execute(NewOp(context_, "shared", {square}))),
                Shown(-round * round));
      EXPECT_C_OK(TFE_ContextGetFunctionDef(context_, "shared",
                                            Own(TF_NewBuffer()), Status()));
      EXPECT_C_OK(TFE_ContextRemoveFunction(context_, name.c_str(), Status()));
      if (round == thread) TFE_ContextClearCaches(context_);
      Increment();
    }
  });
  EXPECT_EQ(Total(), Shown(kRounds * kManyThreads));
}

TEST_F(CSharedContext, ThreadsQueueOnSharedAndOwnExecutors) {
  constexpr int kRounds = 20;
  const Owned<TFE_Executor> shared = NewQueue();
  TFE_ContextSetExecutorForThread(context_, shared);
  const auto pending = Execute(NewOp(context_, "Neg", {one_}));
  OnManyThreads([&](int thread) {
    const Owned<TFE_Executor> own = NewQueue();
    TFE_ContextSetExecutorForThread(context_, thread % 2 == 0 ? own : shared);
    for (int round = 0; round < kRounds; ++round) {
      Increment();
      EXPECT_EQ(Show(Execute(NewOp(context_, "Sub", {Number(round), pending}))),
                Shown(round + 1));
    }
    EXPECT_C_OK(TFE_ContextAsyncWait(context_, Status()));
  });
  EXPECT_EQ(Total(), Shown(kRounds * kManyThreads));
}

TEST_F(CSharedContext, OpsHandlesAndExecutorsOutliveItAndTheirThread) {
  Register("negate", "Neg");
  const Owned<TFE_Executor> queue = NewQueue();
  std::vector<Owned<TFE_Op>> ops;
  std::vector<Owned<TFE_TensorHandle>> results;
  std::jthread([&] {
    TFE_ContextSetExecutorForThread(context_, queue);
    ops.push_back(NewOp(context_, "negate", {one_}));
    results.push_back(Execute(NewOp(context_, "negate", {one_})));
    context_.reset();
  }).join();
  EXPECT_EQ(Show(results[0]), Shown(-1));
  EXPECT_EQ(Show(Execute(ops[0])), Shown(-1));
  ops.clear();
  EXPECT_C_OK(TFE_ExecutorWaitForAllPendingNodes(queue, Status()));
  context_ = NewContext();
  Increment();
  EXPECT_EQ(Total(), Shown(1));
}

TEST_F(CSharedContext, EverNewThreadsWithSettingsOfTheirOwnKeepNoMemory) {
  const Owned<TFE_Executor> queue = NewQueue();
  const auto turn = [&](int /*i*/) {
    std::jthread([&] {
      TFE_ContextSetThreadLocalDevicePlacementPolicy(
          context_, TFE_DEVICE_PLACEMENT_EXPLICIT);
      TFE_ContextSetExecutorForThread(context_, queue);
      Increment();
      EXPECT_C_OK(TFE_ContextAsyncWait(context_, Status()));
    }).join();
  };
  EXPECT_LT(BytesKeptBy(10, UnlessSanitized(2000, 200), turn),
            UnlessSanitized(32 << 10, 4 << 10));
}

// y = -x, and an op that adds x to a variable.
class CSharedSession : public testing::Test {
 protected:
  CSharedSession() {
    Run(0, {}, Add("AssignVariableOp", "start", {variable_, x_}).oper);
  }

  TF_Output Add(const char* type, const std::string& name,
                const std::vector<TF_Output>& inputs) const {
    const std::string op = type;
    TF_OperationDescription* node = TF_NewOperation(graph_, type, name.c_str());
    for (const TF_Output input : inputs) TF_AddInput(node, input);
    if (op != "Neg") TF_SetAttrType(node, "dtype", TF_FLOAT);
    if (op == "VarHandleOp") TF_SetAttrShape(node, "shape", nullptr, 0);
    TF_Operation* added = nullptr;
    EXPECT_C_OK(added = TF_FinishOperation(node, Status()));
    return {added, 0};
  }

  // Feeds x, and gives what is fetched, if anything is.
  std::string Run(int x, TF_Output fetch,
                  TF_Operation* target = nullptr) const {
    const Owned<TF_Tensor> feed = Floats({}, {static_cast<float>(x)});
    const std::array feeds = {feed.get()};
    TF_Tensor* result = nullptr;
    TF_SessionRun(session_, nullptr, &x_, feeds.data(), 1, &fetch, &result,
                  fetch.oper != nullptr ? 1 : 0, &target,
                  target != nullptr ? 1 : 0, nullptr, Status());
    if (TF_GetCode(Status()) != TF_OK) return TF_Message(Status());
    return result == nullptr ? "" : Show(Own(result));
  }

  Owned<TF_Graph> graph_{TF_NewGraph(), TF_DeleteGraph};
  TF_Output x_ = Add("Placeholder", "x", {});
  TF_Output y_ = Add("Neg", "y", {x_});
  TF_Output variable_ = Add("VarHandleOp", "variable", {});
  TF_Output total_ = Add("ReadVariableOp", "total", {variable_});
  TF_Operation* add_ = Add("AssignAddVariableOp", "add", {variable_, x_}).oper;
  Owned<TF_SessionOptions> options_{TF_NewSessionOptions(),
                                    TF_DeleteSessionOptions};
  Owned<TF_Session> session_{
      TF_NewSession(graph_, options_, Status()),
      [](TF_Session* session) { TF_DeleteSession(session, Status()); }};
};

// With more fetches than the session keeps functions for.
TEST_F(CSharedSession, ThreadsBuildExportRunAndUpdate) {
  constexpr int kRounds = 12;
  OnManyThreads([&](int thread) {
    for (int round = 0; round < kRounds; ++round) {
      const int number = (round * kManyThreads) + thread + 1;
      const TF_Output own = Add("Neg", "own_" + std::to_string(number), {y_});
      EXPECT_EQ(Run(number, own), Shown(number));
      EXPECT_EQ(Run(1, y_, add_), Shown(-1));
      EXPECT_GT(TF_OperationOutputNumConsumers(y_), round);
    }
    EXPECT_C_OK(TF_GraphToGraphDef(graph_, Own(TF_NewBuffer()), Status()));
  });
  EXPECT_EQ(Run(0, total_), Shown(kRounds * kManyThreads));
}

TEST_F(CSharedSession, OneThreadClosesItWhileOthersRun) {
  OnManyThreads([&](int thread) {
    std::string result = Run(1, y_);
    if (thread == 0) EXPECT_C_OK(TF_CloseSession(session_, Status()));
    while (result == Shown(-1)) result = Run(1, y_);
    EXPECT_NE(result.find("the session is closed"), std::string::npos)
        << result;
  });
}

TEST_F(CSharedSession, ItOutlivesItsGraphAndEndsOnAnotherThread) {
  graph_.reset();
  options_.reset();
  std::jthread([&] {
    EXPECT_EQ(Run(2, y_, add_), Shown(-2));
    EXPECT_EQ(Run(0, total_), Shown(2));
    session_.reset();
  }).join();
}

TEST_F(CSharedSession, ManyRunsKeepNoMemory) {
  const auto turn = [&](int /*i*/) { Run(1, {}, add_); };
  constexpr int kRuns = UnlessSanitized(100'000, 2000);
  EXPECT_LT(BytesKeptBy(10, kRuns, turn), 8 << 10);
  EXPECT_EQ(Run(0, total_), Shown(kRuns + 10));
}

}  // namespace
}  // namespace unified::client
