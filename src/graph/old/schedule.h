// The order in which the nodes of an old graph run, with each loop in one
// piece.

#ifndef UNIFIED_API_SRC_GRAPH_OLD_SCHEDULE_H_
#define UNIFIED_API_SRC_GRAPH_OLD_SCHEDULE_H_

#include <cstdint>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "graph/graph_function.h"

namespace unified {

// A loop, or the graph outside all loops.
struct LoopFrame {
  std::string name = {};
  int parent = -1;
  int depth = 0;
  // What its Switches test; no node if it has none.
  Port condition = {};
  // What it reads or, with kControlIndex, waits for outside itself.
  std::vector<Port> sources = {};
};

struct Schedule {
  enum class Action : uint8_t { kNode, kBeginLoop, kEndLoop };
  struct Step {
    Action action;
    // Of the node or the frame.
    int id;
  };

  // The first is the outermost.
  std::vector<LoopFrame> frames;
  std::vector<Step> steps;
  // By a node's id: whether it is a Switch on its loop's condition. What
  // follows its false output comes after the loop's end.
  std::vector<bool> ends_loop;
};

// Keeps the graph's order, except that an update waits until nothing else can
// run: whatever does not depend on it sees the old value. Fails unless the
// frames nest, and all results are outside them.
absl::StatusOr<Schedule> MakeSchedule(const FunctionBody& body);

}  // namespace unified

#endif  // UNIFIED_API_SRC_GRAPH_OLD_SCHEDULE_H_
