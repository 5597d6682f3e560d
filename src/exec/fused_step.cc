#include "exec/fused_step.h"

#include <variant>
#include <vector>

namespace unified {

int FusedStep::OperandOf(const View& view) const {
  int position = 0;
  for (const std::vector<View>* views : {&inputs, &outputs}) {
    for (const View& operand : *views) {
      if (operand.storage == view.storage) return position;
      ++position;
    }
  }
  return -1;
}

std::vector<const Array*> ConstantsOfPart(
    const FusedStep& step, const Step& part,
    absl::Span<const Array* const> constants) {
  std::vector<const Array*> result;
  result.reserve(part.inputs.size());
  for (const View& input : part.inputs) {
    const int operand = step.OperandOf(input);
    result.push_back(operand >= 0 && operand < std::ssize(constants)
                         ? constants[operand]
                         : nullptr);
  }
  return result;
}

bool IsInfallibleMap(const Step& step) {
  const auto* map = std::get_if<MapPrimitive>(&step.primitive);
  // FuseMaps leaves those that can fail alone.
  return map != nullptr && !map->code.empty() &&
         (map->code.size() > 1 ||
          !MapOpCanFail(map->code[0].op, step.inputs.back().dtype));
}

}  // namespace unified
