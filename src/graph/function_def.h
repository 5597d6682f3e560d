// Functions to and from FunctionDef messages.

#ifndef UNIFIED_API_SRC_GRAPH_FUNCTION_DEF_H_
#define UNIFIED_API_SRC_GRAPH_FUNCTION_DEF_H_

#include <functional>
#include <string>
#include <string_view>

#include "absl/status/statusor.h"
#include "graph/graph_function.h"
#include "unified_api/function.h"

namespace unified {

// Finds a function by name, or gives null.
using FunctionLookup = std::function<GraphFunctionPtr(std::string_view)>;

// Tells a FunctionDef from a GraphDef, in either encoding.
bool HoldsFunctionDef(std::string_view bytes);

// Reads a FunctionDef in either encoding. Functions that it names are taken
// from `lookup`, if that is set and has them; the others stay known by name
// only.
absl::StatusOr<GraphFunctionPtr> ParseFunctionDef(
    std::string_view bytes, const FunctionLookup& lookup = {});

// Writes one FunctionDef; the functions that it calls appear by name only.
// Names that TensorFlow refuses for arguments are made legal, in a way that
// ParseFunctionDef undoes. Fails if an output of an unknown op is used that did
// not come from a FunctionDef, since the format needs that output's name.
absl::StatusOr<std::string> SerializeFunctionDef(
    const FunctionBody& function, Encoding encoding = Encoding::kBinary);

// Whether two functions have the same definition, and call the same ones.
bool SameDefinition(const GraphFunction& a, const GraphFunction& b);

// A copy of `function` with `attrs` put in for its attributes, and with the
// functions that it or its callees know by name bound through `lookup`. Their
// TensorFlow 1 forms are upgraded. Fails if an attribute is missing, or if a
// function calls itself.
absl::StatusOr<GraphFunctionPtr> Specialize(const GraphFunction& function,
                                            const AttrMap& attrs,
                                            const FunctionLookup& lookup);

}  // namespace unified

#endif  // UNIFIED_API_SRC_GRAPH_FUNCTION_DEF_H_
