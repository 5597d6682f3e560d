// A graph with its library, which a user builds and changes step by step while
// sessions run it.

#ifndef UNIFIED_API_SRC_GRAPH_EDITABLE_GRAPH_H_
#define UNIFIED_API_SRC_GRAPH_EDITABLE_GRAPH_H_

#include <atomic>
#include <cstdint>
#include <memory>
#include <shared_mutex>
#include <string>
#include <string_view>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "absl/functional/function_ref.h"
#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "absl/types/span.h"
#include "graph/function_registry.h"
#include "graph/graph.h"
#include "graph/graph_def.h"
#include "graph/merge.h"

namespace unified {

// A node as a user describes it.
struct NodeRequest {
  std::string name;
  // An op, or a function of the library.
  std::string op;
  Ports inputs = {};
  // As for CompleteAttrs.
  std::vector<int> groups = {};
  std::vector<Node*> control_inputs = {};
  AttrMap attrs = {};
  std::string device = {};
};

// The nodes that its methods take must be its own. A method that fails changes
// nothing. Threads share it by holding mutex(), exclusively for what is not
// const.
class EditableGraph {
 public:
  // An input of a node; kControlIndex for a control input.
  struct Use {
    friend bool operator==(const Use&, const Use&) = default;

    Node* node;
    int input;
  };

  std::shared_mutex& mutex() const { return mutex_; }

  const GraphFile& file() const { return file_; }
  const Graph& graph() const { return file_.graph; }
  const FunctionRegistry& functions() const { return functions_; }
  // Changes whenever what an existing node computes may have. Needs no lock.
  int64_t revision() const { return revision_; }

  // The inputs that read `port`, or with kControlIndex, wait for its node.
  absl::Span<const Use> uses(const Port& port) const;

  // A node with an AttrPlaceholder becomes opaque: it can only run as a part of
  // a function whose call gives the value.
  absl::StatusOr<Node*> Add(NodeRequest request);
  // Adds the nodes, the functions and the versions of `source`.
  absl::StatusOr<MergeResult> Import(const GraphFile& source,
                                     const MergeOptions& options);
  // Keeps the nodes that `extend` appends, unless it fails.
  absl::Status Extend(absl::FunctionRef<absl::Status(Graph&)> extend);
  // Turns `node` into an IdentityN of the outputs of `source`, which is an
  // IdentityN with the same dtypes that does not depend on it.
  void Redirect(Node& node, Node& source);
  // Makes `use` read `source`, and infers anew all that depends on it.
  absl::Status Rewire(const Use& use, const Port& source);
  // Merges `shape` into what is known of `port`.
  absl::Status RefineShape(const Port& port, const Shape& shape);

  // `gradient` may be null. What is there already may be added again.
  absl::Status AddFunction(const GraphFunctionPtr& function,
                           const GraphFunctionPtr& gradient);
  // Nodes that have the function as their op keep it.
  absl::Status RemoveFunction(std::string_view name);

 private:
  using Gradients = decltype(GraphFile::gradients);

  // Runs `then` with these in the library, and keeps them if it succeeds.
  absl::Status ExtendLibrary(absl::Span<const GraphFunctionPtr> functions,
                             const Gradients& gradients,
                             absl::FunctionRef<absl::Status()> then);
  void IndexUsesFrom(int first_node);
  // Learns from the shapes that the writer of a file has noted on `node`.
  void TakeRecordedShapes(Node& node);
  // `root` and what reads it at any remove, each after its inputs.
  std::vector<Node*> Dependents(Node* root) const;
  absl::Status Reinfer(absl::Span<Node* const> nodes);

  mutable std::shared_mutex mutex_;
  GraphFile file_;
  FunctionRegistry functions_;
  absl::flat_hash_map<Port, std::vector<Use>> uses_;
  // What RefineShape was told, which outlasts inferring anew.
  absl::flat_hash_map<Port, Shape> given_shapes_;
  // Of redirected nodes; a user may still hold the strings in them.
  std::vector<std::shared_ptr<const NodeExtras>> old_extras_;
  std::atomic<int64_t> revision_ = 0;
};

}  // namespace unified

#endif  // UNIFIED_API_SRC_GRAPH_EDITABLE_GRAPH_H_
