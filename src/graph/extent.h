// How large a function is with all that it calls. A few nodes can stand for
// any number, if each function calls the next twice.

#ifndef UNIFIED_API_SRC_GRAPH_EXTENT_H_
#define UNIFIED_API_SRC_GRAPH_EXTENT_H_

#include <cstdint>

#include "absl/status/status.h"

namespace unified {

struct FunctionBody;

// The sums stop growing long before they would overflow.
struct Extent {
  struct Size {
    int64_t nodes = 0;
    // Roughly what copies of the nodes take.
    int64_t bytes = 0;
  };

  // With its calls inlined.
  Size inlined;
  // And with its loops' functions, and the largest of each set of branches.
  Size run;
  // The same with all branches.
  Size whole;
  // Levels of calls, branches and loops below it, and those that are no calls.
  int64_t call_depth = 0;
  int64_t nesting = 0;
};

// It looks only at the nodes of `body`, since functions know their own.
Extent ExtentOf(const FunctionBody& body);

// Fails if `body` is too deep for the limits, or if `size`, one of the fields
// of `extent`, is too large.
absl::Status CheckExtent(const FunctionBody& body, const Extent& extent,
                         const Extent::Size& size);

}  // namespace unified

#endif  // UNIFIED_API_SRC_GRAPH_EXTENT_H_
