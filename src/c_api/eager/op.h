// TF_AbstractOp, and TFE_Op, which is one.

#ifndef UNIFIED_API_SRC_C_API_EAGER_OP_H_
#define UNIFIED_API_SRC_C_API_EAGER_OP_H_

#include <memory>
#include <optional>
#include <string>
#include <string_view>

#include "absl/status/status.h"
#include "c_api/eager/context.h"
#include "c_api/eager/handle.h"
#include "c_api/status.h"
#include "core/memory/in_host_memory.h"
#include "unified_api/abstract_operation.h"
#include "unified_api/attr.h"
#include "unified_api/cancellation.h"

struct TF_AbstractOp : unified::InHostMemory {
  explicit TF_AbstractOp(TF_ExecutionContext* owner)
      : context(owner->Share()), inner(owner->inner->CreateOperation()) {}

  TF_ExecutionContext::Owner context;
  std::unique_ptr<unified::AbstractOperation> inner;
};

// It always has a type.
struct TFE_Op : TF_AbstractOp {
  explicit TFE_Op(TFE_Context* owner) : TF_AbstractOp(owner) {}

  TFE_Context* eager_context() const {
    return static_cast<TFE_Context*>(context.get());
  }

  // Whether it has run since it last asked for a device.
  bool is_placed = false;
  // What TFE_OpGetDevice last returned.
  mutable std::optional<std::string> device_text;
  std::optional<unified::Cancellation> cancellation;
  // The first failure of a setter that had no status to report it in.
  absl::Status setter_error;
};

namespace unified::c_api {

// A TFE_Op takes an input whose value is yet to come.
inline Handle ShareInput(TFE_TensorHandle* input) {
  return Handle::Share(UnwrapAsIs(input));
}
inline Handle ShareInput(TF_AbstractTensor* input) {
  return ShareHandle(input);
}

template <typename CHandle>
absl::Status AddInput(TF_AbstractOp* op, CHandle* input) {
  UNIFIED_REQUIRE_NON_NULL(op);
  return op->inner->AddInput(ShareInput(input));
}

template <typename CHandle>
absl::Status AddInputList(TF_AbstractOp* op, CHandle* const* inputs,
                          int count) {
  UNIFIED_REQUIRE_NON_NULL(op);
  UNIFIED_REQUIRE_ARRAY(inputs, count);
  HandleList list;
  for (int i = 0; i < count; ++i) list.push_back(ShareInput(inputs[i]));
  return op->inner->AddInputList(list);
}

// How many of the signature's first inputs have been added with one call each.
// The operation must have a type.
size_t NumArgsAdded(const AbstractOperation& operation);

absl::Status TooFewSlots(const AbstractOperation& operation, int outputs,
                         int slots);

// Sets an attribute by TensorFlow's rules, which bindings count on: it is
// ignored if the op does not have it, or if the inputs so far decide it.
absl::Status SetAttrLeniently(AbstractOperation& operation,
                              std::string_view name, AttrValue value);

}  // namespace unified::c_api

#endif  // UNIFIED_API_SRC_C_API_EAGER_OP_H_
