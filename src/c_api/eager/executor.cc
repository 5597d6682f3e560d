#include "c_api/eager/executor.h"

#include <cstddef>
#include <memory>
#include <mutex>
#include <optional>
#include <utility>
#include <vector>

#include "c_api/eager/context.h"
#include "c_api/status.h"
#include "core/interruption.h"
#include "core/system/per_thread.h"
#include "core/system/thread_serial.h"
#include "tensorflow/c/eager/tfe_executor.h"

struct TFE_Executor {
  unified::c_api::ExecutorPtr shared;
};

namespace unified::c_api {

ExecutorPtr Executors::New(bool is_async, int most_pending) {
  auto executor = std::make_shared<std::optional<AsyncExecutor>>();
  if (is_async) {
    executor->emplace(most_pending);
    are_in_use = true;
  }
  return executor;
}

ExecutorPtr Executors::OfThread() {
  const std::lock_guard lock(mutex_);
  const auto found = of_threads_.find(ThisThreadsSerial());
  ExecutorPtr chosen =
      found != of_threads_.end() ? found->second.executor.lock() : nullptr;
  return chosen != nullptr ? std::move(chosen) : own_;
}

void Executors::SetOfThread(const ExecutorPtr& executor) {
  const std::lock_guard lock(mutex_);
  const size_t number = ThreadNumber::Get();
  // The choice of a thread that has ended serves only to be waited for.
  std::erase_if(of_threads_, [&](const auto& entry) {
    const auto& [chosen, thread_number] = entry.second;
    return chosen.expired() ||
           (thread_number == number && !chosen.owner_before(executor) &&
            !executor.owner_before(chosen));
  });
  if (executor == nullptr || executor == own_) {
    of_threads_.erase(ThisThreadsSerial());
  } else {
    of_threads_[ThisThreadsSerial()] = {executor, number};
  }
}

absl::Status Executors::WaitAndClear() {
  std::vector<ExecutorPtr> all = {own_};
  {
    const std::lock_guard lock(mutex_);
    for (const auto& [thread, choice] : of_threads_) {
      all.push_back(choice.executor.lock());
    }
  }
  absl::Status first;
  for (const ExecutorPtr& executor : all) {
    if (executor == nullptr || !executor->has_value()) continue;
    const absl::Status status = (*executor)->Wait();
    // An error that comes after the wait has yet to be reported.
    if (!status.ok() && !Interruption::IsRequested()) (*executor)->ClearError();
    first.Update(status);
  }
  return first;
}

void Executors::Drain() {
  const Uninterrupted to_the_end;
  if (own_->has_value()) (*own_)->Wait().IgnoreError();
}

extern "C" {

TFE_Executor* TFE_NewExecutor(bool is_async, bool /*enable_streaming_enqueue*/,
                              int in_flight_nodes_limit) {
  return Guard(nullptr, [&]() -> absl::StatusOr<TFE_Executor*> {
    return new TFE_Executor{Executors::New(is_async, in_flight_nodes_limit)};
  });
}

void TFE_DeleteExecutor(TFE_Executor* executor) { delete executor; }

bool TFE_ExecutorIsAsync(TFE_Executor* executor) {
  return executor != nullptr && executor->shared->has_value();
}

void TFE_ExecutorWaitForAllPendingNodes(TFE_Executor* executor,
                                        TF_Status* status) {
  Guard(status, [&]() -> absl::Status {
    UNIFIED_REQUIRE_NON_NULL(executor);
    return TFE_ExecutorIsAsync(executor) ? (*executor->shared)->Wait()
                                         : absl::OkStatus();
  });
}

void TFE_ExecutorClearError(TFE_Executor* executor) {
  if (TFE_ExecutorIsAsync(executor)) (*executor->shared)->ClearError();
}

void TFE_ContextSetExecutorForThread(TFE_Context* context,
                                     TFE_Executor* executor) {
  Guard(nullptr, [&]() -> absl::Status {
    UNIFIED_REQUIRE_NON_NULL(context);
    context->executors.SetOfThread(executor != nullptr ? executor->shared
                                                       : nullptr);
    return absl::OkStatus();
  });
}

TFE_Executor* TFE_ContextGetExecutorForThread(TFE_Context* context) {
  return Guard(nullptr, [&]() -> absl::StatusOr<TFE_Executor*> {
    UNIFIED_REQUIRE_NON_NULL(context);
    return new TFE_Executor{context->executors.OfThread()};
  });
}

void TFE_ContextAsyncWait(TFE_Context* context, TF_Status* status) {
  Guard(status, [&]() -> absl::Status {
    UNIFIED_REQUIRE_NON_NULL(context);
    return context->executors.WaitAndClear();
  });
}

// What TensorFlow keeps until a step ends is freed here with its last handle.
void TFE_ContextStartStep(TFE_Context* /*context*/) {}
void TFE_ContextEndStep(TFE_Context* /*context*/) {}

}  // extern "C"
}  // namespace unified::c_api
