// Builds a graph from nodes that know each other only by name.

#ifndef UNIFIED_API_SRC_GRAPH_NODE_LINKER_H_
#define UNIFIED_API_SRC_GRAPH_NODE_LINKER_H_

#include <cstdint>
#include <string>
#include <string_view>
#include <utility>
#include <variant>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "absl/types/span.h"
#include "graph/graph.h"

namespace unified {

// Outputs of a node: one by its index, or those of a FunctionDef's label.
// "arg:2" is an item of an output argument and "arg" is all of it; for a
// parameter these are "2" and "".
struct OutputName {
  std::string node;
  std::variant<int, std::string> output;
};

struct NodeDraft {
  std::string name;
  // Ignored if the extras have a callee.
  std::string op;
  std::vector<OutputName> inputs = {};
  std::vector<std::string> control_inputs = {};
  AttrMap attrs = {};
  NodeExtras extras = {};
  SourceLocation location = {};
};

// Checks that `port` has the dtype that a signature declares for its result
// `name`. An opaque node's output takes it on.
absl::Status DeclareResult(std::string_view name, const Port& port,
                           DType dtype);

class NodeLinker {
 public:
  // With `keep_opaque`, no node is interpreted: for the body of a function
  // whose attributes have no values yet.
  explicit NodeLinker(Graph& graph, bool keep_opaque = false)
      : graph_(graph), keep_opaque_(keep_opaque) {}

  // Adds a Placeholder, which is opaque if its dtype is kInvalid.
  absl::StatusOr<Node*> AddParameter(Spec spec, AttrMap attrs);
  // Makes `name` stand for the list of these parameters.
  void NameList(const std::string& name, std::vector<Node*> parameters);

  // Adds the nodes, each after its inputs, and returns them in the order given.
  // What cannot be interpreted becomes opaque; see ParseGraphDef for the rest.
  absl::StatusOr<std::vector<Node*>> AddNodes(std::vector<NodeDraft> drafts);

  // Appends the ports that `name` stands for. An opaque node gains them.
  absl::Status Resolve(const OutputName& name, Ports& ports);

  // Gives the opaque nodes their labels; to be called last.
  void Finish();

 private:
  // Consecutive outputs of a node.
  struct Range {
    int first = 0;
    int size = 0;
  };

  bool IsReady(const NodeDraft& draft) const;
  absl::Status Wire(const NodeDraft& draft, Ports& inputs,
                    std::vector<Node*>& control_inputs);
  // A node that is not ready is left without inputs.
  absl::StatusOr<Node*> Add(NodeDraft& draft, bool is_ready);
  // Adds a Merge whose back edge has no node yet, with an unknown shape.
  absl::StatusOr<Node*> AddLoopMerge(const NodeDraft& draft, NodeSpec spec);
  absl::Status SpendOutputs(const Node& node, int64_t count);
  absl::Status AppendOutput(Node& node, int index, Ports& ports);
  absl::Status AppendLabelled(Node& node, const std::string& label,
                              Ports& ports);

  Graph& graph_;
  bool keep_opaque_;
  absl::flat_hash_map<std::string, std::vector<Node*>> lists_;
  // By output argument, and for an opaque node by whole label.
  absl::flat_hash_map<Node*, absl::flat_hash_map<std::string, Range>> ranges_;
  // One number in a file can ask for any count of outputs, and each takes
  // memory. Nodes and inputs earn a few; this many are free.
  int64_t spare_outputs_ = 1 << 18;
};

}  // namespace unified

#endif  // UNIFIED_API_SRC_GRAPH_NODE_LINKER_H_
