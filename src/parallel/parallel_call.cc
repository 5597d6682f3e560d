#include "parallel/parallel_call.h"

#include <algorithm>
#include <cstddef>
#include <memory>
#include <mutex>
#include <utility>

#include "core/object.h"
#include "core/status.h"
#include "parallel/parallel_tensor.h"
#include "unified_api/casting.h"
#include "unified_api/custom_device.h"
#include "unified_api/error.h"

namespace unified {
namespace {

bool AreOneResource(const AbstractTensorHandle& a,
                    const AbstractTensorHandle& b) {
  const auto* first = dyn_cast<EagerTensor>(&a);
  const auto* second = dyn_cast<EagerTensor>(&b);
  if (first == nullptr || second == nullptr) return &a == &b;
  return first->array().buffer().get() == second->array().buffer().get();
}

}  // namespace

ParallelCall::ParallelCall(std::shared_ptr<const ParallelLayout> layout,
                           std::unique_ptr<AbstractOperation> operation,
                           ContextGate::Pass pass)
    : layout_(std::move(layout)),
      stop_(CancellationScope::Current().Child()),
      meeting_(layout_->size(), layout_->group_key),
      replicas_(layout_->size()),
      operation_(std::move(operation)),
      pass_(std::move(pass)) {}

void ParallelCall::Run(int replica) noexcept {
  if (!Begin()) return;
  {
    // It ends after a failure is noted, so those whom that leaves waiting
    // cannot be the first to fail.
    const Meeting::Attendance attendance(meeting_, replica);
    const absl::Status status = Try([&] { OrThrow(Execute(replica)); });
    if (!status.ok()) Fail(replica, status);
  }
  End();
}

bool ParallelCall::Begin() {
  const std::lock_guard lock(mutex_);
  if (stage_ == Stage::kGivenUp) return false;
  stage_ = Stage::kBegun;
  return true;
}

absl::Status ParallelCall::Execute(int replica) {
  // Only now have the calls before this one updated the variables.
  std::call_once(mirroring_, [this] {
    mirroring_status_ =
        Try([&] { mirrors_.emplace(operation_->inputs(), layout_->size()); });
  });
  UNIFIED_RETURN_IF_ERROR(mirroring_status_);
  const CancellationScope scope(stop_);
  Replica& own = replicas_[replica];
  for (const Handle& input : operation_->inputs()) {
    UNIFIED_ASSIGN_OR_RETURN(Handle part, InputFor(replica, input));
    own.inputs.push_back(std::move(part));
  }
  UNIFIED_ASSIGN_OR_RETURN(own.outputs, ReplayOn(layout_->components[replica],
                                                 *operation_, own.inputs));
  return absl::OkStatus();
}

absl::StatusOr<Handle> ParallelCall::InputFor(int replica,
                                              const Handle& input) const {
  if (const auto* parallel = ParallelTensor::On(layout_->name, *input)) {
    return parallel->components()[replica];
  }
  if (Handle copy = mirrors_->CopyOf(*input, replica)) return copy;
  if (IsObjectType(input->dtype()) && isa<EagerTensor>(*input)) return input;
  return layout_->context.CopyToDevice(input, layout_->components[replica]);
}

void ParallelCall::Fail(int replica, const absl::Status& status) {
  {
    const std::lock_guard lock(mutex_);
    first_failure_.Update(MakeStatus(
        status.code(), {"replica ", replica, ": ", status.message()}));
  }
  stop_.Cancel();
}

void ParallelCall::End() {
  {
    const std::lock_guard lock(mutex_);
    if (++num_ended_ < layout_->size()) return;
  }
  Finish(first_failure_.ok() ? Try([&] { return OrThrow(Results()); })
                             : first_failure_);
}

absl::StatusOr<HandleList> ParallelCall::Results() {
  const size_t count = replicas_[0].outputs.size();
  for (const Replica& replica : replicas_) {
    if (replica.outputs.size() == count) continue;
    return InvalidArgument("one replica gives ", Count(count, "output"), " of ",
                           operation_->type(), ", and another ",
                           replica.outputs.size());
  }
  HandleList results;
  for (size_t i = 0; i < count; ++i) {
    Handle& result = results.emplace_back(InputPassedOnAs(i));
    if (result) continue;
    HandleList components;
    for (const Replica& replica : replicas_) {
      components.push_back(replica.outputs[i]);
    }
    UNIFIED_ASSIGN_OR_RETURN(
        result, ParallelTensor::Create(layout_->name, std::move(components)));
  }
  UNIFIED_RETURN_IF_ERROR(mirrors_->Commit());
  return results;
}

// A variable that goes through a loop or an Identity stays the same variable.
Handle ParallelCall::InputPassedOnAs(size_t output) const {
  if (replicas_[0].outputs[output]->dtype() != kResource) return nullptr;
  const HandleList& inputs = operation_->inputs();
  for (size_t i = 0; i < inputs.size(); ++i) {
    if (std::ranges::all_of(replicas_, [&](const Replica& replica) {
          return AreOneResource(*replica.inputs[i], *replica.outputs[output]);
        })) {
      return inputs[i];
    }
  }
  return nullptr;
}

void ParallelCall::Finish(absl::StatusOr<HandleList> result) {
  pass_ = nullptr;
  // Whoever joins may expect the inputs to have been let go.
  replicas_.clear();
  mirrors_.reset();
  operation_.reset();
  const std::lock_guard lock(mutex_);
  result_ = std::move(result);
  changed_.notify_all();
}

absl::StatusOr<HandleList> ParallelCall::Join() {
  const Cancellation own = CancellationScope::Current();
  const CancellationCallback pass_on(own, [&] { stop_.Cancel(own.status()); });
  const CancellationCallback wake(stop_, [this] {
    const std::lock_guard lock(mutex_);
    changed_.notify_all();
  });
  std::unique_lock lock(mutex_);
  changed_.wait(lock, [this] {
    return result_.has_value() ||
           (stage_ == Stage::kQueued && stop_.is_cancelled());
  });
  if (result_) return *result_;
  stage_ = Stage::kGivenUp;
  lock.unlock();
  Finish(stop_.status());
  return stop_.status();
}

}  // namespace unified
