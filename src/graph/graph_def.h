// Graphs to and from GraphDef messages.

#ifndef UNIFIED_API_SRC_GRAPH_GRAPH_DEF_H_
#define UNIFIED_API_SRC_GRAPH_GRAPH_DEF_H_

#include <cstdint>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "absl/status/statusor.h"
#include "graph/graph.h"
#include "graph/graph_function.h"
#include "unified_api/function.h"

namespace unified {

// The GraphDef version of TensorFlow 2.19, whose meaning of ops this follows.
inline constexpr int32_t kGraphDefVersion = 2129;

struct GraphVersions {
  int32_t producer = kGraphDefVersion;
  int32_t min_consumer = 0;
  std::vector<int32_t> bad_consumers = {};
};

// All that a GraphDef holds.
struct GraphFile {
  Graph graph;
  // Every function of the library, called or not.
  std::vector<GraphFunctionPtr> functions = {};
  // Pairs of a function's name and the name of its gradient.
  std::vector<std::pair<std::string, std::string>> gradients = {};
  GraphVersions versions = {};
  // The GraphDef's other fields, serialized, to be written back.
  std::string other_fields = {};
  // For a graph that was read: its nodes in the order that the file had.
  std::vector<Node*> file_order = {};
};

// Reads a GraphDef in either encoding. Nodes come out after their inputs, and
// otherwise in the file's order. Functions that nodes name are bound to those
// of the library, unless that would close a cycle of calls. A node of an
// unknown op becomes opaque, and so does one that its op's record refuses, with
// the reason: both are errors only if they would run. A broken message, a
// repeated name, a missing input and a cycle that is not a loop's back edge are
// InvalidArgument.
absl::StatusOr<GraphFile> ParseGraphDef(std::string_view bytes);

// Writes `file`, adding to its library every function that a node holds.
// Different functions with one name are given different names.
absl::StatusOr<std::string> SerializeGraphDef(
    const GraphFile& file, Encoding encoding = Encoding::kBinary);

}  // namespace unified

#endif  // UNIFIED_API_SRC_GRAPH_GRAPH_DEF_H_
