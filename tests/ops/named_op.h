// For cases of the ops that only files hold, which have no builder.

#ifndef UNIFIED_API_TESTS_OPS_NAMED_OP_H_
#define UNIFIED_API_TESTS_OPS_NAMED_OP_H_

#include <string_view>
#include <vector>

#include "tests/ops/op_case.h"

namespace unified {

// A model that is one op. It gives the `outputs`, or all if none is listed.
struct NamedOp {
  std::vector<Tensor> operator()(const std::vector<Tensor>& inputs) const {
    RawOp op(type);
    for (const Tensor& input : inputs) op.Input(input);
    for (const auto& [name, value] : attrs) op.Attr(name, value);
    const Outputs all = op.RunAll();
    if (outputs.empty()) return all;
    std::vector<Tensor> picked;
    picked.reserve(outputs.size());
    for (const int i : outputs) picked.push_back(all[i]);
    return picked;
  }

  std::string_view type;
  AttrMap attrs = {};
  std::vector<int> outputs = {};
};

inline Tensor Floats(const Literal& values) { return Constant(values, kFloat); }

}  // namespace unified

#endif  // UNIFIED_API_TESTS_OPS_NAMED_OP_H_
