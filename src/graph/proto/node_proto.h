// Nodes to and from NodeDef messages.

#ifndef UNIFIED_API_SRC_GRAPH_PROTO_NODE_PROTO_H_
#define UNIFIED_API_SRC_GRAPH_PROTO_NODE_PROTO_H_

#include <cstdint>
#include <string_view>
#include <vector>

#include "graph/function_def.h"
#include "graph/graph.h"
#include "graph/node_linker.h"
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

// The two ways of spelling an input.
enum class InputSyntax : uint8_t { kGraphDef, kFunctionDef };

// Reads "parameter", "parameter:index", "node:arg" or "node:arg:index".
OutputName ParseFunctionInput(std::string_view text);

// Empties `messages` as it goes, so that large constants are not held twice.
// Functions that the nodes name are taken from `lookup`, if it is set.
std::vector<NodeDraft> TakeNodeDrafts(
    google::protobuf::RepeatedPtrField<proto::NodeDef>& messages,
    InputSyntax syntax, const FunctionLookup& lookup);

// Writes the node as a GraphDef has it.
void NodeToProto(const Node& node, proto::NodeDef& message,
                 const FunctionNamer& namer = {});
// The same without its inputs, which a FunctionDef spells in another way.
void NodeToProtoWithoutInputs(const Node& node, proto::NodeDef& message,
                              const FunctionNamer& namer);

}  // namespace unified

#endif  // UNIFIED_API_SRC_GRAPH_PROTO_NODE_PROTO_H_
