// The attribute setters of a TFE_Op.

#include <memory>
#include <string>
#include <string_view>
#include <utility>

#include "absl/functional/function_ref.h"
#include "c_api/attr_values.h"
#include "c_api/eager/op.h"
#include "c_api/status.h"
#include "c_api/tensor.h"
#include "core/op_record.h"
#include "tensorflow/c/eager/c_api_experimental.h"

namespace unified::c_api {
namespace {

using AttrMaker = absl::FunctionRef<AttrOr()>;

bool IsDecidedByInputs(const AbstractOperation& operation,
                       std::string_view name) {
  const size_t count = NumArgsAdded(operation);
  for (size_t i = 0; i < count; ++i) {
    const ArgSpec& arg = operation.record()->signature.inputs[i];
    if (name == arg.number_attr || name == arg.type_list_attr ||
        (name == arg.type_attr && operation.input_groups()[i] != 0)) {
      return true;
    }
  }
  return false;
}

absl::Status Set(const TFE_Op* op, const char* attr_name, AttrMaker make) {
  UNIFIED_REQUIRE_NON_NULL(op, attr_name);
  UNIFIED_ASSIGN_OR_RETURN(AttrValue value, make());
  return SetAttrLeniently(*op->inner, attr_name, std::move(value));
}

void SetOrReport(const TFE_Op* op, const char* attr_name, TF_Status* status,
                 AttrMaker make) noexcept {
  Guard(status, [&] { return Set(op, attr_name, make); });
}

void SetOrRemember(TFE_Op* op, const char* attr_name, AttrMaker make) noexcept {
  if (op == nullptr) return;
  GuardInto(op->setter_error, [&] { return Set(op, attr_name, make); });
}

absl::StatusOr<FunctionAttr> CalleeOf(const TFE_Op* function) {
  UNIFIED_REQUIRE_NON_NULL(function);
  UNIFIED_RETURN_IF_ERROR(function->setter_error);
  const AbstractOperation& call = *function->inner;
  return FunctionAttr{.name = std::string(call.type()),
                      .function = call.callee(),
                      .attrs = call.attrs().empty()
                                   ? nullptr
                                   : std::make_shared<AttrMap>(call.attrs())};
}

}  // namespace

absl::Status SetAttrLeniently(AbstractOperation& operation,
                              std::string_view name, AttrValue value) {
  // A user's kernels see such notes as `_kernel`, their label.
  if (const OpRecord* record = operation.record();
      record != nullptr && !(record->is_custom && name.starts_with('_')) &&
      (record->signature.FindAttr(name) == nullptr ||
       IsDecidedByInputs(operation, name))) {
    return absl::OkStatus();
  }
  return operation.SetAttr(name, std::move(value));
}

extern "C" {

void TFE_OpSetAttrString(TFE_Op* op, const char* attr_name, const void* value,
                         size_t length) {
  SetOrRemember(op, attr_name, [&] { return StringAttr(value, length); });
}

void TFE_OpSetAttrInt(TFE_Op* op, const char* attr_name, int64_t value) {
  SetOrRemember(op, attr_name, [&] { return AttrValue(value); });
}

void TFE_OpSetAttrFloat(TFE_Op* op, const char* attr_name, float value) {
  SetOrRemember(op, attr_name, [&] { return AttrValue(value); });
}

void TFE_OpSetAttrBool(TFE_Op* op, const char* attr_name, unsigned char value) {
  SetOrRemember(op, attr_name, [&] { return AttrValue(value != 0); });
}

void TFE_OpSetAttrType(TFE_Op* op, const char* attr_name, TF_DataType value) {
  SetOrRemember(op, attr_name, [&] { return AttrValue(ToDType(value)); });
}

void TFE_OpSetAttrShape(TFE_Op* op, const char* attr_name, const int64_t* dims,
                        int num_dims, TF_Status* status) {
  SetOrReport(op, attr_name, status, [&] { return ShapeAttr(dims, num_dims); });
}

void TFE_OpSetAttrTensor(TFE_Op* op, const char* attr_name, TF_Tensor* tensor,
                         TF_Status* status) {
  SetOrReport(op, attr_name, status, [&] { return TensorAttr(tensor); });
}

void TFE_OpSetAttrFunction(TFE_Op* op, const char* attr_name,
                           const TFE_Op* value) {
  SetOrRemember(op, attr_name, [&]() -> AttrOr { return CalleeOf(value); });
}

void TFE_OpSetAttrFunctionName(TFE_Op* op, const char* attr_name,
                               const char* name, size_t length) {
  SetOrRemember(op, attr_name, [&] { return FunctionNameAttr(name, length); });
}

void TFE_OpSetAttrStringList(TFE_Op* op, const char* attr_name,
                             const void* const* values, const size_t* lengths,
                             int count) {
  SetOrRemember(op, attr_name,
                [&] { return StringListAttr(values, lengths, count); });
}

void TFE_OpSetAttrIntList(TFE_Op* op, const char* attr_name,
                          const int64_t* values, int count) {
  SetOrRemember(op, attr_name, [&] { return IntListAttr(values, count); });
}

void TFE_OpSetAttrFloatList(TFE_Op* op, const char* attr_name,
                            const float* values, int count) {
  SetOrRemember(op, attr_name, [&] { return FloatListAttr(values, count); });
}

void TFE_OpSetAttrBoolList(TFE_Op* op, const char* attr_name,
                           const unsigned char* values, int count) {
  SetOrRemember(op, attr_name, [&] { return BoolListAttr(values, count); });
}

void TFE_OpSetAttrTypeList(TFE_Op* op, const char* attr_name,
                           const TF_DataType* values, int count) {
  SetOrRemember(op, attr_name, [&] { return TypeListAttr(values, count); });
}

void TFE_OpSetAttrShapeList(TFE_Op* op, const char* attr_name,
                            const int64_t** dims, const int* num_dims,
                            int count, TF_Status* status) {
  SetOrReport(op, attr_name, status,
              [&] { return ShapeListAttr(dims, num_dims, count); });
}

void TFE_OpSetAttrFunctionList(TFE_Op* op, const char* attr_name,
                               const TFE_Op** values, int count) {
  SetOrRemember(op, attr_name, [&] {
    return ListAttr<FunctionAttr>(values, count,
                                  [&](int i) { return CalleeOf(values[i]); });
  });
}

void TFE_OpSetAttrValueProto(const TFE_Op* op, const char* attr_name,
                             const void* proto, size_t length,
                             TF_Status* status) {
  SetOrReport(op, attr_name, status, [&] { return ProtoAttr(proto, length); });
}

}  // extern "C"
}  // namespace unified::c_api
