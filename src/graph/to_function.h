// Making a function of nodes that a user picks, as TF_GraphToFunction does.

#ifndef UNIFIED_API_SRC_GRAPH_TO_FUNCTION_H_
#define UNIFIED_API_SRC_GRAPH_TO_FUNCTION_H_

#include <optional>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "graph/graph.h"
#include "graph/graph_function.h"

namespace unified {

struct Selection {
  std::string name;
  // If it is not set, every node but those of `inputs`, which must then have
  // one output each.
  std::optional<std::vector<Node*>> body = {};
  std::vector<Port> inputs = {};
  // A result without a name is named after its node.
  std::vector<FunctionBody::Result> results = {};
  std::vector<FunctionBody::ControlResult> control_results = {};
};

// A function that holds all of the body, needed or not. What the body reads or
// waits for must be in it or among the inputs. The parameters take any shape,
// and the AttrPlaceholders of the body become the function's attributes.
absl::StatusOr<FunctionBody> SelectFunction(const Graph& graph,
                                            const Selection& selection);

}  // namespace unified

#endif  // UNIFIED_API_SRC_GRAPH_TO_FUNCTION_H_
