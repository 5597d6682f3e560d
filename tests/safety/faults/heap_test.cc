// The ordinary heap runs out, or no thread can be started.

#include <atomic>
#include <chrono>
#include <cstdint>
#include <functional>
#include <memory>
#include <new>
#include <stdexcept>
#include <string>
#include <string_view>
#include <thread>
#include <vector>

#include "core/status.h"
#include "devices/cpu/thread_pool.h"
#include "formats/folder.h"
#include "tests/formats/scratch.h"
#include "tests/safety/faults/failing_calls.h"
#include "tests/safety/faults/failing_heap.h"
#include "tests/support/matchers.h"
#include "tests/support/tensors.h"
#include "unified_api/async_executor.h"
#include "unified_api/graph_context.h"
#include "unified_api/parallel_device.h"
#include "unified_api/safetensors.h"
#include "unified_api/tape_context.h"
#include "unified_api/unified_api.h"

namespace unified {
namespace {

absl::Status WithoutHeap(absl::FunctionRef<absl::Status()> call) {
  const FailingHeap heap;
  return call();
}

#define EXPECT_EXHAUSTED(...)                                      \
  EXPECT_FAILS(WithoutHeap([&] { return StatusOf(__VA_ARGS__); }), \
               kResourceExhausted)

class Heap : public ::testing::Test {
 protected:
  const Runtime runtime{{.threads = 2, .cpu_devices = 2}};
  EagerContext& context = runtime.context();
  const Tensor x = Noise({4});
  const std::string name = std::string(40, 'n');
};

TEST_F(Heap, ArraysGiveAStatus) {
  const Array text = Constant(name).array();
  EXPECT_EXHAUSTED(text.Clone());
  EXPECT_EXHAUSTED(Array::CopyOf(kString, text.data(), 1, {}));
  EXPECT_EXHAUSTED(Array::Allocate(kFloat, {int64_t{1} << 46}));
  float element = 0;
  int releases = 0;
  EXPECT_EXHAUSTED(Array::Borrow(kFloat, {}, &element, 4, [&] { ++releases; }));
  EXPECT_EQ(releases, 1);
}

TEST_F(Heap, ContextsAndOperationsGiveAStatus) {
  const Function f =
      Trace("f", [](const Tensor& a) { return -a; }, {Spec{kFloat}});
  EXPECT_EXHAUSTED(EagerContext::Create());
  EXPECT_EXHAUSTED(context.RegisterFunction(f.get()));
  EXPECT_EXHAUSTED(context.CopyToDevice(x.handle(), "CPU:1"));
  EXPECT_EXHAUSTED(GraphContext::Create(name, nullptr));
  EXPECT_EXHAUSTED(CreateTracingContext(name, nullptr));

  const auto trace = OrThrow(GraphContext::Create("trace", nullptr));
  const Spec spec{kFloat, {4}, name};
  EXPECT_EXHAUSTED(trace->AddParameter(spec));
  EXPECT_EXHAUSTED(trace->PushNameScope(name));
  TapeContext tape(context);
  ASSERT_OK(tape.Watch(x.handle()));
  for (AbstractContext* each :
       std::vector<AbstractContext*>{&context, trace.get(), &tape}) {
    const auto op = each->CreateOperation();
    EXPECT_EXHAUSTED(op->Reset(name));
    ASSERT_OK(op->Reset("Exp"));
    ASSERT_OK(op->AddInput(x.handle()));
    EXPECT_EXHAUSTED(op->SetDeviceName("/device:CPU:1"));
    EXPECT_EXHAUSTED(op->SetAttr("_note", 1));
    EXPECT_EXHAUSTED(op->CompletedAttrs());
    if (each != trace.get()) {
      EXPECT_EXHAUSTED(op->Execute());
    }
    EXPECT_OK(op->Execute());
  }
}

TEST_F(Heap, FilesGiveAStatus) {
  const Scratch scratch;
  const std::string path = scratch.Path("f");
  const NamedArrays arrays = {{"x", x.array()}};
  EXPECT_EXHAUSTED(SaveNpy(path, x.array()));
  EXPECT_EXHAUSTED(SaveNpz(path, arrays));
  EXPECT_EXHAUSTED(SaveSafetensors(path, arrays));
  EXPECT_EXHAUSTED(SaveCheckpoint(path, arrays));
  EXPECT_EQ(scratch.CountFiles(), 0);
  EXPECT_EXHAUSTED(LoadNpy(path));
  EXPECT_EXHAUSTED(LoadNpz(path));
  EXPECT_EXHAUSTED(LoadSafetensors(path));
  EXPECT_EXHAUSTED(Checkpoint::Open(path));
}

TEST_F(Heap, AFolderIsReplacedWholeWhereverItRunsOut) {
  const Scratch scratch;
  const std::string path = scratch.Path("m");
  const auto save = [&](std::string_view text) {
    OrThrow(WriteFolder(path, {"model"}, [&](const std::string& folder) {
      return WriteFile(folder + "/model", text);
    }));
  };
  save("old");
  scratch.Write("m/notes", "mine");
  for (int64_t n = 0; n == 0 || FailingHeap::HasRefused(); ++n) {
    const FailingCalls no_fsync({CallFault::kOnce, INT64_MAX});
    const absl::Status status = Try([&] {
      const FailingHeap heap(n);
      save("new");
    });
    EXPECT_TRUE(status.ok() || absl::IsResourceExhausted(status)) << status;
    EXPECT_THAT(scratch.Read("m/model"), ::testing::AnyOf("old", "new"));
    save("old");
    ASSERT_EQ(scratch.Read("m/notes"), "mine") << n;
    ASSERT_EQ(scratch.CountFiles(), 1) << n;
  }
}

// As under `ulimit -v`, large allocations fail first. `work` may be repeated.
void RefuseEachLargeAllocation(const std::function<Tensor()>& work) {
  constexpr size_t kLarge = 4096;
  std::vector<Tensor> results;
  for (int64_t n = 0; n == 0 || FailingHeap::HasRefused(); ++n) {
    const absl::StatusOr<Tensor> result = Try([&] {
      const FailingHeap heap(n, kLarge);
      return work();
    });
    if (result.ok()) {
      results.push_back(*result);
    } else {
      EXPECT_FAILS(result, kResourceExhausted) << n;
    }
    EXPECT_TRUE(n > 0 || !result.ok());
  }
  for (const Tensor& result : results) EXPECT_IDENTICAL(result, work());
}

TEST_F(Heap, LongStrings) {
  const Tensor text = Constant(std::string(5000, 'x'));
  RefuseEachLargeAllocation([&] {
    return StringJoin({Gather(Stack({text, text}), Constant({1, 0})), text});
  });
}

TEST_F(Heap, HashTablesThatATensorFills) {
  const Tensor keys = Counting({2000});
  RefuseEachLargeAllocation([&] { return Unique(keys).values; });
  RefuseEachLargeAllocation([&] {
    const auto table = LookupTable::Mutable("t", kInt32, kInt32);
    table.Insert(keys, keys);
    return table.Find(keys, -1);
  });
  const Tensor long_keys =
      Constant({std::string(5000, 'a'), std::string(5000, 'b')});
  RefuseEachLargeAllocation(
      [&] { return LookupTable("t", long_keys, Constant({1, 2})).Size(); });
}

TEST_F(Heap, TextIsNeverCutShort) {
  const absl::Status status = Try([&] {
    const FailingHeap heap;
    Cat(name);
  });
  EXPECT_FAILS(status, kResourceExhausted);
}

TEST_F(Heap, ALengthErrorIsLackOfMemory) {
  EXPECT_THROWS(std::string().reserve(std::string::npos), kResourceExhausted,
                "out of memory");
}

TEST_F(Heap, WhatAPoolThreadThrowsReachesTheCaller) {
  ThreadPool pool(2);
  std::atomic<bool> has_thrown = false;
  const auto task = [&](int64_t /*task*/, int thread) {
    if (thread == 0) return has_thrown.wait(false);
    has_thrown = true;
    has_thrown.notify_all();
    throw std::bad_alloc();
  };
  EXPECT_THROWS(pool.ParallelFor(2, task), kResourceExhausted);
  std::atomic<int> count = 0;
  pool.ParallelFor(9, [&](int64_t /*task*/, int /*thread*/) { ++count; });
  EXPECT_EQ(count, 9);
}

TEST_F(Heap, ADeadlinePassesAllTheSame) {
  const Cancellation deadline =
      Cancellation::After(std::chrono::milliseconds(20));
  {
    const FailingHeap heap;
    while (!deadline.is_cancelled()) {
      std::this_thread::sleep_for(std::chrono::milliseconds(1));
    }
  }
  EXPECT_FAILS(deadline.status(), kDeadlineExceeded);
}

TEST_F(Heap, AnExecutorFailsAndGoesOn) {
  AsyncExecutor executor;
  std::atomic<bool> may_start = false;
  ASSERT_OK(executor.Submit([&] {
    may_start.wait(false);
    Exp(x);
  }));
  EXPECT_EXHAUSTED((may_start = true, may_start.notify_all(), executor.Wait()));
  executor.ClearError();
  EXPECT_OK(executor.Submit([&] { Exp(x); }));
  EXPECT_OK(executor.Wait());
}

TEST_F(Heap, AFunctionCanBeDestroyedWithoutIt) {
  std::weak_ptr<const AbstractFunction> callee;
  auto caller = std::make_unique<Function>([&] {
    const Function inner = Trace("inner", [&] { return -x; });
    callee = inner.get();
    return Trace("outer", [&] { return inner(); });
  }());
  {
    const FailingHeap heap;
    caller.reset();
  }
  EXPECT_TRUE(callee.expired());
}

TEST_F(Heap, WithoutThreadsKernelsRunAloneAndTheRestSaySo) {
  const Tensor large = Noise({1 << 17});
  const ParallelDevice device(context, {"CPU:0", "CPU:1"});
  AsyncExecutor executor;
  Tensor alone;
  {
    const FailingThreads none;
    alone = Exp(large);
    EXPECT_FAILS(executor.Submit([] {}), kResourceExhausted, "thread");
    EXPECT_THROWS(Exp(device.Pack({x, x})), kResourceExhausted, "thread");
  }
  EXPECT_OK(executor.Submit([] {}));
  EXPECT_IDENTICAL(device.Unpack(Exp(device.Pack({large, large})))[1], alone);
}

}  // namespace
}  // namespace unified
