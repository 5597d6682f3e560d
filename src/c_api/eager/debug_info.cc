// Layouts of tensors, collected functions, and the log.

#include "graph/debug_info.h"

#include <cstdint>
#include <list>
#include <mutex>
#include <string>
#include <string_view>

#include "c_api/buffer.h"
#include "c_api/eager/context.h"
#include "c_api/eager/handle.h"
#include "c_api/status.h"
#include "tensorflow/c/eager/tfe_debug_info.h"
#include "unified_api/debugging.h"

// Every device stores a tensor densely, in the order of its axes.
struct TFE_TensorDebugInfo {
  unified::Shape shape;
};

namespace unified::c_api {
namespace {

void SetCollection(TFE_Context* context, bool enabled) {
  if (context != nullptr) SetFunctionCollection(context->eager(), enabled);
}

// Fills `buffer` with what `describe` says of the functions from `collect`.
template <typename Collect, typename Describe>
absl::Status ExportCollected(TFE_Context* context, TF_Buffer* buffer,
                             Collect collect, Describe describe) {
  UNIFIED_REQUIRE_NON_NULL(context, buffer);
  if (buffer->data != nullptr) {
    return InvalidArgument("the buffer must be empty");
  }
  UNIFIED_RETURN_IF_ERROR(context->executors.WaitAndClear());
  UNIFIED_ASSIGN_OR_RETURN(const std::string bytes,
                           describe(collect(context->eager())));
  return FillBuffer(bytes, buffer);
}

}  // namespace

extern "C" {

TFE_TensorDebugInfo* TFE_TensorHandleTensorDebugInfo(TFE_TensorHandle* handle,
                                                     TF_Status* status) {
  return Guard(status, [&]() -> absl::StatusOr<TFE_TensorDebugInfo*> {
    UNIFIED_REQUIRE_NON_NULL(handle);
    return new TFE_TensorDebugInfo{Unwrap(handle)->shape()};
  });
}

void TFE_DeleteTensorDebugInfo(TFE_TensorDebugInfo* info) { delete info; }

int TFE_TensorDebugInfoOnDeviceNumDims(TFE_TensorDebugInfo* info) {
  return info != nullptr ? info->shape.rank() : -1;
}

int64_t TFE_TensorDebugInfoOnDeviceDim(TFE_TensorDebugInfo* info, int axis) {
  return axis >= 0 && axis < TFE_TensorDebugInfoOnDeviceNumDims(info)
             ? info->shape[axis]
             : -1;
}

void TFE_ContextEnableRunMetadata(TFE_Context* context) {
  SetCollection(context, true);
}

void TFE_ContextDisableRunMetadata(TFE_Context* context) {
  SetCollection(context, false);
}

void TFE_ContextEnableGraphCollection(TFE_Context* context) {
  SetCollection(context, true);
}

void TFE_ContextDisableGraphCollection(TFE_Context* context) {
  SetCollection(context, false);
}

void TFE_ContextExportRunMetadata(TFE_Context* context, TF_Buffer* buffer,
                                  TF_Status* status) {
  Guard(status, [&] {
    return ExportCollected(context, buffer, TakeCollectedFunctions,
                           SerializeRunMetadata);
  });
}

void TFE_GetExecutedOpNames(TFE_Context* context, TF_Buffer* buffer,
                            TF_Status* status) {
  Guard(status, [&] {
    return ExportCollected(context, buffer, CollectedFunctions, ListOpTypes);
  });
}

void TFE_ContextSetLogDevicePlacement(TFE_Context* context,
                                      unsigned char enable, TF_Status* status) {
  Guard(status, [&]() -> absl::Status {
    UNIFIED_REQUIRE_NON_NULL(context);
    SetPlacementLogging(context->eager(), enable != 0);
    return absl::OkStatus();
  });
}

void TF_RegisterLogListener(void (*listener)(const char* text)) {
  Guard(nullptr, [&] {
    if (listener == nullptr) return absl::OkStatus();
    // C has no way to remove one, so they last as long as the process.
    struct Kept {
      std::mutex mutex;
      std::list<LogListener> listeners;
    };
    static auto* const kept = new Kept;
    const std::lock_guard lock(kept->mutex);
    kept->listeners.emplace_back([listener](std::string_view text) {
      listener(std::string(text).c_str());
    });
    return absl::OkStatus();
  });
}

}  // extern "C"
}  // namespace unified::c_api
