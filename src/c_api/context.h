// TF_ExecutionContext, and TFE_Context, which is one.

#ifndef UNIFIED_API_SRC_C_API_CONTEXT_H_
#define UNIFIED_API_SRC_C_API_CONTEXT_H_

#include <atomic>
#include <cstdint>
#include <map>
#include <memory>
#include <mutex>
#include <thread>

#include "tensorflow/c/eager/c_api.h"
#include "tensorflow/c/eager/c_api_unified_experimental.h"
#include "unified_api/abstract_context.h"
#include "unified_api/ref.h"

// Counted, so that ops and nested traces may outlive the caller's reference.
struct TF_ExecutionContext : unified::RefCounted {
  // The context in which a nested trace began, or which a tape wraps.
  unified::Ref<TF_ExecutionContext> outer;
  std::unique_ptr<unified::AbstractContext> inner;
};

// Every TF_ExecutionContext whose `inner` is an EagerContext is one of these.
struct TFE_Context final : TF_ExecutionContext {
  uint64_t incarnation = 0;
  std::atomic<bool> soft_placement = false;

  TFE_ContextDevicePlacementPolicy policy = TFE_DEVICE_PLACEMENT_SILENT;
  std::mutex thread_policies_mutex;
  std::map<std::thread::id, TFE_ContextDevicePlacementPolicy> thread_policies;
};

#endif  // UNIFIED_API_SRC_C_API_CONTEXT_H_
