// TFE_OpAttrs. The struct is never defined: a pointer to one is that of its op.

#include <cstddef>
#include <memory>
#include <string>
#include <utility>
#include <vector>

#include "c_api/eager/op.h"
#include "c_api/messages.h"
#include "c_api/status.h"
#include "core/op_record.h"
#include "tensorflow/c/eager/tfe_custom_devices.h"

namespace unified::c_api {
namespace {

const AbstractOperation& OperationOf(const TFE_OpAttrs* attrs) {
  return *reinterpret_cast<const TFE_Op*>(attrs)->inner;
}

// Those that were set, and those that follow from the inputs so far.
AttrMap GivenAttrs(const AbstractOperation& operation) {
  const OpSignature& signature = operation.record()->signature;
  AttrMap attrs = operation.attrs();
  // This also counts a list whose items were added one by one.
  if (const auto complete = operation.CompletedAttrs(); complete.ok()) {
    for (const auto& [name, value] : *complete) {
      const AttrSpec* spec = signature.FindAttr(name);
      if (spec == nullptr || spec->default_value != value)
        attrs.Set(name, value);
    }
    return attrs;
  }
  absl::Span<const Handle> inputs = operation.inputs();
  for (size_t i = 0; i < NumArgsAdded(operation); ++i) {
    const ArgSpec& arg = signature.inputs[i];
    const int group = operation.input_groups()[i];
    std::vector<DType> dtypes;
    for (const Handle& input : inputs.first(group < 0 ? 1 : group)) {
      dtypes.push_back(input->dtype());
    }
    inputs.remove_prefix(dtypes.size());
    if (!arg.number_attr.empty()) attrs.Set(arg.number_attr, group);
    if (!arg.type_attr.empty() && !dtypes.empty()) {
      attrs.Set(arg.type_attr, dtypes[0]);
    }
    if (!arg.type_list_attr.empty()) {
      attrs.Set(arg.type_list_attr, std::move(dtypes));
    }
  }
  return attrs;
}

absl::Status AddAttrs(AbstractOperation& operation, const TFE_OpAttrs* attrs) {
  UNIFIED_REQUIRE_NON_NULL(attrs);
  for (const auto& [name, value] : GivenAttrs(OperationOf(attrs))) {
    if (operation.attrs().Find(name) != nullptr) continue;
    UNIFIED_RETURN_IF_ERROR(SetAttrLeniently(operation, name, value));
  }
  return absl::OkStatus();
}

}  // namespace

extern "C" {

const TFE_OpAttrs* TFE_OpGetAttrs(const TFE_Op* op) {
  return reinterpret_cast<const TFE_OpAttrs*>(op);
}

void TFE_OpAddAttrs(TFE_Op* op, const TFE_OpAttrs* attrs) {
  if (op == nullptr) return;
  GuardInto(op->setter_error, [&] { return AddAttrs(*op->inner, attrs); });
}

void TFE_OpAttrsSerialize(const TFE_OpAttrs* attrs, TF_Buffer* buffer,
                          TF_Status* status) {
  Guard(status, [&]() -> absl::Status {
    UNIFIED_REQUIRE_NON_NULL(attrs, buffer);
    const AbstractOperation& operation = OperationOf(attrs);
    AttrMap all = GivenAttrs(operation);
    for (const AttrSpec& spec : operation.record()->signature.attrs) {
      if (spec.default_value && all.Find(spec.name) == nullptr) {
        all.Set(spec.name, *spec.default_value);
      }
    }
    return WriteNamedAttrs(
        {.name = std::string(operation.type()),
         .attrs = std::make_shared<const AttrMap>(std::move(all))},
        buffer);
  });
}

}  // extern "C"
}  // namespace unified::c_api
