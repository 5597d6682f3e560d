// The nodes that make a copy of a table in another process.

#ifndef UNIFIED_API_SRC_FORMATS_SAVED_MODEL_TABLE_NODES_H_
#define UNIFIED_API_SRC_FORMATS_SAVED_MODEL_TABLE_NODES_H_

#include <string>

#include "absl/status/statusor.h"
#include "graph/graph_function.h"
#include "ops/tables/table.h"

namespace unified {

// Gives the handle of a table like `table`, which starts empty.
absl::StatusOr<Node*> AddTableHandle(Graph& graph, const Table& table,
                                     const std::string& shared_name);

// A function that takes such a handle, and fills the table with the entries
// that `table` has now.
absl::StatusOr<GraphFunctionPtr> TableFiller(const Table& table,
                                             std::string name);

// Gives the handle of a copy that is filled when the graph first runs.
absl::StatusOr<Node*> AddFilledTable(Graph& graph, const Table& table);

}  // namespace unified

#endif  // UNIFIED_API_SRC_FORMATS_SAVED_MODEL_TABLE_NODES_H_
