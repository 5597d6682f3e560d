#include <algorithm>
#include <cstddef>
#include <utility>
#include <variant>
#include <vector>

#include "core/op_record.h"
#include "exec/program_passes.h"

namespace unified {

void RemoveDeadSteps(Program& program, absl::Span<const View> outputs) {
  std::vector<bool> is_read(program.storages.size());
  for (const View& output : outputs) is_read[output.storage] = true;

  std::vector<Step> live;
  for (size_t i = program.steps.size(); i-- > 0;) {
    Step& step = program.steps[i];
    const auto* host = std::get_if<HostPrimitive>(&step.primitive);
    const bool has_effect =
        host != nullptr && host->record->signature.is_stateful;
    if (has_effect || std::ranges::any_of(step.outputs, [&](const View& view) {
          return is_read[view.storage];
        })) {
      for (const View& input : step.inputs) is_read[input.storage] = true;
      live.push_back(std::move(step));
    }
  }
  std::ranges::reverse(live);
  program.steps = std::move(live);
}

}  // namespace unified
