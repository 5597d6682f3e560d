#include <iostream>

#include "bind_or_draw.h"
#include "commands.h"
#include "core/status.h"
#include "runtime/model_check.h"
#include "sections.h"

namespace unified::tool {

void Check(const ModelSource& source, const CallRequest& request,
           RuntimeOptions runtime) {
  const BoundCall call = BindOrDraw(source, request);
  // So that the bodies of branches and loops are not fused either.
  runtime.optimize = false;
  const CheckReport report = CheckFunction(
      call.function, call.arguments, *OrThrow(EagerContext::Create(runtime)));
  if (report.reused_effects) {
    PrintNote(
        "the model draws random numbers or changes tables or files, so the "
        "plan was given the results of its stateful nodes");
  }
  if (!report.difference.empty() || !report.nan.empty()) {
    const bool has_both = !report.difference.empty() && !report.nan.empty();
    throw Error(FailedPrecondition(report.difference, has_both ? "\n" : "",
                                   report.nan));
  }
  std::cout << "Checked " << Count(report.nodes, "node")
            << ": the plan gives the same bits, and no op makes a NaN.\n";
}

}  // namespace unified::tool
