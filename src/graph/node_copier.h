// Copying nodes between graphs with the inputs that a user has chosen for them.
// Unlike BodyCopier, which serves the passes, it checks what it connects.

#ifndef UNIFIED_API_SRC_GRAPH_NODE_COPIER_H_
#define UNIFIED_API_SRC_GRAPH_NODE_COPIER_H_

#include <utility>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "absl/container/flat_hash_set.h"
#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "graph/graph.h"

namespace unified {

// As the index of a port: the node itself, as the source of control edges.
inline constexpr int kControlIndex = -1;

// Fails unless the node is known to have this output.
absl::Status CheckPort(const Port& port);

class NodeCopier {
 public:
  explicit NodeCopier(Graph& destination) : destination_(destination) {}

  // Makes the copies read `replacement` where the originals read `port`.
  void Replace(const Port& port, const Port& replacement);

  // Appends `spec`, whose edges still lead to originals, as the copy of `node`.
  // Copy a node after its inputs. Its outputs are inferred anew if its op, or
  // anything that it depends on, is not the original's.
  absl::StatusOr<Node*> Copy(const Node& node, NodeSpec spec);
  // Connects the back edges of loops, once all nodes are copied.
  absl::Status CloseLoops();

  // Null if `node` has not been copied.
  Node* CopyOf(const Node* node) const;
  // What stands for `port` in the destination; fails if nothing does.
  absl::StatusOr<Port> Translate(const Port& port) const;

 private:
  Graph& destination_;
  absl::flat_hash_map<const Node*, Node*> copies_;
  absl::flat_hash_map<Port, Port> replacements_;
  // Originals whose copies may have other outputs.
  absl::flat_hash_set<const Node*> changed_;
  // A copy, and which of its inputs still leads to an original.
  std::vector<std::pair<Node*, int>> back_edges_;
  // A copy, and an original whose copy it has yet to wait for.
  std::vector<std::pair<Node*, Node*>> back_controls_;
};

}  // namespace unified

#endif  // UNIFIED_API_SRC_GRAPH_NODE_COPIER_H_
