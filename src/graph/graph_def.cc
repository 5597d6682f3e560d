#include "graph/graph_def.h"

#include <string>
#include <string_view>
#include <utility>

#include "core/status.h"
#include "graph/function_def.h"
#include "graph/proto/graph_proto.h"
#include "graph/proto/large_constants.h"
#include "graph/proto/message.h"

namespace unified {

absl::StatusOr<GraphFile> ParseGraphDef(std::string_view bytes) {
  proto::GraphDef message;
  const auto constants = ParseWithoutLargeConstants(bytes, message);
  // A function's signature can pass for a node.
  if ((!constants.ok() || message.node_size() <= 1) &&
      HoldsFunctionDef(bytes)) {
    return InvalidArgument("this is a FunctionDef, not a GraphDef");
  }
  UNIFIED_RETURN_IF_ERROR(constants.status());
  return GraphFromProto(std::move(message), {}, *constants);
}

absl::StatusOr<std::string> SerializeGraphDef(const GraphFile& file,
                                              Encoding encoding) {
  UNIFIED_ASSIGN_OR_RETURN(const proto::GraphDef message, GraphToProto(file));
  return SerializeMessage(message, encoding);
}

}  // namespace unified
