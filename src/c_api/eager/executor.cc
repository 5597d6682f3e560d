#include "c_api/eager/executor.h"

#include <algorithm>
#include <condition_variable>
#include <cstddef>
#include <memory>
#include <mutex>
#include <optional>
#include <utility>
#include <vector>

#include "absl/container/flat_hash_set.h"
#include "c_api/eager/context.h"
#include "c_api/eager/op.h"
#include "c_api/status.h"
#include "core/cancellable_wait.h"
#include "core/interruption.h"
#include "core/op_record.h"
#include "core/pending_tensor.h"
#include "core/system/per_thread.h"
#include "core/system/thread_serial.h"
#include "exec/device_set.h"
#include "exec/placement.h"
#include "tensorflow/c/eager/tfe_executor.h"
#include "unified_api/cancellation.h"
#include "unified_api/casting.h"
#include "unified_api/custom_device.h"
#include "unified_api/eager_context.h"
#include "unified_api/error.h"

struct TFE_Executor {
  unified::c_api::ExecutorPtr shared;
};

namespace unified::c_api {
namespace {

// A kernel or a custom device may execute ops itself. Those are part of the op
// that is running, so they cannot queue behind it.
class InsideOp {
 public:
  InsideOp() { ++depth; }
  InsideOp(const InsideOp&) = delete;
  InsideOp& operator=(const InsideOp&) = delete;
  ~InsideOp() { --depth; }

  static bool IsThisThread() { return depth > 0; }

 private:
  static inline constinit thread_local int depth = 0;
};

// Null unless this thread's ops on `context` are to be queued.
std::shared_ptr<AsyncExecutor> QueueOf(TFE_Context& context) {
  if (!Executors::AreInUse() || InsideOp::IsThisThread()) return nullptr;
  const ExecutorPtr executor = context.executors.OfThread();
  if (!executor->has_value()) return nullptr;
  return {executor, &**executor};
}

DeviceSet& DevicesOf(const AbstractOperation& operation) {
  return cast<EagerContext>(operation.context()).devices();
}

// The outputs of all queued ops that have not ended. It gives a wait that a
// cancellation can end, which PendingTensor::Await is not. Thread-safe.
class OutstandingOutputs {
 public:
  static OutstandingOutputs& Get() {
    static auto* const kOutputs = new OutstandingOutputs();
    return *kOutputs;
  }

  void Add(const HandleList& outputs) {
    const std::lock_guard lock(mutex_);
    for (const Handle& output : outputs) outputs_.insert(output.get());
  }

  void Remove(const HandleList& outputs) {
    const std::lock_guard lock(mutex_);
    for (const Handle& output : outputs) outputs_.erase(output.get());
    removed_.notify_all();
  }

  absl::StatusOr<Handle> Await(const PendingTensor& output) {
    if (Interruption::flag() != nullptr) {
      std::unique_lock lock(mutex_);
      UNIFIED_RETURN_IF_ERROR(WaitUnlessCancelled(
          removed_, lock, [&] { return !outputs_.contains(&output); }));
    }
    return output.Await();
  }

 private:
  std::mutex mutex_;
  std::condition_variable removed_;
  absl::flat_hash_set<const AbstractTensorHandle*> outputs_;
};

// An operation's inputs, apart from it.
class Inputs {
 public:
  explicit Inputs(const AbstractOperation& operation)
      : handles_(operation.inputs()),
        groups_(operation.input_groups().begin(),
                operation.input_groups().end()) {}

  // Waits for their values, and makes those the inputs of `operation`.
  absl::Status GiveTo(AbstractOperation& operation) && {
    for (Handle& handle : handles_) {
      if (const auto* pending = dyn_cast<PendingTensor>(handle.get())) {
        UNIFIED_ASSIGN_OR_RETURN(handle,
                                 OutstandingOutputs::Get().Await(*pending));
      }
    }
    operation.ClearInputs();
    const Handle* next = handles_.data();
    for (const int length : groups_) {
      UNIFIED_RETURN_IF_ERROR(
          length < 0 ? operation.AddInput(*next)
                     : operation.AddInputList(absl::MakeSpan(next, length)));
      next += length < 0 ? 1 : length;
    }
    return absl::OkStatus();
  }

 private:
  HandleList handles_;
  std::vector<int> groups_;
};

// All that a queued op needs, since the caller may reuse or delete its TFE_Op.
class QueuedOp {
 public:
  explicit QueuedOp(TFE_Op& op)
      : context_(op.context),
        operation_(op.inner->context().CreateOperation()),
        inputs_(*op.inner),
        copy_policy_(DevicesOf(*op.inner).copy_policy()) {}

