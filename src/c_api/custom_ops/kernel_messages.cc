// What a kernel may ask for as a serialized message.

#include <memory>
#include <string>
#include <vector>

#include "c_api/attr_readers.h"
#include "c_api/custom_ops/kernel.h"
#include "c_api/message_buffers.h"
#include "c_api/status.h"
#include "core/object.h"
#include "core/variable_state.h"
#include "graph/proto/attr_proto.h"
#include "graph/proto/library_proto.h"
#include "graph/proto/tensor_proto.h"
#include "unified/proto/config.pb.h"

namespace unified::c_api {
namespace {

// An eager op may know a function by its name alone.
absl::StatusOr<std::vector<GraphFunctionPtr>> FunctionsIn(
    const AttrMap& attrs) {
  std::vector<GraphFunctionPtr> functions;
  for (const auto& [name, value] : attrs) {
    for (const FunctionAttr& attr : value.functions()) {
      if (attr.function == nullptr) continue;
      UNIFIED_ASSIGN_OR_RETURN(functions.emplace_back(),
                               AsGraphFunction(attr.function));
    }
  }
  return functions;
}

}  // namespace

extern "C" {

TF_Buffer* TF_OpKernelConstruction_GetNodeDef(TF_OpKernelConstruction* ctx,
                                              TF_Status* status) {
  return Guard(status, [&]() -> absl::StatusOr<TF_Buffer*> {
    UNIFIED_REQUIRE_NON_NULL(ctx);
    const KernelNode& node = ctx->node;
    proto::NodeDef message;
    message.set_name(node.name);
    message.set_op(node.op);
    for (const std::string& input : node.inputs) message.add_input(input);
    message.set_device(std::string(node.device));
    AttrsToProto(node.attrs, *message.mutable_attr());
    return NewMessage(message);
  });
}

TF_Buffer* TF_OpKernelConstruction_GetAttrFunction(TF_OpKernelConstruction* ctx,
                                                   const char* attr_name,
                                                   TF_Status* status) {
  return Guard(status, [&]() -> absl::StatusOr<TF_Buffer*> {
    UNIFIED_REQUIRE_NON_NULL(ctx, attr_name);
    const AttrValue* value = ctx->node.attrs.Find(attr_name);
    if (value == nullptr) {
      return NotFound("node ", Quoted(ctx->node.name), " has no attribute ",
                      Quoted(attr_name));
    }
    proto::AttrValue message;
    UNIFIED_RETURN_IF_ERROR(
        ReadAs<FunctionAttr>(attr_name, *value, [&](const FunctionAttr& f) {
          AttrToProto(f, message);
          return absl::OkStatus();
        }));
    return NewMessage(message.func());
  });
}

void TF_GetSerializedFunctionDefLibrary(
    TF_OpKernelContext* ctx, TF_Buffer* serialized_function_def_library,
    TF_Status* status) {
  Guard(status, [&]() -> absl::Status {
    UNIFIED_REQUIRE_NON_NULL(ctx);
    UNIFIED_ASSIGN_OR_RETURN(const auto functions,
                             FunctionsIn(ctx->node.attrs));
    proto::FunctionDefLibrary message;
    UNIFIED_RETURN_IF_ERROR(
        LibraryToProto(functions, Graph(), *message.mutable_function())
            .status());
    return WriteMessage(message, serialized_function_def_library);
  });
}

void TF_GetSerializedConfigProto(TF_OpKernelContext* ctx,
                                 TF_Buffer* serialized_config_proto,
                                 TF_Status* status) {
  Guard(status, [&]() -> absl::Status {
    UNIFIED_REQUIRE_NON_NULL(ctx);
    return WriteMessage(proto::ConfigProto(), serialized_config_proto);
  });
}

void TF_GetSerializedResourceHandleProto(
    TF_OpKernelContext* ctx, int i, TF_Buffer* serialized_resource_handle_proto,
    TF_Status* status) {
  Guard(status, [&]() -> absl::Status {
    UNIFIED_REQUIRE_NON_NULL(ctx);
    UNIFIED_RETURN_IF_ERROR(CheckPosition(i, TF_NumInputs(ctx), "input"));
    const Array& input = ctx->run.context().input(i);
    if (input.dtype() != kResource) {
      return InvalidArgument("input ", i, " is ", input.dtype(),
                             ", not a resource");
    }
    proto::ResourceHandleProto message;
    message.set_device(std::string(ctx->node.device));
    message.set_container(std::string(kDefaultContainer));
    if (const auto* variable = Object::In<VariableState>(input)) {
      message.set_name(variable->declared().name);
      auto& contents = *message.add_dtypes_and_shapes();
      contents.set_dtype(DTypeToProto(variable->declared().dtype));
      ShapeToProto(variable->declared().shape, *contents.mutable_shape());
    }
    return WriteMessage(message, serialized_resource_handle_proto);
  });
}

}  // extern "C"
}  // namespace unified::c_api
