// The graph IR, which tracing, import, the passes and the C API all share. It
// can hold any GraphDef: nodes that it cannot interpret are kept as opaque.

#ifndef UNIFIED_API_SRC_GRAPH_GRAPH_H_
#define UNIFIED_API_SRC_GRAPH_GRAPH_H_

#include <cstdint>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "absl/container/inlined_vector.h"
#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "absl/types/span.h"
#include "core/memory/host_memory.h"
#include "core/op_record.h"
#include "core/shape_inference.h"
#include "unified_api/abstract_function.h"
#include "unified_api/attr.h"
#include "unified_api/source_location.h"

namespace unified {

class Graph;

// Public headers mention it, and its name is one that users give their own.
namespace internal {
class Node;
}  // namespace internal
using internal::Node;

// An output of a node.
struct Port {
  const TensorInfo& info() const;
  // "node" for output 0, else "node:index".
  std::string name() const;

  friend bool operator==(const Port&, const Port&) = default;
  template <typename H>
  friend H AbslHashValue(H hash, const Port& port) {
    return H::combine(std::move(hash), port.node, port.index);
  }

  Node* node = nullptr;
  int index = 0;
};

using Ports = absl::InlinedVector<Port, 2>;

// The parts of a node that a traced one seldom has.
struct NodeExtras {
  // The op of an opaque node.
  std::string opaque_op = {};
  // Why a node of a known op had to be kept opaque; OK for an unknown op.
  absl::Status opaque_reason = {};
  // The function that the node names as its op.
  FunctionPtr callee = nullptr;
  std::string device = {};
  // Whether running it fails if there is no such device. A file's devices are
  // those of another machine, and so only wishes.
  bool needs_device = false;
  // For an opaque node of a FunctionDef, whose outputs have names and no known
  // order: how the file spelt each one, as in "z:0".
  std::vector<std::string> output_labels = {};
  // The NodeDef's other fields, serialized, to be written back.
  std::string other_fields = {};
};

// Everything that a new node is made from.
struct NodeSpec {
  std::string name;
  // The op, or the callee's call_record(). Null makes an opaque node.
  const OpRecord* record = nullptr;
  Ports inputs = {};
  std::vector<Node*> control_inputs = {};
  AttrMap attrs = {};
  SourceLocation location = {};
  std::shared_ptr<const NodeExtras> extras = nullptr;
};

class internal::Node {
 public:
  Node(int id, NodeSpec&& spec) : id_(id), spec_(std::move(spec)) {}
  Node(const Node&) = delete;
  Node& operator=(const Node&) = delete;

  // Its position in its graph.
  int id() const { return id_; }
  const NodeSpec& spec() const { return spec_; }
  const std::string& name() const { return spec_.name; }
  const std::string& op() const;
  // Null for an opaque node, which can be stored and written but not run.
  const OpRecord* record() const { return spec_.record; }
  // Complete, unless the node is opaque.
  const AttrMap& attrs() const { return spec_.attrs; }
  const Ports& inputs() const { return spec_.inputs; }
  const std::vector<Node*>& control_inputs() const {
    return spec_.control_inputs;
  }
  const NodeExtras& extras() const;
  const TensorInfos& outputs() const { return outputs_; }
  int num_outputs() const { return static_cast<int>(outputs_.size()); }
  bool is_stateful() const {
    return record() != nullptr && record()->signature.is_stateful;
  }

  // The function that it calls, as its op or through (Stateful)PartitionedCall.
  // Null if it is no call, or if the function is known only by name.
  const AbstractFunction* called_function() const;

  // "MatMul(float32[2,3], float32[3,4]) in node 'y' at model.cc:12".
  std::string Describe() const;

  // Rewiring checks nothing; Graph::Reinfer does.
  Ports& mutable_inputs() { return spec_.inputs; }
  std::vector<Node*>& mutable_control_inputs() { return spec_.control_inputs; }
  AttrMap& mutable_attrs() { return spec_.attrs; }
  // An opaque node has as many outputs as its users give it.
  TensorInfos& mutable_outputs() { return outputs_; }
  void set_record(const OpRecord* record) { spec_.record = record; }
  void set_extras(NodeExtras extras);

 private:
  friend class unified::Graph;

  int id_;
  NodeSpec spec_;
  TensorInfos outputs_;
};

inline const TensorInfo& Port::info() const { return node->outputs()[index]; }

// Whether TensorFlow accepts `name` for a node.
absl::Status CheckNodeName(std::string_view name);

// Owns a node, though not its memory.
struct NodeDestroyer {
  void operator()(Node* node) const { node->~Node(); }
};
using NodePtr = std::unique_ptr<Node, NodeDestroyer>;

// Nodes with unique names. They keep their addresses, also when the graph
// moves. Not thread-safe, except that a const graph may be read by many
// threads.
class Graph {
 public:
  Graph() = default;
  Graph(Graph&&) = default;
  Graph& operator=(Graph&& other) noexcept;

  // Completes the attributes, runs the shape rule, and appends the node. Fails,
  // and adds nothing, if they refuse it or the name is taken. An opaque node
  // starts without outputs. `groups` is as for CompleteAttrs.
  absl::StatusOr<Node*> Add(NodeSpec spec, absl::Span<const int> groups = {});
  // Appends a node that is known to be valid, under a name that is free.
  Node* AddChecked(NodeSpec spec, TensorInfos outputs);
  // Appends a Placeholder or a Const under a name that is free.
  absl::StatusOr<Node*> AddPlaceholder(std::string name, DType dtype,
                                       Shape shape);
  Node* AddConst(std::string name, Array value);

  // Checks a rewired node against its inputs, and infers its outputs anew.
  static absl::Status Reinfer(Node& node);

  // Removes the newest nodes until `size` are left; no other may refer to them.
  void Truncate(int size);

  // `name` if it is free, else the first free one of `name`_1, `name`_2, ...
  std::string UniqueName(std::string_view name);

  // Null if there is no such node.
  Node* Find(std::string_view name) const;
  int size() const { return static_cast<int>(nodes_.size()); }
  Node* node(int id) const { return nodes_[id].get(); }
  // In the order in which they were added.
  const std::vector<NodePtr>& nodes() const { return nodes_; }

 private:
  // Carries its hash, so that the index can grow without visiting the nodes.
  struct Name {
    explicit Name(std::string_view text);
    friend bool operator==(const Name&, const Name&) = default;

    size_t hash;
    std::string_view text;
  };
  struct NameHash {
    size_t operator()(const Name& name) const { return name.hash; }
  };

  // Makes the next node, which must be appended or dropped before another.
  NodePtr NewNode(NodeSpec&& spec);
  // Returns null, and leaves `node` as it is, if its name is taken.
  Node* Append(NodePtr& node);

  // The nodes' memory. With an allocation for each, page faults and malloc take
  // a third of the time of a long trace.
  std::vector<std::unique_ptr<HostBlock>> chunks_;
  std::vector<NodePtr> nodes_;
  absl::flat_hash_map<Name, Node*, NameHash> by_name_;
  absl::flat_hash_map<std::string, int> last_suffix_;
};

}  // namespace unified

#endif  // UNIFIED_API_SRC_GRAPH_GRAPH_H_
