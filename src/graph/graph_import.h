// Turning what a file holds into a function.

#ifndef UNIFIED_API_SRC_GRAPH_GRAPH_IMPORT_H_
#define UNIFIED_API_SRC_GRAPH_GRAPH_IMPORT_H_

#include <string>
#include <string_view>

#include "absl/status/statusor.h"
#include "graph/graph_def.h"
#include "graph/graph_function.h"
#include "unified_api/function.h"

namespace unified {

// The function that `options` cut out of the graph. It undoes ExportGraph.
//
// By default the results are the outputs of the nodes that nothing reads or
// waits for, leaving out Placeholders, and Consts unless there is nothing else.
// If there are no such outputs, those nodes are run for their effects. The
// default parameters are the Placeholders that all this needs, and with default
// results the unused ones too. Defaults come in the file's order.
absl::StatusOr<GraphFunctionPtr> ImportGraph(GraphFile file,
                                             const ImportOptions& options = {});

// The same from the bytes of a GraphDef.
absl::StatusOr<GraphFunctionPtr> ImportGraphDef(
    std::string_view bytes, const ImportOptions& options = {});

}  // namespace unified

#endif  // UNIFIED_API_SRC_GRAPH_GRAPH_IMPORT_H_
