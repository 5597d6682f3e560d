#include "c_api/messages.h"

#include <cstdint>
#include <optional>
#include <string>
#include <utility>

#include "c_api/buffer.h"
#include "c_api/custom_ops/op_definition.h"
#include "c_api/message_buffers.h"
#include "c_api/status.h"
#include "c_api/tensor.h"
#include "graph/proto/attr_proto.h"
#include "graph/proto/node_proto.h"
#include "graph/proto/signature_proto.h"
#include "graph/proto/tensor_proto.h"
#include "tensorflow/c/c_api_experimental.h"
#include "unified/proto/config.pb.h"

namespace unified::c_api {
namespace {

void AddOpTraits(const OpSignature& signature, proto::OpDef& message) {
  const std::optional<OpTraits> traits = TraitsOf(signature);
  if (!traits) return;
  message.set_is_commutative(traits->is_commutative);
  message.set_is_aggregate(traits->is_aggregate);
  message.set_allows_uninitialized_input(traits->allows_uninitialized_input);
  if (!traits->deprecation) return;
  message.mutable_deprecation()->set_version(traits->deprecation->version);
  message.mutable_deprecation()->set_explanation(traits->deprecation->reason);
}

}  // namespace

absl::Status WriteAttr(const AttrValue& value, TF_Buffer* buffer) {
  proto::AttrValue message;
  AttrToProto(value, message);
  return WriteMessage(message, buffer);
}

absl::Status WriteNamedAttrs(const FunctionAttr& attrs, TF_Buffer* buffer) {
  proto::AttrValue message;
  AttrToProto(attrs, message);
  return WriteMessage(message.func(), buffer);
}

absl::Status WriteNode(const Node& node, TF_Buffer* buffer) {
  proto::NodeDef message;
  NodeToProto(node, message);
  return WriteMessage(message, buffer);
}

absl::Status WriteShape(const Shape& shape, TF_Buffer* buffer) {
  proto::TensorShapeProto message;
  ShapeToProto(shape, message);
  return WriteMessage(message, buffer);
}

absl::Status WriteSignature(const OpSignature& signature, TF_Buffer* buffer) {
  proto::OpDef message;
  SignatureToProto(signature, message);
  AddOpTraits(signature, message);
  return WriteMessage(message, buffer);
}

absl::StatusOr<std::string> SerializeOpList(
    absl::Span<const OpRecord* const> records) {
  proto::OpList list;
  for (const OpRecord* record : records) {
    proto::OpDef& op = *list.add_op();
    SignatureToProto(record->signature, op);
    AddOpTraits(record->signature, op);
    op.set_summary(std::string(record->summary));
  }
  return SerializeMessage(list);
}

absl::Status WriteVersions(const GraphVersions& versions, TF_Buffer* buffer) {
  proto::VersionDef message;
  message.set_producer(versions.producer);
  message.set_min_consumer(versions.min_consumer);
  for (const int32_t version : versions.bad_consumers) {
    message.add_bad_consumers(version);
  }
  return WriteMessage(message, buffer);
}

absl::StatusOr<Shape> ReadShape(const void* proto, size_t length) {
  proto::TensorShapeProto message;
  UNIFIED_RETURN_IF_ERROR(ReadMessage(proto, length, message));
  return ShapeFromProto(message);
}

absl::StatusOr<std::string> SerializeGraphDefObject(const void* message) {
  const auto& object = *static_cast<const Message*>(message);
  const std::string type(object.GetTypeName());
  if (type.ends_with(".GraphDef")) return SerializeMessage(object);
  return InvalidArgument("the message is a ", type, ", not a GraphDef");
}

absl::StatusOr<int64_t> ReadTimeout(const TF_Buffer* options,
                                    int64_t otherwise) {
  if (options == nullptr) return otherwise;
  UNIFIED_ASSIGN_OR_RETURN(const auto bytes, BytesOf(options));
  proto::RunOptions message;
  UNIFIED_RETURN_IF_ERROR(ParseBinaryMessage(bytes, message));
  return message.timeout_in_ms() > 0 ? message.timeout_in_ms() : otherwise;
}

std::string DescriptionField(const char* description) {
  proto::FunctionDef message;
  message.mutable_signature()->set_description(description);
  return message.SerializeAsString();
}

absl::StatusOr<char*> NewText(const absl::StatusOr<std::string>& text,
                              size_t* length) {
  TF_Buffer copy{};
  const absl::Status status =
      text.ok() ? FillBuffer(*text, &copy) : text.status();
  if (length != nullptr) *length = copy.length;
  UNIFIED_RETURN_IF_ERROR(status);
  return static_cast<char*>(const_cast<void*>(copy.data));
}

extern "C" {

void TF_TensorFromProto(const TF_Buffer* from, TF_Tensor* to,
                        TF_Status* status) {
  Guard(status, [&]() -> absl::Status {
    UNIFIED_REQUIRE_NON_NULL(from, to);
    UNIFIED_ASSIGN_OR_RETURN(const auto bytes, BytesOf(from));
    proto::TensorProto message;
    UNIFIED_RETURN_IF_ERROR(ParseBinaryMessage(bytes, message));
    UNIFIED_ASSIGN_OR_RETURN(Array value, ArrayFromProto(message));
    UNIFIED_ASSIGN_OR_RETURN(*to, ToTensor(std::move(value)));
    return absl::OkStatus();
  });
}

TF_Buffer* TF_CreateRunOptions(unsigned char enable_full_trace) {
  return Guard(nullptr, [&] {
    proto::RunOptions message;
    message.set_trace_level(enable_full_trace != 0
                                ? proto::RunOptions::FULL_TRACE
                                : proto::RunOptions::NO_TRACE);
    return NewBuffer(message.SerializeAsString());
  });
}

}  // extern "C"
}  // namespace unified::c_api
