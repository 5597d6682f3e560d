// For cases that check the gradients of one op, named by its type.

#ifndef UNIFIED_API_TESTS_OPS_RAW_GRADIENTS_H_
#define UNIFIED_API_TESTS_OPS_RAW_GRADIENTS_H_

#include <string_view>
#include <vector>

#include "tests/ops/op_case.h"

namespace unified {

inline Tensor Doubles(const Shape& shape) { return Noise(shape, kDouble); }

// The integers among `inputs` are the model's too, so most modes do not know
// them.
inline void CheckOp(std::string_view type, const std::vector<Tensor>& inputs,
                    const AttrMap& attrs = {},
                    SourceLocation location = SourceLocation::Current()) {
  const auto model =
      [&](const std::vector<Tensor>& given) -> std::vector<Tensor> {
    RawOp op(type);
    for (const Tensor& input : given) op.Input(input);
    for (const auto& [name, value] : attrs) op.Attr(name, value);
    return op.RunAll();
  };
  Given(inputs, model, location).HasGradients();
}

}  // namespace unified

#endif  // UNIFIED_API_TESTS_OPS_RAW_GRADIENTS_H_
