#include "graph/refresh_shapes.h"

#include <algorithm>
#include <optional>

#include "core/shapes.h"
#include "graph/extract.h"
#include "graph/old/rewrites.h"

namespace unified {
namespace {

// A change can creep through one of a loop's variables per pass.
constexpr int kMostGuesses = 3;

// The first guess is that a variable keeps its first shape.
Shape GuessShape(const Node& merge, int pass) {
  if (pass == kMostGuesses) return Shape::Unknown();
  std::optional<Shape> guess;
  if (pass > 0) guess = merge.outputs()[0].shape;
  for (const Port& input : merge.inputs()) {
    if (pass == 0 && IsBackEdge(*input.node, merge)) continue;
    const Shape& shape = input.info().shape;
    guess = guess ? WidenShapes(*guess, shape) : shape;
  }
  return guess.value_or(Shape::Unknown());
}

bool IsWrongGuess(const NodePtr& node) {
  return IsLoopMerge(*node) &&
         std::ranges::any_of(node->inputs(), [&](const Port& input) {
           return !input.info().shape.Refines(node->outputs()[0].shape);
         });
}

}  // namespace

void RefreshShapes(Graph& graph) {
  int pass = 0;
  do {
    for (const auto& node : graph.nodes()) {
      TensorInfos& outputs = node->mutable_outputs();
      if (IsLoopMerge(*node)) {
        outputs[0] = {outputs[0].dtype, GuessShape(*node, pass)};
      } else if (!node->inputs().empty() && !Graph::Reinfer(*node).ok()) {
        for (TensorInfo& output : outputs) output = {output.dtype};
      }
    }
    ++pass;
  } while (std::ranges::any_of(graph.nodes(), IsWrongGuess));
}

}  // namespace unified
