// Choosing the boxes of a function's drawing, so that a large one stays
// legible.

#ifndef UNIFIED_API_SRC_FORMATS_DOT_OUTLINE_H_
#define UNIFIED_API_SRC_FORMATS_DOT_OUTLINE_H_

#include <string_view>
#include <vector>

#include "graph/graph_function.h"

namespace unified {

struct Outline {
  static constexpr int kHidden = -1;

  // One node, or all the nodes of a closed name scope.
  struct Box {
    // The node's name, or the scope's without the last slash.
    std::string_view path;
    bool is_scope = false;
    std::vector<const Node*> nodes = {};
  };

  bool Hides(const Node& node) const { return box_of[node.id()] == kHidden; }

  std::vector<Box> boxes;
  // By a node's id. A hidden node is mentioned in the boxes of its users.
  std::vector<int> box_of;
};

// Hides small constants, variables that are only read or passed on, and NoOps
// that wait for nothing else. If that
// leaves more than `max_boxes`, it hides all that no input affects, and closes
// name scopes. Nodes outside any scope may still exceed the number.
// Of a callee it also hides the parameters that no op uses, as loops have many.
Outline OutlineOf(const FunctionBody& function, int max_boxes, bool is_callee);

}  // namespace unified

#endif  // UNIFIED_API_SRC_FORMATS_DOT_OUTLINE_H_
