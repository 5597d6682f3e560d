#include "c_api/eager/context.h"

#include <memory>
#include <string>
#include <utility>

#include "c_api/buffer.h"
#include "c_api/config.h"
#include "c_api/devices.h"
#include "c_api/graphs/function.h"
#include "c_api/status.h"
#include "core/limits.h"
#include "core/status.h"
#include "exec/device_set.h"
#include "graph/debug_info.h"
#include "graph/function_def.h"
#include "tensorflow/c/eager/c_api_experimental.h"
#include "unified_api/casting.h"
#include "unified_api/debugging.h"
#include "unified_api/eager_context.h"

struct TFE_ContextOptions {
  unified::c_api::Config config;
  TFE_ContextDevicePlacementPolicy policy = TFE_DEVICE_PLACEMENT_SILENT;
  bool is_async = false;
  bool use_tfrt = false;
};

absl::Status TF_ExecutionContext::SetOuter(TF_ExecutionContext& context) {
  depth_ = context.depth_ + 1;
  UNIFIED_RETURN_IF_ERROR(unified::CheckDepth(unified::Limit::kNesting, depth_,
                                              "traces and tapes"));
  outer = context.Share();
  return absl::OkStatus();
}

TFE_Context* TF_ExecutionContext::EagerUnderTapes() {
  TF_ExecutionContext* context = this;
  while (context->inner->wrapped() != nullptr) context = context->outer.get();
  return unified::isa<unified::EagerContext>(*context->inner)
             ? static_cast<TFE_Context*>(context)
             : nullptr;
}

