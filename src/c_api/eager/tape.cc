// A TF_ExecutionContext that is a tape.

#include <memory>
#include <utility>
#include <vector>

#include "c_api/eager/context.h"
#include "c_api/eager/handle.h"
#include "c_api/status.h"
#include "unified_api/c_tracing.h"
#include "unified_api/casting.h"
#include "unified_api/scopes.h"
#include "unified_api/tape_context.h"

namespace unified::c_api {
namespace {

absl::StatusOr<TapeContext*> ToTape(TF_ExecutionContext* tape) {
  UNIFIED_REQUIRE_NON_NULL(tape);
  if (auto* context = dyn_cast<TapeContext>(tape->inner.get())) return context;
  return InvalidArgument("the context is not a tape; TFU_NewTape makes one");
}

HandleList ShareHandles(TF_AbstractTensor* const* tensors, int count) {
  HandleList handles;
  for (int i = 0; i < count; ++i) handles.push_back(ShareHandle(tensors[i]));
  return handles;
}

}  // namespace

extern "C" {

TF_ExecutionContext* TFU_NewTape(TF_ExecutionContext* context, bool persistent,
                                 TF_Status* status) {
  return Guard(status, [&]() -> absl::StatusOr<TF_ExecutionContext*> {
    UNIFIED_REQUIRE_NON_NULL(context);
    const auto tape = std::make_shared<TF_ExecutionContext>();
    UNIFIED_RETURN_IF_ERROR(tape->SetOuter(*context));
    tape->inner = std::make_unique<TapeContext>(
        *context->inner, TapeOptions{.persistent = persistent});
    tape->HandToCaller();
    return tape.get();
  });
}

void TFU_TapeWatch(TF_ExecutionContext* tape, TF_AbstractTensor* tensor,
                   TF_Status* status) {
  Guard(status, [&]() -> absl::Status {
    UNIFIED_ASSIGN_OR_RETURN(TapeContext * context, ToTape(tape));
    return context->Watch(ShareHandle(tensor));
  });
}

void TFU_TapeGradients(TF_ExecutionContext* tape,
                       TF_AbstractTensor* const* targets,
                       TF_AbstractTensor* const* seeds, int num_targets,
                       TF_AbstractTensor* const* sources, int num_sources,
                       TF_AbstractTensor** gradients, TF_Status* status) {
  Guard(status, [&]() -> absl::Status {
    UNIFIED_REQUIRE_ARRAY(gradients, num_sources);
    UNIFIED_REQUIRE_ARRAY(sources, num_sources);
    UNIFIED_REQUIRE_ARRAY(targets, num_targets);
    UNIFIED_ASSIGN_OR_RETURN(TapeContext * context, ToTape(tape));
    UNIFIED_ASSIGN_OR_RETURN(
        const std::vector<Gradient> found,
        context->Gradients(
            ShareHandles(targets, num_targets),
            ShareHandles(sources, num_sources),
            ShareHandles(seeds, seeds == nullptr ? 0 : num_targets)));
    const ContextScope scope(*context->wrapped());
    HandleList dense;
    for (const Gradient& gradient : found)
      dense.push_back(gradient.has_value() ? gradient.Dense().handle()
                                           : nullptr);
    for (Handle& handle : dense)
      *gradients++ = WrapAbstract(std::move(handle).Detach());
    return absl::OkStatus();
  });
}

}  // extern "C"
}  // namespace unified::c_api
