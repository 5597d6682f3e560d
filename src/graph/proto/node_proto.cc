#include "graph/proto/node_proto.h"

#include <charconv>
#include <string_view>
#include <system_error>

namespace unified {

TensorName TensorName::Parse(std::string_view text) {
  if (text.starts_with('^')) return {text.substr(1), kControl};
  const size_t colon = text.rfind(':');
  if (colon == std::string_view::npos) return {text};
  const char* end = text.data() + text.size();
  int index = 0;
  const auto [stop, error] =
      std::from_chars(text.data() + colon + 1, end, index);
  if (error != std::errc() || stop != end || index < 0) return {text};
  return {text.substr(0, colon), index};
}

NodeExtras NodeExtrasFromProto(proto::NodeDef message) {
  NodeExtras extras{.device = message.device()};
  message.clear_name();
  message.clear_op();
  message.clear_input();
  message.clear_device();
  message.clear_attr();
  extras.other_fields = message.SerializeAsString();
  return extras;
}

void NodeToProtoWithoutInputs(const Node& node, proto::NodeDef& message,
                              const FunctionNamer& namer) {
  const NodeExtras& extras = node.extras();
  if (!extras.other_fields.empty())
    message.ParseFromString(extras.other_fields);
  message.set_name(node.name());
  message.set_op(extras.callee && namer ? namer(*extras.callee) : node.op());
  if (!extras.device.empty()) message.set_device(extras.device);
  AttrsToProto(node.attrs(), *message.mutable_attr(), namer);
}

void NodeToProto(const Node& node, proto::NodeDef& message,
                 const FunctionNamer& namer) {
  NodeToProtoWithoutInputs(node, message, namer);
  for (const Port& input : node.inputs()) message.add_input(input.name());
  for (const Node* control : node.control_inputs()) {
    message.add_input("^" + control->name());
  }
}

}  // namespace unified
