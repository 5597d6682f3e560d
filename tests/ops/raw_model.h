// For the cases of ops that have no builder.

#ifndef UNIFIED_API_TESTS_OPS_RAW_MODEL_H_
#define UNIFIED_API_TESTS_OPS_RAW_MODEL_H_

#include <string_view>
#include <vector>

#include "tests/support/tensors.h"
#include "unified_api/raw_op.h"

namespace unified {

// An input that is not a list.
inline constexpr int kOne = -1;

// A model that is one op. `lengths` has those of its leading inputs; the others
// are not lists.
struct RawModel {
  std::vector<Tensor> operator()(const std::vector<Tensor>& tensors) const {
    RawOp op(type);
    for (const auto& [name, value] : attrs) op.Attr(name, value);
    absl::Span<const Tensor> rest = tensors;
    for (size_t i = 0; i < lengths.size() || !rest.empty(); ++i) {
      const int length = i < lengths.size() ? lengths[i] : kOne;
      if (length == kOne) {
        op.Input(rest[0]);
      } else {
        op.InputList(rest.first(length));
      }
      rest.remove_prefix(length == kOne ? 1 : length);
    }
    return op.RunAll();
  }

  std::string_view type;
  AttrMap attrs = {};
  std::vector<int> lengths = {};
};

inline Tensor Longs(const Literal& values) { return Constant(values, kInt64); }

inline Tensor NoStrings() {
  return Tensor(OrThrow(Array::Allocate(kString, {0})));
}

}  // namespace unified

#endif  // UNIFIED_API_TESTS_OPS_RAW_MODEL_H_
