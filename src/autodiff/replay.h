// Executes a function's nodes one by one, so that a tape sees each. Everything
// here throws Error.

#ifndef UNIFIED_API_SRC_AUTODIFF_REPLAY_H_
#define UNIFIED_API_SRC_AUTODIFF_REPLAY_H_

#include <functional>
#include <vector>

#include "graph/graph_function.h"
#include "unified_api/abstract_context.h"
#include "unified_api/tensor.h"

namespace unified {

// The function with its attributes given, the names in it looked up in
// `context`, its calls inlined and its unused nodes dropped.
GraphFunctionPtr Flattened(const FunctionAttr& function,
                           const AbstractContext& context);

// Is told of each node but the parameters, once it has been executed.
using NodeObserver =
    std::function<void(const Node&, const HandleList& outputs)>;

// Executes the nodes of a flattened function in the current context.
// `arguments` includes its captures. Its constants become eager tensors.
std::vector<Tensor> Replay(const GraphFunction& function,
                           const std::vector<Tensor>& arguments,
                           const NodeObserver& observer = {});

}  // namespace unified

#endif  // UNIFIED_API_SRC_AUTODIFF_REPLAY_H_
