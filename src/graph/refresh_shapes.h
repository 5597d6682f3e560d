// Inferring the shapes of a whole graph anew.

#ifndef UNIFIED_API_SRC_GRAPH_REFRESH_SHAPES_H_
#define UNIFIED_API_SRC_GRAPH_REFRESH_SHAPES_H_

#include "graph/graph.h"

namespace unified {

// Infers every node with inputs from those. The Merge of a loop's variable gets
// a shape that holds in all turns. A node that fails gets unknown shapes, and
// is left for the executor to report.
void RefreshShapes(Graph& graph);

}  // namespace unified

#endif  // UNIFIED_API_SRC_GRAPH_REFRESH_SHAPES_H_
