// Making, inspecting and running a TFE_Op.

#include "c_api/eager/op.h"

#include <algorithm>
#include <memory>
#include <string_view>
#include <utility>
#include <vector>

#include "absl/cleanup/cleanup.h"
#include "c_api/attr_values.h"
#include "c_api/eager/executor.h"
#include "c_api/eager/handle.h"
#include "c_api/eager/queued_op.h"
#include "c_api/status.h"
#include "core/device_name.h"
#include "core/op_record.h"
#include "core/status.h"
#include "exec/device_set.h"
#include "tensorflow/c/eager/c_api_experimental.h"

namespace unified::c_api {
namespace {

absl::StatusOr<std::unique_ptr<TFE_Op>> NewOp(TFE_Context* context,
                                              const char* type) {
  UNIFIED_REQUIRE_NON_NULL(context, type);
  auto op = std::make_unique<TFE_Op>(context);
  UNIFIED_RETURN_IF_ERROR(op->inner->Reset(type));
  return op;
}

absl::StatusOr<std::shared_ptr<const DeviceName>> ParseDevice(
    const char* text) {
  if (text == nullptr || *text == '\0') return nullptr;
  return DeviceName::ParseShared(text);
}

// Once an op has run, that is the full name of the device that it asks for.
std::string_view DeviceOf(const TFE_Op& op) {
  const DeviceName* named = op.inner->device().get();
  DeviceSet& devices = op.eager_context()->eager().devices();
  if (!op.is_placed ||
      (named != nullptr && devices.FindCustom(*named) != nullptr)) {
    return op.inner->device_name();
  }
  if (named == nullptr) return devices.home().device_name();
  const absl::StatusOr<Executor*> executor =
      devices.Place(*named, devices.home());
  return executor.ok() ? (*executor)->device_name() : named->text;
}

[[gnu::flatten]] absl::Status Execute(TFE_Op& op, TFE_TensorHandle** outputs,
                                      int& num_outputs) {
  AbstractOperation& operation = *op.inner;
  absl::Cleanup drop_inputs = [&] { operation.ClearInputs(); };
  std::fill_n(outputs, num_outputs, nullptr);
  if (!op.setter_error.ok()) return op.setter_error;

  op.is_placed = true;
  UNIFIED_ASSIGN_OR_RETURN(const int count, operation.NumOutputs());
  if (count > num_outputs) {
    std::move(drop_inputs).Cancel();
    return TooFewSlots(operation, count, num_outputs);
  }
  num_outputs = count;
  absl::StatusOr<HandleList> results = op.cancellation || Executors::AreInUse()
                                           ? ExecuteOrQueue(op)
                                           : operation.Execute();
  if (!results.ok()) return results.status();
  for (Handle& result : *results) {
    *outputs++ = WrapEager(std::move(result).Detach());
  }
  return absl::OkStatus();
}

// The attributes so far, with the lengths of the lists that have been added.
AttrMap AttrsSoFar(const AbstractOperation& operation) {
  if (auto complete = operation.CompletedAttrs(); complete.ok()) {
    return *std::move(complete);
  }
  AttrMap attrs = operation.attrs();
  const OpSignature& signature = operation.record()->signature;
  for (size_t i = 0; i < NumArgsAdded(operation); ++i) {
    const ArgSpec& arg = signature.inputs[i];
    const int length = operation.input_groups()[i];
    if (!arg.number_attr.empty()) attrs.Set(arg.number_attr, length);
    if (!arg.type_list_attr.empty()) {
      attrs.Set(arg.type_list_attr, std::vector<DType>(length));
    }
  }
  return attrs;
}

int ArgLengthOf(const TFE_Op* op, std::vector<ArgSpec> OpSignature::* args,
                std::string_view noun, const char* name, TF_Status* status) {
  const auto body = [&]() -> absl::StatusOr<int> {
    UNIFIED_REQUIRE_NON_NULL(op, name);
    for (const ArgSpec& arg : op->inner->record()->signature.*args) {
      if (arg.name == name) return ArgLength(arg, AttrsSoFar(*op->inner));
    }
    return InvalidArgument(op->inner->type(), " has no ", noun, " ",
                           Quoted(name));
  };
  return Guard(status, body, -1);
}

absl::StatusOr<TF_AttrType> AttrTypeOf(const TFE_Op* op, const char* attr_name,
                                       unsigned char* is_list) {
  UNIFIED_REQUIRE_NON_NULL(op, attr_name, is_list);
  const AttrSpec* spec = op->inner->record()->signature.FindAttr(attr_name);
  if (spec == nullptr) {
    return InvalidArgument(op->inner->type(), " has no attribute ",
                           Quoted(attr_name));
  }
  const AttrType type = ToAttrType(spec->kind);
  *is_list = type.is_list ? 1 : 0;
  return type.type;
}

}  // namespace

size_t NumArgsAdded(const AbstractOperation& operation) {
  const absl::Span<const int> groups = operation.input_groups();
  const auto same_kind = [](int group, const ArgSpec& arg) {
    return (group >= 0) == arg.is_list();
  };
  return std::ranges::mismatch(groups, operation.record()->signature.inputs,
                               same_kind)
             .in1 -
         groups.begin();
}

absl::Status TooFewSlots(const AbstractOperation& operation, int outputs,
                         int slots) {
  return InvalidArgument(operation.type(), " has ", Count(outputs, "output"),
                         ", but was given ", Count(slots, "output slot"));
}

extern "C" {

TFE_Op* TFE_NewOp(TFE_Context* context, const char* type, TF_Status* status) {
  return Guard(status, [&]() -> absl::StatusOr<TFE_Op*> {
    UNIFIED_ASSIGN_OR_RETURN(auto op, NewOp(context, type));
    return op.release();
  });
}

void TFE_DeleteOp(TFE_Op* op) { delete op; }

void TFE_OpReset(TFE_Op* op, const char* type, const char* device_name,
                 TF_Status* status) {
  Guard(status, [&]() -> absl::Status {
    UNIFIED_REQUIRE_NON_NULL(op, type);
    UNIFIED_ASSIGN_OR_RETURN(auto device, ParseDevice(device_name));
    UNIFIED_RETURN_IF_ERROR(op->inner->Reset(type));
    op->inner->set_device(std::move(device));
    op->is_placed = false;
    op->cancellation.reset();
    op->setter_error = absl::OkStatus();
    return absl::OkStatus();
  });
}

void TFE_Execute(TFE_Op* op, TFE_TensorHandle** outputs, int* num_outputs,
                 TF_Status* status) {
  Guard(status, [&]() -> absl::Status {
    UNIFIED_REQUIRE_NON_NULL(op, num_outputs);
    // Callers pass null with any count for an op that has no outputs.
    if (outputs == nullptr) *num_outputs = std::min(*num_outputs, 0);
    UNIFIED_REQUIRE_ARRAY(outputs, *num_outputs);
    return Execute(*op, outputs, *num_outputs);
  });
}

const char* TFE_OpGetName(const TFE_Op* op, TF_Status* status) {
  return Guard(status, [&]() -> absl::StatusOr<const char*> {
    UNIFIED_REQUIRE_NON_NULL(op);
    return op->inner->record()->name().c_str();
  });
}

TFE_Context* TFE_OpGetContext(const TFE_Op* op, TF_Status* status) {
  return Guard(status, [&]() -> absl::StatusOr<TFE_Context*> {
    UNIFIED_REQUIRE_NON_NULL(op);
    return op->eager_context();
  });
}

void TFE_OpSetDevice(TFE_Op* op, const char* device_name, TF_Status* status) {
  Guard(status, [&]() -> absl::Status {
    UNIFIED_REQUIRE_NON_NULL(op);
    UNIFIED_ASSIGN_OR_RETURN(auto device, ParseDevice(device_name));
    op->inner->set_device(std::move(device));
    op->is_placed = false;
    return absl::OkStatus();
  });
}

const char* TFE_OpGetDevice(const TFE_Op* op, TF_Status* status) {
  return Guard(status, [&]() -> absl::StatusOr<const char*> {
    UNIFIED_REQUIRE_NON_NULL(op);
    const std::string_view name = DeviceOf(*op);
    if (op->device_text != name) op->device_text = name;
    return op->device_text->c_str();
  });
}

void TFE_OpAddInput(TFE_Op* op, TFE_TensorHandle* input, TF_Status* status) {
  Guard(status, [&] { return AddInput(op, input); });
}

void TFE_OpAddInputList(TFE_Op* op, TFE_TensorHandle** inputs, int num_inputs,
                        TF_Status* status) {
  Guard(status, [&] { return AddInputList(op, inputs, num_inputs); });
}

int TFE_OpGetFlatInputCount(const TFE_Op* op, TF_Status* status) {
  return Guard(status, [&]() -> absl::StatusOr<int> {
    UNIFIED_REQUIRE_NON_NULL(op);
    return static_cast<int>(op->inner->inputs().size());
  });
}

TFE_TensorHandle* TFE_OpGetFlatInput(const TFE_Op* op, int index,
                                     TF_Status* status) {
  return Guard(status, [&]() -> absl::StatusOr<TFE_TensorHandle*> {
    UNIFIED_REQUIRE_NON_NULL(op);
    const HandleList& inputs = op->inner->inputs();
    if (index < 0 || index >= std::ssize(inputs)) {
      return InvalidArgument("there is no input ", index, "; ",
                             op->inner->type(), " has been given ",
                             Count(inputs.size(), "input"));
    }
    return WrapEager(inputs[index].get());
  });
}

int TFE_OpGetInputLength(TFE_Op* op, const char* input_name,
                         TF_Status* status) {
  return ArgLengthOf(op, &OpSignature::inputs, "input", input_name, status);
}

int TFE_OpGetOutputLength(TFE_Op* op, const char* output_name,
                          TF_Status* status) {
  return ArgLengthOf(op, &OpSignature::outputs, "output", output_name, status);
}

TF_AttrType TFE_OpGetAttrType(TFE_Op* op, const char* attr_name,
                              unsigned char* is_list, TF_Status* status) {
  return Guard(status, [&] { return AttrTypeOf(op, attr_name, is_list); });
}

TF_AttrType TFE_OpNameGetAttrType(TFE_Context* context, const char* type,
                                  const char* attr_name, unsigned char* is_list,
                                  TF_Status* status) {
  return Guard(status, [&]() -> absl::StatusOr<TF_AttrType> {
    UNIFIED_ASSIGN_OR_RETURN(const auto op, NewOp(context, type));
    return AttrTypeOf(op.get(), attr_name, is_list);
  });
}

}  // extern "C"
}  // namespace unified::c_api
