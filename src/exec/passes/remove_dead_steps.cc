#include <algorithm>
#include <utility>
#include <variant>
#include <vector>

#include "core/op_record.h"
#include "exec/passes/program_passes.h"

namespace unified {

void RemoveDeadSteps(Program& program, absl::Span<const View> outputs) {
  std::vector<bool> is_read(program.storages.size());
  for (const View& output : outputs) is_read[output.storage] = true;

  // The live steps gather at the end, in their order.
  auto live = program.steps.rbegin();
  for (auto step = live; step != program.steps.rend(); ++step) {
    const auto* host = std::get_if<HostPrimitive>(&step->primitive);
    const bool has_effect =
        host != nullptr && host->record->signature.is_stateful;
    const auto is_used = [&](const View& view) -> bool {
      return is_read[view.storage];
    };
    if (!has_effect && std::ranges::none_of(step->outputs, is_used)) continue;
    for (const View& input : step->inputs) is_read[input.storage] = true;
    if (live != step) *live = std::move(*step);
    ++live;
  }
  program.steps.erase(program.steps.begin(), live.base());
}

}  // namespace unified
