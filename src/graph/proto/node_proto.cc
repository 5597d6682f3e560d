#include "graph/proto/node_proto.h"

#include <charconv>
#include <memory>
#include <string>
#include <string_view>
#include <system_error>
#include <tuple>
#include <utility>
#include <vector>

#include "core/file_access.h"
#include "core/op_record.h"

namespace unified {
namespace {

NodeDraft DraftOf(proto::NodeDef message, InputSyntax syntax) {
  NodeDraft draft{.name = message.name(),
                  .op = message.op(),
                  .attrs = AttrsFromProto(message.attr()),
                  .extras = {.device = message.device()}};
  NoteLoaded(draft.op, draft.attrs);
  for (const std::string& input : message.input()) {
    const TensorName name = TensorName::Parse(input);
    if (name.index == TensorName::kControl) {
      draft.control_inputs.emplace_back(name.node);
    } else if (syntax == InputSyntax::kGraphDef) {
      draft.inputs.push_back({std::string(name.node), name.index});
    } else {
      draft.inputs.push_back(ParseFunctionInput(input));
    }
  }
  message.clear_name();
  message.clear_op();
  message.clear_input();
  message.clear_device();
  message.clear_attr();
  draft.extras.other_fields = message.SerializeAsString();
  return draft;
}

void Bind(const FunctionLookup& lookup, AttrMap& attrs) {
  for (const auto& [name, value] : attrs) {
    if (value.functions().empty()) continue;
    for (FunctionAttr& attr : attrs.Find(name)->mutable_functions()) {
      attr.function = lookup(attr.name);
      if (attr.attrs == nullptr) continue;
      auto inner = std::make_shared<AttrMap>(*attr.attrs);
      Bind(lookup, *inner);
      attr.attrs = std::move(inner);
    }
  }
}

void Bind(const FunctionLookup& lookup, NodeDraft& draft) {
  if (OpRegistry::Global().Find(draft.op) == nullptr) {
    draft.extras.callee = lookup(draft.op);
  }
  Bind(lookup, draft.attrs);
}

}  // namespace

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

OutputName ParseFunctionInput(std::string_view text) {
  const size_t colon = text.find(':');
  if (colon == std::string_view::npos)
    return {std::string(text), std::string()};
  return {std::string(text.substr(0, colon)),
          std::string(text.substr(colon + 1))};
}

std::vector<NodeDraft> TakeNodeDrafts(
    google::protobuf::RepeatedPtrField<proto::NodeDef>& messages,
    InputSyntax syntax, const FunctionLookup& lookup) {
  std::vector<NodeDraft> drafts;
  drafts.reserve(messages.size());
  for (proto::NodeDef& message : messages) {
    drafts.push_back(DraftOf(std::exchange(message, {}), syntax));
    if (lookup) Bind(lookup, drafts.back());
  }
  messages.Clear();
  return drafts;
}

void NodeToProtoWithoutInputs(const Node& node, proto::NodeDef& message,
                              const FunctionNamer& namer) {
  const NodeExtras& extras = node.extras();
  // These bytes were serialized from a NodeDef, so they parse.
  if (!extras.other_fields.empty())
    std::ignore = message.ParseFromString(extras.other_fields);
  message.set_name(node.name());
  message.set_op(extras.callee && namer ? namer(*extras.callee) : node.op());
  if (!extras.device.empty()) message.set_device(extras.device);
  AttrMap attrs = node.attrs();
  EraseFileNotes(attrs);
  AttrsToProto(attrs, *message.mutable_attr(), namer);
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
