// What has to run in a function, whether or not a result needs it.

#ifndef UNIFIED_API_SRC_GRAPH_EFFECTS_H_
#define UNIFIED_API_SRC_GRAPH_EFFECTS_H_

#include <vector>

#include "graph/graph_function.h"

namespace unified {

// The stateful nodes that neither a control result nor a later stateful node
// depends on, in the graph's order. TensorFlow runs only what is fetched, so a
// file has to name these.
std::vector<Node*> LooseEffects(const FunctionBody& function);

}  // namespace unified

#endif  // UNIFIED_API_SRC_GRAPH_EFFECTS_H_
