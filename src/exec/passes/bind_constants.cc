#include <utility>
#include <vector>

#include "core/calls.h"
#include "exec/passes/loop_functions.h"
#include "exec/passes/loop_passes.h"
#include "graph/body_copier.h"

namespace unified {
namespace {

// Nothing is gained by knowing smaller ones.
constexpr size_t kLeastBytes = 256;

// The parameters stay, and a loop still passes them on.
FunctionBody WithConstants(const FunctionBody& body,
                           absl::Span<const Array> constants, bool is_loop) {
  FunctionBody bound;
  BodyCopier copier(body.graph, bound.graph);
  std::vector<const Array*> constant_of(body.graph.size());
  for (size_t i = 0; i < constants.size(); ++i) {
    if (constants[i].has_value())
      constant_of[body.parameters[i]->id()] = &constants[i];
  }
  for (const auto& node : body.graph.nodes()) {
    copier.Copy(*node);
    if (const Array* constant = constant_of[node->id()]) {
      Node* value = bound.graph.AddConst(
          bound.graph.UniqueName(node->name() + "/constant"), *constant);
      copier.Replace({node.get(), 0}, {value, 0});
    }
  }
  copier.FinishAs(body, bound);
  for (size_t i = 0; is_loop && i < constants.size(); ++i) {
    if (constants[i].has_value())
      bound.results[i].port = {bound.parameters[i], 0};
  }
  return bound;
}

void Bind(FunctionAttr& attr, absl::Span<const Array> arguments, bool is_loop,
          int64_t& budget) {
  const GraphFunction* function = ClosedFunctionOf(attr, arguments.size());
  if (function == nullptr || function->graph().size() > budget) return;
  std::vector<Array> constants(arguments.size());
  bool has_any = false;
  for (size_t i = 0; i < arguments.size(); ++i) {
    const Array& value = arguments[i];
    if (value.has_value() && value.byte_size() >= kLeastBytes &&
        (!is_loop || IsInvariant(function->body(), i)) &&
        CheckArgument(*function, i, value.dtype(), value.shape()).ok()) {
      constants[i] = value;
      has_any = true;
    }
  }
  if (!has_any) return;
  budget -= function->graph().size();
  attr = AsAttr(WithConstants(function->body(), constants, is_loop));
}

}  // namespace

void BindConstants(Node& node, absl::Span<const Array> inputs,
                   int64_t& budget) {
  AttrMap& attrs = node.mutable_attrs();
  if (LoopBodyOf(node) != nullptr) {
    Bind(attrs.Find("body")->mutable_functions()[0], inputs, /*is_loop=*/true,
         budget);
    return;
  }
  for (const char* name : {"then_branch", "else_branch", "branches"}) {
    AttrValue* branches = attrs.Find(name);
    if (branches == nullptr || inputs.empty()) continue;
    for (FunctionAttr& branch : branches->mutable_functions()) {
      Bind(branch, inputs.subspan(1), /*is_loop=*/false, budget);
    }
  }
}

}  // namespace unified
