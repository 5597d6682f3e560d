// Finding the loose ends of a graph, which a file has to name or tie up.

#ifndef UNIFIED_API_SRC_GRAPH_LOOSE_ENDS_H_
#define UNIFIED_API_SRC_GRAPH_LOOSE_ENDS_H_

#include <vector>

#include "graph/graph_function.h"

namespace unified {

// The stateful nodes that neither a control result nor a later stateful node
// depends on, in the graph's order. TensorFlow runs only what is fetched, so a
// file has to name these.
std::vector<Node*> LooseEffects(const FunctionBody& function);

// By a node's id: how many inputs read it or wait for it.
std::vector<int> CountUses(const Graph& graph);

// By a node's id: whether its outputs lie inside a TensorFlow 1 loop, where
// they cannot be fetched.
std::vector<bool> InsideLoops(const Graph& graph);

}  // namespace unified

#endif  // UNIFIED_API_SRC_GRAPH_LOOSE_ENDS_H_
