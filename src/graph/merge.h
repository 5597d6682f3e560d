// Copying one graph into another, as TensorFlow imports a GraphDef.

#ifndef UNIFIED_API_SRC_GRAPH_MERGE_H_
#define UNIFIED_API_SRC_GRAPH_MERGE_H_

#include <compare>
#include <map>
#include <string>
#include <string_view>
#include <vector>

#include "absl/status/statusor.h"
#include "graph/function_def.h"
#include "graph/graph.h"
#include "graph/graph_def.h"
#include "graph/node_copier.h"

namespace unified {

// Lists, as "loc:@name", the nodes that a node wants to be placed with.
inline constexpr std::string_view kColocationAttr = "_class";
inline constexpr std::string_view kColocationPrefix = "loc:@";

struct PortName {
  friend auto operator<=>(const PortName&, const PortName&) = default;

  std::string node;
  int index = 0;
};

// Names are those of the source; ports and nodes are the destination's.
struct MergeOptions {
  // The scope of the new nodes.
  std::string prefix = {};
  // Whether a name or a prefix that is taken gets a suffix.
  bool uniquify_names = false;
  bool uniquify_prefix = false;
  // Whether nodes may only be colocated with nodes of the source.
  bool check_colocation = true;
  std::string default_device = {};
  // What the new nodes read, or wait for, in place of a port of the source.
  std::map<PortName, Port> input_map = {};
  // Every new node runs after these.
  std::vector<Node*> control_dependencies = {};
  std::vector<PortName> return_outputs = {};
  std::vector<std::string> return_nodes = {};
};

struct MergeResult {
  // What became of `return_outputs` and `return_nodes`.
  std::vector<Port> outputs = {};
  std::vector<Node*> nodes = {};
  // The keys of `input_map` that the source neither has nor uses.
  std::vector<PortName> missing_mappings = {};
};

// As ParseGraphDef, but the nodes that `options` maps need not be in the file.
absl::StatusOr<GraphFile> ParseGraphDefToMerge(std::string_view bytes,
                                               const MergeOptions& options);

// Appends the nodes of `source`, which come after their inputs, to `graph`, or
// fails and appends none. A node whose op is unknown becomes a call if `lookup`
// has a function of that name.
absl::StatusOr<MergeResult> MergeGraph(const Graph& source,
                                       const MergeOptions& options,
                                       const FunctionLookup& lookup,
                                       Graph& graph);

}  // namespace unified

#endif  // UNIFIED_API_SRC_GRAPH_MERGE_H_