namespace unified::c_api {
namespace {

// The few integers that make up shapes are copied under every policy.
CopyPolicy ToCopyPolicy(TFE_ContextDevicePlacementPolicy policy) {
  if (policy == TFE_DEVICE_PLACEMENT_SILENT) return CopyPolicy::kSilent;
  return policy == TFE_DEVICE_PLACEMENT_WARN ? CopyPolicy::kWarn
                                             : CopyPolicy::kExplicit;
}

absl::StatusOr<TFE_Context*> NewContext(const TFE_ContextOptions& options) {
  if (options.use_tfrt) return Unimplemented("TFRT is not supported");
  const auto context = std::make_shared<TFE_Context>();
  RuntimeOptions runtime = options.config.runtime_options();
  runtime.copy_policy = ToCopyPolicy(options.policy);
  UNIFIED_ASSIGN_OR_RETURN(context->inner, EagerContext::Create(runtime));
  context->incarnation = NewIncarnation();
  context->executors.set_own(Executors::New(options.is_async));
  SetPlacementLogging(context->eager(), options.config.log_device_placement);
  context->policy = options.policy;
  context->HandToCaller();
  return context.get();
}

absl::StatusOr<GraphFunctionPtr> FindFunction(const TFE_Context* context,
                                              const char* name) {
  UNIFIED_REQUIRE_NON_NULL(context, name);
  FunctionPtr function = context->inner->FindFunction(name);
  if (function == nullptr) {
    return NotFound("the context has no function named ", Quoted(name));
  }
  return AsGraphFunction(std::move(function));
}

}  // namespace

extern "C" {

TFE_ContextOptions* TFE_NewContextOptions() {
  return NewOrNull<TFE_ContextOptions>();
}

void TFE_DeleteContextOptions(TFE_ContextOptions* options) { delete options; }

void TFE_ContextOptionsSetConfig(TFE_ContextOptions* options, const void* proto,
                                 size_t length, TF_Status* status) {
  Guard(status, [&]() -> absl::Status {
    UNIFIED_REQUIRE_NON_NULL(options);
    UNIFIED_ASSIGN_OR_RETURN(options->config, ParseConfig(proto, length));
    return absl::OkStatus();
  });
}

void TFE_ContextOptionsSetAsync(TFE_ContextOptions* options,
                                unsigned char enable) {
  if (options != nullptr) options->is_async = enable != 0;
}

void TFE_ContextOptionsSetDevicePlacementPolicy(
    TFE_ContextOptions* options, TFE_ContextDevicePlacementPolicy policy) {
  if (options != nullptr) options->policy = policy;
}

void TFE_ContextOptionsSetTfrt(TFE_ContextOptions* options, bool use_tfrt) {
  if (options != nullptr) options->use_tfrt = use_tfrt;
}

TFE_Context* TFE_NewContext(const TFE_ContextOptions* options,
                            TF_Status* status) {
  return Guard(status, [&] {
    return NewContext(options == nullptr ? TFE_ContextOptions{} : *options);
  });
}

void TFE_DeleteContext(TFE_Context* context) {
  if (context == nullptr) return;
  context->executors.Drain();
  context->TakeFromCaller();
}

TF_DeviceList* TFE_ContextListDevices(TFE_Context* context, TF_Status* status) {
  return Guard(status, [&]() -> absl::StatusOr<TF_DeviceList*> {
    UNIFIED_REQUIRE_NON_NULL(context);
    return new TF_DeviceList{context->eager().ListDevices(),
                             context->incarnation};
  });
}

void TFE_ContextClearCaches(TFE_Context* context) {
  Guard(nullptr, [&]() -> absl::Status {
    UNIFIED_REQUIRE_NON_NULL(context);
    context->eager().ClearCaches();
    return absl::OkStatus();
  });
}

void TFE_ContextSetSoftDevicePlacement(TFE_Context* context,
                                       unsigned char enable,
                                       TF_Status* status) {
  Guard(status, [&]() -> absl::Status {
    UNIFIED_REQUIRE_NON_NULL(context);
    context->eager().devices().set_soft_placement(enable != 0);
    return absl::OkStatus();
  });
}

void TFE_ContextSetThreadLocalDevicePlacementPolicy(
    TFE_Context* context, TFE_ContextDevicePlacementPolicy policy) {
  Guard(nullptr, [&]() -> absl::Status {
    UNIFIED_REQUIRE_NON_NULL(context);
    context->thread_policies.Set(policy);
    context->eager().devices().SetCopyPolicyOfThread(ToCopyPolicy(policy));
    return absl::OkStatus();
  });
}

TFE_ContextDevicePlacementPolicy TFE_ContextGetDevicePlacementPolicy(
    TFE_Context* context) {
  if (context == nullptr) return TFE_DEVICE_PLACEMENT_SILENT;
  const auto read = [&]() -> absl::StatusOr<TFE_ContextDevicePlacementPolicy> {
    return context->thread_policies.Get(context->policy);
  };
  return Guard(nullptr, read, context->policy);
}

void TFE_ContextAddFunction(TFE_Context* context, TF_Function* function,
                            TF_Status* status) {
  Guard(status, [&]() -> absl::Status {
    UNIFIED_REQUIRE_NON_NULL(context, function);
    return context->inner->RegisterFunction(function->function);
  });
}

void TFE_ContextAddFunctionDef(TFE_Context* context, const char* function_def,
                               size_t length, TF_Status* status) {
  Guard(status, [&]() -> absl::Status {
    UNIFIED_REQUIRE_NON_NULL(context);
    UNIFIED_ASSIGN_OR_RETURN(const auto bytes, BytesOf(function_def, length));
    UNIFIED_ASSIGN_OR_RETURN(GraphFunctionPtr function,
                             ParseFunctionDef(bytes));
    return context->inner->RegisterFunction(std::move(function));
  });
}

void TFE_ContextRemoveFunction(TFE_Context* context, const char* name,
                               TF_Status* status) {
  Guard(status, [&]() -> absl::Status {
    UNIFIED_REQUIRE_NON_NULL(context, name);
    const absl::Status removed = context->inner->RemoveFunction(name);
    return absl::IsNotFound(removed) ? InvalidArgument(removed.message())
                                     : removed;
  });
}

unsigned char TFE_ContextHasFunction(TFE_Context* context, const char* name) {
  return Guard(nullptr, [&]() -> absl::StatusOr<bool> {
    UNIFIED_REQUIRE_NON_NULL(context, name);
    return context->inner->FindFunction(name) != nullptr;
  });
}

TF_Function* TFE_ContextGetFunction(TFE_Context* context, const char* name,
                                    TF_Status* status) {
  return Guard(status, [&]() -> absl::StatusOr<TF_Function*> {
    UNIFIED_ASSIGN_OR_RETURN(auto function, FindFunction(context, name));
    return new TF_Function{std::move(function)};
  });
}

void TFE_ContextGetGraphDebugInfo(TFE_Context* context,
                                  const char* function_name, TF_Buffer* buffer,
                                  TF_Status* status) {
  Guard(status, [&]() -> absl::Status {
    UNIFIED_ASSIGN_OR_RETURN(const auto function,
                             FindFunction(context, function_name));
    UNIFIED_ASSIGN_OR_RETURN(const std::string bytes,
                             SerializeLocations(*function));
    return FillBuffer(bytes, buffer);
  });
}

void TFE_ContextGetFunctionDef(TFE_Context* context, const char* name,
                               TF_Buffer* buffer, TF_Status* status) {
  Guard(status, [&]() -> absl::Status {
    UNIFIED_ASSIGN_OR_RETURN(const auto function, FindFunction(context, name));
    UNIFIED_ASSIGN_OR_RETURN(const std::string bytes,
                             SerializeFunctionDef(function->body()));
    return FillBuffer(bytes, buffer);
  });
}

}  // extern "C"
}  // namespace unified::c_api
