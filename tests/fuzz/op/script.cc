#include "tests/fuzz/op/script.h"

#include <ostream>
#include <utility>

#include "core/object.h"
#include "core/op_context.h"
#include "graph/proto/attr_proto.h"
#include "graph/proto/message.h"
#include "unified/proto/graph.pb.h"

namespace unified::fuzz {
namespace {

using Numbers = std::vector<int64_t>;

AttrMap AttrsOf(const Argument& argument) {
  if (!argument.is_literal()) {
    return {{"c", argument.call}, {"o", argument.output}};
  }
  return {{"b", argument.is_broadcast},
          {"d", Numbers(argument.dims.begin(), argument.dims.end())},
          {"e", argument.elements},
          {"k", static_cast<int>(argument.known)}};
}

std::optional<Argument> ArgumentOf(const AttrMap& attrs, int num_calls) {
  const OpContext fields(attrs);
  const Array* elements = attrs.FindAs<Array>("e");
  if (elements == nullptr) {
    const auto call = fields.attr<int64_t>("c");
    if (call < 0 || call >= num_calls) return std::nullopt;
    return Argument{static_cast<int>(call),
                    static_cast<uint16_t>(fields.attr<int64_t>("o"))};
  }
  if (elements->num_elements() == 0 || IsObjectType(elements->dtype())) {
    return std::nullopt;
  }
  const auto& dims = fields.attr<Numbers>("d");
  return Argument{
      .elements = *elements,
      .dims = Dims(dims.begin(), dims.end()),
      .known = static_cast<Known>(
          static_cast<uint64_t>(fields.attr<int64_t>("k")) % kNumKnowns),
      .is_broadcast = fields.attr<bool>("b")};
}

}  // namespace

Argument AppendVariable(Script& script, DType dtype, const Argument& value,
                        bool is_ref) {
  const OpRegistry& ops = OpRegistry::Global();
  const int number = static_cast<int>(script.calls.size());
  script.calls.push_back({ops.Find(is_ref ? "VariableV2" : "VarHandleOp"),
                          {{"dtype", dtype},
                           {"shape", Shape(value.dims)},
                           {"shared_name", std::to_string(number)}}});
  script.calls.push_back({ops.Find(is_ref ? "Assign" : "AssignVariableOp"),
                          {{is_ref ? "T" : "dtype", dtype}},
                          {{number}, value}});
  return {is_ref ? number + 1 : number};
}

std::string Encode(const Script& script) {
  proto::GraphDef message;
  message.set_version(script.options);
  for (const Call& call : script.calls) {
    for (const Argument& argument : call.arguments) {
      AttrsToProto(AttrsOf(argument), *message.add_node()->mutable_attr());
    }
    proto::NodeDef& node = *message.add_node();
    node.set_op(call.op->name());
    AttrsToProto(call.attrs, *node.mutable_attr());
  }
  return message.SerializeAsString();
}

std::optional<Script> Decode(std::string_view bytes) {
  proto::GraphDef message;
  if (!ParseBinaryMessage(bytes, message).ok()) return std::nullopt;
  Script script = {static_cast<uint8_t>(message.version())};
  Call call;
  for (const proto::NodeDef& node : message.node()) {
    const AttrMap attrs = AttrsFromProto(node.attr());
    const int num_calls = static_cast<int>(script.calls.size());
    if (node.op().empty()) {
      std::optional<Argument> argument = ArgumentOf(attrs, num_calls);
      if (!argument) return std::nullopt;
      call.arguments.push_back(*std::move(argument));
      continue;
    }
    call.op = OpRegistry::Global().Find(node.op());
    if (call.op == nullptr || num_calls == Script::kMostCalls) {
      return std::nullopt;
    }
    for (const auto& [name, value] : attrs) {
      if (call.op->signature.FindAttr(name)) call.attrs.Set(name, value);
    }
    script.calls.push_back(std::exchange(call, {}));
  }
  if (script.calls.empty()) return std::nullopt;
  return script;
}

std::ostream& operator<<(std::ostream& out, const Script& script) {
  out << "options " << int{script.options} << '\n';
  for (const Call& call : script.calls) {
    out << call.op->name();
    for (const auto& [name, value] : call.attrs)
      out << ' ' << name << '=' << value;
    for (const Argument& argument : call.arguments) {
      if (argument.is_literal()) {
        out << "\n  " << Shape(argument.dims)
            << (argument.is_broadcast ? " broadcast" : "") << " known "
            << static_cast<int>(argument.known) << " of " << argument.elements;
      } else {
        out << "\n  output " << argument.output << " of call " << argument.call;
      }
    }
    out << '\n';
  }
  return out;
}

}  // namespace unified::fuzz
