// Implements DissolveSingleTurns.

#include <map>
#include <string>
#include <utility>
#include <vector>

#include "graph/old/rewrites.h"

namespace unified {

void DissolveSingleTurns(Graph& graph) {
  struct Frame {
    int parent = 0;
    int depth = 0;
    bool repeats = false;
    std::vector<Node*> gates = {};
  };
  std::vector<Frame> frames(1);
  std::map<std::pair<int, std::string>, int> children;
  // By a node's id: the frame of its outputs.
  std::vector<int> frame_of(graph.size());
  for (const auto& node : graph.nodes()) {
    int& frame = frame_of[node->id()];
    const auto include = [&](const Node& source) {
      const int other = frame_of[source.id()];
      if (frames[other].depth > frames[frame].depth) frame = other;
    };
    for (const Port& input : node->inputs()) include(*input.node);
    for (const Node* control : node->control_inputs()) include(*control);
    const Flow flow = FlowOf(*node);
    if (flow == Flow::kEnter) {
      const auto [child, is_new] = children.try_emplace(
          {frame, *node->attrs().FindAs<std::string>("frame_name")},
          static_cast<int>(frames.size()));
      if (is_new) frames.push_back({frame, frames[frame].depth + 1});
      frame = child->second;
    }
    if (flow == Flow::kEnter || flow == Flow::kExit ||
        flow == Flow::kLoopCond) {
      frames[frame].gates.push_back(node.get());
    }
    if (flow == Flow::kNextIteration || IsLoopMerge(*node))
      frames[frame].repeats = true;
    if (flow == Flow::kExit) frame = frames[frame].parent;
  }
  for (const Frame& frame : frames) {
    if (frame.repeats) continue;
    for (Node* gate : frame.gates) {
      gate->set_record(OpRegistry::Global().Find("Identity"));
      gate->mutable_attrs() = {{"T", gate->outputs()[0].dtype}};
    }
  }
}

}  // namespace unified
