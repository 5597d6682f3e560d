#include "c_api/eager/queued_op.h"

#include <algorithm>
#include <cstddef>
#include <memory>
#include <optional>
#include <utility>
#include <vector>

#include "c_api/eager/context.h"
#include "c_api/eager/executor.h"
#include "c_api/eager/op.h"
#include "core/op_record.h"
#include "core/pending_tensor.h"
#include "core/status.h"
#include "exec/device_set.h"
#include "exec/placement.h"
#include "unified_api/cancellation.h"
#include "unified_api/casting.h"
#include "unified_api/custom_device.h"
#include "unified_api/eager_context.h"
#include "unified_api/error.h"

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
        UNIFIED_ASSIGN_OR_RETURN(handle, pending->AwaitUnlessCancelled());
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
  if (TFE_Context* context = op.context->EagerUnderTapes()) {
    if (const auto executor = QueueOf(*context)) {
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

}  // namespace unified::c_api
