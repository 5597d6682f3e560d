// The work on a function that does not depend on its arguments' shapes, done
// once for all its plans: the passes, constant folding, and liveness.

#ifndef UNIFIED_API_SRC_EXEC_PREPARED_FUNCTION_H_
#define UNIFIED_API_SRC_EXEC_PREPARED_FUNCTION_H_

#include <vector>

#include "absl/status/statusor.h"
#include "exec/plan/plan.h"
#include "graph/graph_function.h"

namespace unified {

class Executor;

class PreparedFunction {
 public:
  // What is known of one output of a node. Positions are the ids of nodes; the
  // results are read at the position after the last node.
  struct Value {
    // Has a value if the node was folded and something unfolded reads it.
    Array constant = {};
    int last_read = -1;
    // The last node that needs its value, not only its shape, to be lowered.
    int last_read_for_planning = -1;
  };

  // Fails if the function needs ops that do not exist, and lists them all.
  static absl::StatusOr<PreparedFunction> Create(const GraphFunction& function,
                                                 Executor& executor);

  const FunctionBody& body() const { return body_; }
  // Whether plans leave the node out: it is a parameter, or has been folded.
  bool is_given(const Node& node) const { return is_given_[node.id()]; }

  // See OpRecord::runs_without_values.
  bool runs_without_values(const Node& node) const {
    return runs_without_values_[node.id()];
  }

  // Whether where its nodes run depends on the devices that there are.
  bool names_other_devices() const { return !executors_.empty(); }
  // That of the node's device; null if that is the caller's.
  Executor* executor_of(const Node& node) const {
    return executors_.empty() ? nullptr : executors_[node.id()];
  }

  // Numbers the outputs of all nodes.
  int IdOf(const Node& node, int output) const {
    return first_value_[node.id()] + output;
  }
  int IdOf(const Port& port) const { return IdOf(*port.node, port.index); }
  const Value& value(int id) const { return values_[id]; }

 private:
  explicit PreparedFunction(FunctionBody body);

  absl::Status PlaceNodes(Executor& caller);
  // Fails only if it is interrupted.
  absl::Status FoldConstants(Executor& executor);
  void BindConstantArguments();
  void FindLastReads();

  FunctionBody body_;
  std::vector<int> first_value_;
  std::vector<Value> values_;
  std::vector<bool> is_given_;
  std::vector<bool> runs_without_values_;
  std::vector<Executor*> executors_;
};

}  // namespace unified

#endif  // UNIFIED_API_SRC_EXEC_PREPARED_FUNCTION_H_
