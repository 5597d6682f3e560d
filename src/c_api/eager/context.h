// TF_ExecutionContext, and TFE_Context, which is one.

#ifndef UNIFIED_API_SRC_C_API_EAGER_CONTEXT_H_
#define UNIFIED_API_SRC_C_API_EAGER_CONTEXT_H_

#include <cstdint>
#include <memory>
#include <optional>

#include "absl/status/status.h"
#include "c_api/eager/executor.h"
#include "core/system/per_thread.h"
#include "core/system/thread_value.h"
#include "tensorflow/c/eager/c_api.h"
#include "tensorflow/c/eager/c_api_unified_experimental.h"
#include "unified_api/abstract_context.h"
#include "unified_api/eager_context.h"

// Shared, so that ops and nested traces may outlive the caller's reference.
struct TF_ExecutionContext : std::enable_shared_from_this<TF_ExecutionContext> {
  using Owner = std::shared_ptr<TF_ExecutionContext>;

  // Makes the caller's reference, which lasts until TakeFromCaller.
  void HandToCaller() { callers_.emplace(shared_from_this()); }
  Owner TakeFromCaller() {
    Owner owner = shared_from_this();
    callers_.reset();
    return owner;
  }
  // One more reference. Threads that take them at once do not contend.
  Owner Share() { return callers_ ? callers_->Local() : shared_from_this(); }

  // Fails if that would nest too deeply: many calls recurse along the chain.
  absl::Status SetOuter(TF_ExecutionContext& context);

  // This context or the one that its tapes wrap; null if that is a trace.
  TFE_Context* EagerUnderTapes();

  // The context in which a nested trace began, or which a tape wraps.
  Owner outer;
  std::unique_ptr<unified::AbstractContext> inner;

 private:
  std::optional<unified::ThreadShared<TF_ExecutionContext>> callers_;
  int depth_ = 0;
};

// Every TF_ExecutionContext whose `inner` is an EagerContext is one of these.
struct TFE_Context final : TF_ExecutionContext {
  unified::EagerContext& eager() const {
    return static_cast<unified::EagerContext&>(*inner);
  }

  uint64_t incarnation = 0;
  unified::c_api::Executors executors;
  // As they were given, since a CopyPolicy has none for int32 alone.
  TFE_ContextDevicePlacementPolicy policy = TFE_DEVICE_PLACEMENT_SILENT;
  unified::ThreadValue<TFE_ContextDevicePlacementPolicy> thread_policies;
};

#endif  // UNIFIED_API_SRC_C_API_EAGER_CONTEXT_H_
