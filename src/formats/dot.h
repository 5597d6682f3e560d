// Drawings of functions in Graphviz's language.

#ifndef UNIFIED_API_SRC_FORMATS_DOT_H_
#define UNIFIED_API_SRC_FORMATS_DOT_H_

#include <string>

#include "graph/graph_function.h"

namespace unified {

// Draws `function`, and each function that it holds once, in a box of its own.
std::string DrawFunction(const FunctionBody& function);

}  // namespace unified

#endif  // UNIFIED_API_SRC_FORMATS_DOT_H_
