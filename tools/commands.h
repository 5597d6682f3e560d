// The commands of the `unified` tool. Each runs in the current Runtime, prints
// to the standard streams, and throws Error.

#ifndef UNIFIED_API_TOOLS_COMMANDS_H_
#define UNIFIED_API_TOOLS_COMMANDS_H_

#include <cstddef>
#include <optional>
#include <string>

#include "formats/model.h"
#include "formats/model_run.h"
#include "unified_api/eager_context.h"

namespace unified::tool {

// Prints the results if there is no `destination`.
void Run(const ModelSource& source, const CallRequest& request,
         const std::string& destination);

void Check(const ModelSource& source, const CallRequest& request,
           RuntimeOptions runtime);

void Inspect(const ModelSource& source);
void InspectAsJson(const ModelSource& source);
void InspectPlan(const ModelSource& source, const CallRequest& request);

struct BenchArguments {
  double seconds = 1;
  // The most rows of the table.
  size_t steps = 25;
  // The file for a timeline, if one is wanted.
  std::string timeline;
};
void Bench(const ModelSource& source, const CallRequest& request,
           const BenchArguments& arguments);

void Devices(EagerContext& context);

struct OpsArguments {
  std::optional<std::string> name;
  bool markdown = false;
};
void Ops(const OpsArguments& arguments);

}  // namespace unified::tool

#endif  // UNIFIED_API_TOOLS_COMMANDS_H_
