#include "graph/function_def.h"

#include <string>
#include <string_view>
#include <utility>

#include "core/status.h"
#include "graph/proto/function_proto.h"
#include "graph/proto/library_proto.h"
#include "graph/proto/message.h"

namespace unified {

bool HoldsFunctionDef(std::string_view bytes) {
  proto::FunctionDef message;
  if (!ParseMessage(bytes, message).ok()) return false;
  if (EncodingOf(bytes) == Encoding::kText) return message.has_signature();
  // A graph's nodes can pass for a signature, and its versions for a result
  // without a name. Nothing in it passes for a node.
  return !message.node_def().empty() ||
         (!message.ret().empty() && !message.ret(0).key().empty());
}

absl::StatusOr<GraphFunctionPtr> ParseFunctionDef(
    std::string_view bytes, const FunctionLookup& lookup) {
  proto::FunctionDef message;
  UNIFIED_RETURN_IF_ERROR(ParseMessage(bytes, message));
  return FunctionFromProto(std::move(message), lookup);
}

absl::StatusOr<std::string> SerializeFunctionDef(const FunctionBody& function,
                                                 Encoding encoding) {
  proto::FunctionDef message;
  UNIFIED_RETURN_IF_ERROR(FunctionToProto(function, message));
  return SerializeMessage(message, encoding);
}

bool SameDefinition(const GraphFunction& a, const GraphFunction& b) {
  return FunctionClasses().AreSame(a, b);
}

}  // namespace unified
