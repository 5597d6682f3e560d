#include "exec/passes/loop_functions.h"

#include <memory>
#include <utility>

namespace unified {

Port SourceOf(Port port) {
  // Many may ask about one long chain, and giving up only costs speed.
  constexpr int kLongestChain = 64;
  for (int i = 0; i < kLongestChain && port.node->record() != nullptr &&
                  port.node->op() == "Identity";
       ++i) {
    port = port.node->inputs()[0];
  }
  return port;
}

const GraphFunction* ClosedFunctionOf(const FunctionAttr& attr,
                                      size_t parameters) {
  if (attr.function == nullptr || !GraphFunction::classof(attr.function.get()))
    return nullptr;
  const auto* function = static_cast<const GraphFunction*>(attr.function.get());
  return function->is_closed() && function->inputs().size() == parameters
             ? function
             : nullptr;
}

const GraphFunction* LoopBodyOf(const Node& node) {
  if (node.record() == nullptr ||
      (node.op() != "While" && node.op() != "StatelessWhile"))
    return nullptr;
  const size_t count = node.inputs().size();
  const GraphFunction* body =
      ClosedFunctionOf(*node.attrs().FindAs<FunctionAttr>("body"), count);
  return body != nullptr && body->outputs().size() == count ? body : nullptr;
}

bool IsInvariant(const FunctionBody& body, size_t parameter) {
  return SourceOf(body.results[parameter].port).node ==
         body.parameters[parameter];
}

FunctionAttr AsAttr(FunctionBody body) {
  body.captures.clear();
  body.declared_signature.reset();
  auto function = std::make_shared<const GraphFunction>(std::move(body));
  return {function->name(), function};
}

}  // namespace unified
