// What a TF_Graph and a TF_Operation are.

#ifndef UNIFIED_API_SRC_C_API_GRAPHS_GRAPH_H_
#define UNIFIED_API_SRC_C_API_GRAPHS_GRAPH_H_

#include <deque>
#include <mutex>
#include <shared_mutex>
#include <vector>

#include "absl/status/statusor.h"
#include "graph/editable_graph.h"
#include "tensorflow/c/c_api.h"
#include "unified_api/ref.h"

// A node with the way back to its graph, which many C functions are not given.
struct TF_Operation {
  TF_Graph* graph;
  unified::Node* node;
};

// The caller has one reference, and each session another.
struct TF_Graph : unified::RefCounted {
  auto LockToRead() const { return std::shared_lock(editable.mutex()); }
  auto LockToWrite() { return std::unique_lock(editable.mutex()); }

  // Call this before unlocking, whenever nodes have been added.
  void AddOperations();
  // These two need a lock. A null node gives null.
  TF_Operation* OperationOf(const unified::Node* node);
  TF_Output OutputOf(const unified::Port& port);

  unified::EditableGraph editable;
  // By the ids of their nodes.
  std::deque<TF_Operation> operations;
};

namespace unified::c_api {

// These fail if an operation is null or belongs to another graph. They need no
// lock, so a port's index is left to CheckPort.
absl::StatusOr<Node*> ToNode(const TF_Graph* graph, const TF_Operation* oper);
absl::StatusOr<Port> ToPort(const TF_Graph* graph, TF_Output output);
absl::StatusOr<std::vector<Node*>> ToNodes(const TF_Graph* graph,
                                           const TF_Operation* const* opers,
                                           int count);
absl::StatusOr<std::vector<Port>> ToPorts(const TF_Graph* graph,
                                          const TF_Output* outputs, int count);

}  // namespace unified::c_api

#endif  // UNIFIED_API_SRC_C_API_GRAPHS_GRAPH_H_
