// Running a graph on named arrays, with errors that list the valid names.

#ifndef UNIFIED_API_SRC_FORMATS_MODEL_RUN_H_
#define UNIFIED_API_SRC_FORMATS_MODEL_RUN_H_

#include <string>
#include <string_view>
#include <vector>

#include "absl/functional/function_ref.h"
#include "graph/graph_def.h"
#include "unified_api/numpy.h"

namespace unified {

struct GraphInput {
  Spec spec;
  // Differs from the input's name only if an output has taken that.
  std::string node;
  bool has_default = false;
};

// The graph's Placeholders, in the file's order.
std::vector<GraphInput> InputsOf(const GraphFile& file);

// Feeds and fetches any tensors, named "node" or "node:index", in the current
// Runtime; an input without a name is the graph's only one. Without `outputs`
// it fetches the graph's. The results bear the names that were asked for. An
// input of another dtype is converted as ConvertArray does, and `note` is told.
// Throws Error.
NamedArrays RunGraph(GraphFile file, const NamedArrays& inputs,
                     const std::vector<std::string>& outputs,
                     absl::FunctionRef<void(std::string_view)> note);

}  // namespace unified

#endif  // UNIFIED_API_SRC_FORMATS_MODEL_RUN_H_
