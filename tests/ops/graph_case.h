// Op cases for the ops that run only as a part of a graph.

#ifndef UNIFIED_API_TESTS_OPS_GRAPH_CASE_H_
#define UNIFIED_API_TESTS_OPS_GRAPH_CASE_H_

#include <string>
#include <vector>

#include "graph/graph_import.h"
#include "tests/ops/op_case.h"          // IWYU pragma: export
#include "tests/support/graph_lines.h"  // IWYU pragma: export

namespace unified {

// Counts `op` as used by the running case.
void NoteUsedOp(const std::string& op);

// A model for Given, from the graph's Placeholders to `outputs`. They must need
// all of its ops.
inline auto GraphModel(const Lines& lines, std::vector<std::string> outputs) {
  for (const Line& line : lines) NoteUsedOp(line.op);
  const Function function(
      OrThrow(ImportGraph(GraphOf(lines), {.outputs = std::move(outputs)})));
  return [function](const std::vector<Tensor>& inputs) {
    const Outputs results = function.Call(inputs, {});
    return std::vector<Tensor>(results.begin(), results.end());
  };
}

}  // namespace unified

#endif  // UNIFIED_API_TESTS_OPS_GRAPH_CASE_H_
