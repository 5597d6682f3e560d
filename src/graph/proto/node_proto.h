// Nodes to and from NodeDef messages.

#ifndef UNIFIED_API_SRC_GRAPH_PROTO_NODE_PROTO_H_
#define UNIFIED_API_SRC_GRAPH_PROTO_NODE_PROTO_H_

#include <string_view>

#include "graph/graph.h"
#include "graph/proto/attr_proto.h"
#include "unified/proto/graph.pb.h"

namespace unified {

// An input as a GraphDef spells it: "node", "node:index" or "^node".
struct TensorName {
  static constexpr int kControl = -1;

  // Anything else is taken for the name of a node as a whole.
  static TensorName Parse(std::string_view text);

  std::string_view node;
  int index = 0;
};

// The device, and the fields that the IR only carries along.
NodeExtras NodeExtrasFromProto(proto::NodeDef message);

// Writes the node as a GraphDef has it.
void NodeToProto(const Node& node, proto::NodeDef& message,
                 const FunctionNamer& namer = {});
// The same without its inputs, which a FunctionDef spells in another way.
void NodeToProtoWithoutInputs(const Node& node, proto::NodeDef& message,
                              const FunctionNamer& namer);

}  // namespace unified

#endif  // UNIFIED_API_SRC_GRAPH_PROTO_NODE_PROTO_H_
