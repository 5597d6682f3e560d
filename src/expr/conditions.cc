#include "unified_api/ops/conditions.h"

#include <vector>

#include "unified_api/raw_op.h"

namespace unified {

Tensor Where(const Operand& x) { return RawOp("Where").Input(x).Run(); }

void Assert(const Operand& condition, std::string_view message,
            absl::Span<const Tensor> data) {
  std::vector<Tensor> shown = {Constant(message)};
  shown.insert(shown.end(), data.begin(), data.end());
  RawOp("Assert").Input(condition).InputList(shown).RunAll();
}

}  // namespace unified