  // Copies the rest of `original`, and gives the outputs that are to come.
  absl::StatusOr<HandleList> Prepare(const AbstractOperation& original) {
    UNIFIED_ASSIGN_OR_RETURN(const AttrMap attrs, original.CompletedAttrs());
    UNIFIED_RETURN_IF_ERROR(original.callee() != nullptr
                                ? operation_->ResetToCall(original.callee())
                                : operation_->Reset(original.type()));
    // The completed ones hold their functions, whose names may be removed.
    for (const auto& [name, value] : original.attrs()) {
      UNIFIED_RETURN_IF_ERROR(operation_->SetAttr(name, *attrs.Find(name)));
    }
    operation_->set_device(original.device());
    operation_->set_location(original.location());
    UNIFIED_ASSIGN_OR_RETURN(
        const DTypeList dtypes,
        ArgTypes(original.record()->signature.outputs, attrs));
    for (const DType dtype : dtypes) {
      outputs_.push_back(MakeRef<PendingTensor>(dtype));
    }
    OutstandingOutputs::Get().Add(outputs_);
    return outputs_;
  }

  absl::Status Run() {
    const InsideOp inside;
    DeviceSet& devices = DevicesOf(*operation_);
    devices.SetCopyPolicyOfThread(copy_policy_);
    UNIFIED_RETURN_IF_ERROR(std::move(inputs_).GiveTo(*operation_));
    results_.resize(outputs_.size());
    return operation_->Execute(absl::MakeSpan(results_));
  }

  void Finish(const absl::Status& status) {
    for (size_t i = 0; i < outputs_.size(); ++i) {
      cast<PendingTensor>(*outputs_[i])
          .Fulfil(status.ok() ? absl::StatusOr<Handle>(std::move(results_[i]))
                              : status);
    }
    OutstandingOutputs::Get().Remove(outputs_);
  }

 private:
  const TF_ExecutionContext::Owner context_;
  const std::unique_ptr<AbstractOperation> operation_;
  Inputs inputs_;
  const CopyPolicy copy_policy_;
  HandleList outputs_;
  HandleList results_;
};

absl::StatusOr<HandleList> Queue(TFE_Op& op, AsyncExecutor& executor) {
  const auto queued = std::make_shared<QueuedOp>(op);
  UNIFIED_ASSIGN_OR_RETURN(HandleList outputs, queued->Prepare(*op.inner));
  absl::Status submitted = executor.Submit(
      [queued] { OrThrow(queued->Run()); },
      [queued](const absl::Status& status) { queued->Finish(status); });
  if (submitted.ok()) return outputs;
  queued->Finish(submitted);
  return submitted;
}

bool TakesCustomTensors(const AbstractOperation& operation) {
  return std::ranges::any_of(AllInputsOf(operation), [](const Handle& input) {
    return isa<CustomDeviceTensor>(*input);
  });
}

}  // namespace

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

// Out of line, since its caller is flattened.
[[gnu::noinline]] absl::StatusOr<HandleList> ExecuteOrQueue(TFE_Op& op) {
  std::optional<CancellationScope> scope;
  if (op.cancellation) scope.emplace(*op.cancellation);
  // A custom device is called on the caller's thread, as in TensorFlow, even if
  // only for a copy.
  if (const auto executor = QueueOf(*op.eager_context());
      executor != nullptr && !TakesCustomTensors(*op.inner)) {
    UNIFIED_ASSIGN_OR_RETURN(const Placement placement,
                             PlaceOperation(*op.inner, DevicesOf(*op.inner)));
    if (placement.custom == nullptr) return Queue(op, *executor);
  }
  UNIFIED_RETURN_IF_ERROR(CatchUp(op));
  const InsideOp inside;
  return op.inner->Execute();
}

absl::Status CatchUp(TF_AbstractOp& op) {
  TF_ExecutionContext* context = op.context.get();
  while (context->inner->wrapped() != nullptr) context = context->outer.get();
  if (isa<EagerContext>(*context->inner)) {
    if (const auto executor = QueueOf(*static_cast<TFE_Context*>(context))) {
      UNIFIED_RETURN_IF_ERROR(executor->Wait());
    }
  }
  const auto is_pending = [](const Handle& input) {
    return isa<PendingTensor>(*input);
  };
  if (std::ranges::none_of(op.inner->inputs(), is_pending)) {
    return absl::OkStatus();
  }
  return Inputs(*op.inner).GiveTo(*op.inner);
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
