#include "unified_api/tracing_context.h"

#include <string_view>

#include "core/exceptions.h"
#include "core/status.h"
#include "unified_api/casting.h"

namespace unified {

absl::Status MaybeSetOpName(AbstractOperation& operation,
                            std::string_view name) {
  if (AbstractOperation* inner = operation.wrapped())
    return MaybeSetOpName(*inner, name);
  auto* tracing = dyn_cast<TracingOperation>(&operation);
  return tracing == nullptr ? absl::OkStatus() : tracing->SetOpName(name);
}

absl::StatusOr<FunctionPtr> Finalize(AbstractContext& context,
                                     const OutputList& outputs) try {
  if (auto* tracing = dyn_cast<TracingContext>(&context))
    return tracing->Finalize(outputs);
  return InvalidArgument(
      "only a tracing context can be finalized, and this one is ",
      context.wrapped() == nullptr ? "eager" : "a tape");
} catch (...) {
  return StatusOfCurrentException();
}

}  // namespace unified
