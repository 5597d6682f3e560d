// What bindings can ask about this library and its ops.

#include <mutex>
#include <string>
#include <string_view>
#include <utility>

#include "c_api/buffer.h"
#include "c_api/message_buffers.h"
#include "c_api/messages.h"
#include "c_api/status.h"
#include "core/device_name.h"
#include "core/op_record.h"
#include "custom/kernel_table.h"
#include "graph/proto/api_def_map.h"
#include "graph/proto/attr_proto.h"
#include "tensorflow/c/c_api_experimental.h"

struct TF_ApiDefMap {
  unified::ApiDefMap defs;
  std::mutex mutex;
};

namespace unified::c_api {
namespace {

absl::StatusOr<const OpSignature*> FindSignature(const char* op_name) {
  UNIFIED_REQUIRE_NON_NULL(op_name);
  const OpRecord* record = OpRegistry::Global().Find(op_name);
  if (record == nullptr) return OpRegistry::Global().UnknownOp(op_name);
  return &record->signature;
}

void AddKernel(const KernelOffer& offer, proto::KernelList& list) {
  proto::KernelDef& kernel = *list.add_kernel();
  kernel.set_op(offer.op);
  kernel.set_device_type(offer.device_type);
  for (const auto& [attr, dtypes] : offer.constraints) {
    proto::KernelDef::AttrConstraint& constraint = *kernel.add_constraint();
    constraint.set_name(attr);
    AttrToProto(dtypes, *constraint.mutable_allowed_values());
  }
  for (const std::string& arg : offer.host_memory_args) {
    kernel.add_host_memory_arg(arg);
  }
  kernel.set_label(offer.label);
  kernel.set_priority(offer.priority);
}

// Of the op called `name`, or if that is null of all.
absl::StatusOr<TF_Buffer*> NewKernelList(const char* name) {
  proto::KernelList list;
  for (const OpRecord* record : OpRegistry::Global().records()) {
    if (name != nullptr && record->name() != name) continue;
    if (!HasOwnKernel(*record)) continue;
    // It serves all the dtypes that the signature allows.
    KernelOffer own{record->name(), kCpuType};
    for (const AttrSpec& attr : record->signature.attrs) {
      if (attr.allowed_types.empty()) continue;
      own.constraints.push_back({attr.name, attr.allowed_types});
    }
    AddKernel(own, list);
  }
  for (const KernelOffer* offer : RegisteredKernels()) {
    if (name == nullptr || offer->op == name) AddKernel(*offer, list);
  }
  return NewMessage(list);
}

}  // namespace

extern "C" {

const char* TF_Version() { return "2.19.1"; }

TF_Buffer* TF_GetAllOpList() {
  return Guard(nullptr, []() -> absl::StatusOr<TF_Buffer*> {
    UNIFIED_ASSIGN_OR_RETURN(const std::string bytes,
                             SerializeOpList(OpRegistry::Global().records()));
    return NewBuffer(bytes);
  });
}

TF_Buffer* TF_GetAllRegisteredKernels(TF_Status* status) {
  return Guard(status, [] { return NewKernelList(nullptr); });
}

TF_Buffer* TF_GetRegisteredKernelsForOp(const char* name, TF_Status* status) {
  return Guard(status, [&]() -> absl::StatusOr<TF_Buffer*> {
    UNIFIED_REQUIRE_NON_NULL(name);
    return NewKernelList(name);
  });
}

int TF_OpIsStateful(const char* op_type, TF_Status* status) {
  return Guard(status, [&]() -> absl::StatusOr<int> {
    UNIFIED_ASSIGN_OR_RETURN(const auto* signature, FindSignature(op_type));
    return signature->is_stateful ? 1 : 0;
  });
}

const char* TF_GetNumberAttrForOpListInput(const char* op_name, int input_index,
                                           TF_Status* status) {
  return Guard(status, [&]() -> absl::StatusOr<const char*> {
    UNIFIED_ASSIGN_OR_RETURN(const auto* signature, FindSignature(op_name));
    const auto& inputs = signature->inputs;
    if (input_index < 0 || std::cmp_greater_equal(input_index, inputs.size())) {
      return InvalidArgument(op_name, " has ", Count(inputs.size(), "input"),
                             ", and none with the index ", input_index);
    }
    const ArgSpec& input = inputs[input_index];
    if (!input.number_attr.empty()) return input.number_attr.c_str();
    return NotFound("no attribute gives a length to input ", Quoted(input.name),
                    " of ", op_name);
  });
}

TF_ApiDefMap* TF_NewApiDefMap(TF_Buffer* op_list_buffer, TF_Status* status) {
  return Guard(status, [&]() -> absl::StatusOr<TF_ApiDefMap*> {
    UNIFIED_ASSIGN_OR_RETURN(const auto bytes, BytesOf(op_list_buffer));
    proto::OpList list;
    UNIFIED_RETURN_IF_ERROR(ParseBinaryMessage(bytes, list));
    return new TF_ApiDefMap{ApiDefMap(list)};
  });
}

void TF_DeleteApiDefMap(TF_ApiDefMap* apimap) { delete apimap; }

void TF_ApiDefMapPut(TF_ApiDefMap* api_def_map, const char* text,
                     size_t text_len, TF_Status* status) {
  Guard(status, [&]() -> absl::Status {
    UNIFIED_REQUIRE_NON_NULL(api_def_map);
    UNIFIED_ASSIGN_OR_RETURN(const auto changes, BytesOf(text, text_len));
    const std::lock_guard lock(api_def_map->mutex);
    return api_def_map->defs.Override(changes);
  });
}

TF_Buffer* TF_ApiDefMapGet(TF_ApiDefMap* api_def_map, const char* name,
                           size_t name_len, TF_Status* status) {
  return Guard(status, [&]() -> absl::StatusOr<TF_Buffer*> {
    UNIFIED_REQUIRE_NON_NULL(api_def_map);
    UNIFIED_ASSIGN_OR_RETURN(const auto op, BytesOf(name, name_len));
    const std::lock_guard lock(api_def_map->mutex);
    const proto::ApiDef* def = api_def_map->defs.Find(op);
    if (def == nullptr) return nullptr;
    return NewMessage(*def);
  });
}

}  // extern "C"
}  // namespace unified::c_api
