// The names that a FunctionDef gives to inputs and outputs.

#ifndef UNIFIED_API_SRC_GRAPH_ARGUMENT_NAMES_H_
#define UNIFIED_API_SRC_GRAPH_ARGUMENT_NAMES_H_

#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "core/op_signature.h"
#include "graph/graph.h"
#include "graph/graph_function.h"

namespace unified {

// `name` in the form [a-z][a-z0-9_]*, which TensorFlow asks of an argument.
std::string LegalArgumentName(std::string_view name);

// The declared signature, or else one whose arguments have legal names that
// differ from each other and from the names of the nodes.
OpSignature WrittenSignature(const FunctionBody& function);

// The name and the length of each output argument of a node's op or callee.
// Empty if they are not known.
std::vector<std::pair<std::string, int>> OutputArguments(const Node& node);

}  // namespace unified

#endif  // UNIFIED_API_SRC_GRAPH_ARGUMENT_NAMES_H_
