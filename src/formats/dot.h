// Drawings of functions in Graphviz's language.

#ifndef UNIFIED_API_SRC_FORMATS_DOT_H_
#define UNIFIED_API_SRC_FORMATS_DOT_H_

#include <string>

#include "graph/graph_function.h"

namespace unified {

inline constexpr int kDefaultMaxBoxes = 200;

// Draws `function`, and each function that it holds once, in a frame of its
// own. One with more than `max_boxes` nodes, or a callee with a third as many,
// is summarised; see OutlineOf.
std::string DrawFunction(const FunctionBody& function,
                         int max_boxes = kDefaultMaxBoxes);

}  // namespace unified

#endif  // UNIFIED_API_SRC_FORMATS_DOT_H_
