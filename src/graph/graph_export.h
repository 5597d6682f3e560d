// Turning a function into what a file holds.

#ifndef UNIFIED_API_SRC_GRAPH_GRAPH_EXPORT_H_
#define UNIFIED_API_SRC_GRAPH_GRAPH_EXPORT_H_

#include <string>
#include <string_view>

#include "absl/status/statusor.h"
#include "graph/graph_def.h"
#include "graph/graph_function.h"
#include "unified_api/function.h"

namespace unified {

// On a Placeholder that had to leave its name to an output: that name.
inline constexpr std::string_view kParameterNameAttr = "_parameter_name";

// A graph that starts with a Placeholder for each parameter and ends with an
// Identity for each result, under exactly the result's name if a node may bear
// it. Fetching any of them runs all effects; a function without results ends in
// a NoOp that does. What is not needed is left out. Fails if the function has
// captures, or attributes of its own.
absl::StatusOr<GraphFile> ExportGraph(const GraphFunctionPtr& function,
                                      bool inline_calls = false);

// The bytes of that graph.
absl::StatusOr<std::string> ExportGraphDef(const GraphFunctionPtr& function,
                                           const ExportOptions& options = {});

// The bytes of a FunctionDef that stands alone: calls are inlined. Fails if the
// function has captures, or holds a function that cannot be inlined.
absl::StatusOr<std::string> ExportFunctionDef(
    const GraphFunctionPtr& function, Encoding encoding = Encoding::kBinary);

// A body with the signature of `function` that does nothing but call it.
// `function` must have no attributes of its own.
absl::StatusOr<FunctionBody> CallerOf(const GraphFunctionPtr& function);

}  // namespace unified

#endif  // UNIFIED_API_SRC_GRAPH_GRAPH_EXPORT_H_
