#include "exec/fused_step.h"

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

}  // namespace unified
