#include "unified_api/trace.h"

#include <cstddef>
#include <memory>
#include <string_view>
#include <vector>

#include "core/status.h"
#include "expr/layout.h"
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
                   std::vector<Spec> inputs, const TraceOptions& options,
                   std::shared_ptr<const Layouts> layouts) {
  if (layouts != nullptr && layouts->inputs) {
    std::vector<std::string> names = NamesFromKeys(*layouts->inputs, "input");
    for (size_t i = 0; i < names.size(); ++i) {
      if (inputs[i].name.empty()) inputs[i].name = std::move(names[i]);
    }
  }
  const std::unique_ptr<TracingContext> context =
      OrThrow(CreateTracingContext(name, ContextScope::Current()));
  std::vector<Tensor> parameters;
  parameters.reserve(inputs.size());
  for (const Spec& spec : inputs)
    parameters.emplace_back(OrThrow(context->AddParameter(spec)));

  OutputList outputs{.names = options.output_names};
  const ContextScope scope(*context);
  const DeviceScope wherever_it_is_called("");
  for (const Tensor& result : body(parameters))
    outputs.outputs.push_back(result.handle());
  if (layouts != nullptr && outputs.names.empty())
    outputs.names = NamesFromKeys(layouts->outputs, "output");
  // Calls need not carry along what says nothing.
  if (layouts != nullptr && !layouts->inputs && layouts->outputs == Layout())
    layouts = nullptr;
  return Function(OrThrow(context->Finalize(outputs)), std::move(layouts));
}

}  // namespace unified::internal
