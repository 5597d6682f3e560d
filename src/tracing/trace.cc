#include "unified_api/trace.h"

#include <cstddef>
#include <memory>
#include <string_view>
#include <vector>

#include "core/status.h"
#include "unified_api/scopes.h"
#include "unified_api/tracing_context.h"

namespace unified::internal {

void CheckParameterCount(size_t taken, size_t given) {
  if (taken == given) return;
  Throw(InvalidArgument("the callable takes ", Count(taken, "tensor"),
                        ", but there ", given == 1 ? "is " : "are ",
                        Count(given, "input")));
}

Function TraceFlat(std::string_view name, FlatBody body,
                   const std::vector<Spec>& inputs,
                   const TraceOptions& options) {
  const std::unique_ptr<TracingContext> context =
      OrThrow(CreateTracingContext(name, ContextScope::Current()));
  std::vector<Tensor> parameters;
  parameters.reserve(inputs.size());
  for (const Spec& spec : inputs)
    parameters.emplace_back(OrThrow(context->AddParameter(spec)));

  OutputList outputs{.names = options.output_names};
  const ContextScope scope(*context);
  for (const Tensor& result : body(parameters))
    outputs.outputs.push_back(result.handle());
  return Function(OrThrow(context->Finalize(outputs)));
}

}  // namespace unified::internal
