// Looking inside a Function: its nodes, and its printed form.

#include <ostream>
#include <string>
#include <string_view>
#include <vector>

#include "absl/container/flat_hash_set.h"
#include "core/status.h"
#include "graph/graph_function.h"
#include "unified_api/casting.h"
#include "unified_api/function.h"

namespace unified {
namespace {

// Whether the attribute says more than the op, its defaults and the types do.
bool IsWorthPrinting(const Node& node, const std::string& name,
                     const AttrValue& value) {
  const AttrSpec* spec = node.record() == nullptr
                             ? nullptr
                             : node.record()->signature.FindAttr(name);
  if (spec == nullptr) return true;
  if (spec->kind == AttrValue::Kind::kType ||
      spec->kind == AttrValue::Kind::kTypeList)
    return false;
  for (const ArgSpec& arg : node.record()->signature.inputs) {
    if (arg.number_attr == name) return false;
  }
  return spec->default_value != value;
}

void PrintNode(std::ostream& out, const Node& node) {
  std::vector<std::string> types;
  for (const TensorInfo& output : node.outputs())
    types.push_back(Cat(output.dtype, output.shape));
  std::vector<std::string> arguments;
  for (const Port& input : node.inputs()) arguments.push_back(input.name());
  for (const Node* input : node.control_inputs())
    arguments.push_back("^" + input->name());
  for (const auto& [name, value] : node.attrs()) {
    if (IsWorthPrinting(node, name, value))
      arguments.push_back(Cat(name, "=", value));
  }
  out << "  " << node.name() << (types.empty() ? "" : ": " + Join(types))
      << " = " << node.op() << '(' << Join(arguments) << ")\n";
}

}  // namespace

std::string_view NodeView::name() const { return node_->name(); }

std::string_view NodeView::op() const { return node_->op(); }

std::vector<NodeView::Input> NodeView::inputs() const {
  std::vector<Input> inputs;
  for (const Port& port : node_->inputs())
    inputs.push_back({port.node->name(), port.index});
  return inputs;
}

std::vector<std::string_view> NodeView::control_inputs() const {
  std::vector<std::string_view> names;
  for (const Node* input : node_->control_inputs())
    names.emplace_back(input->name());
  return names;
}

const AttrMap& NodeView::attrs() const { return node_->attrs(); }

std::vector<Spec> NodeView::outputs() const {
  std::vector<Spec> specs;
  for (const TensorInfo& output : node_->outputs())
    specs.push_back({output.dtype, output.shape});
  return specs;
}

SourceLocation NodeView::location() const { return node_->spec().location; }

std::vector<NodeView> Function::nodes() const {
  const GraphFunctionPtr function = OrThrow(AsGraphFunction(function_));
  std::vector<NodeView> views;
  for (const auto& node : function->graph().nodes()) {
    views.push_back(NodeView(*node));
  }
  return views;
}

std::ostream& operator<<(std::ostream& out, const Function& function) {
  out << "function " << function.name() << '(' << Join(function.get()->inputs())
      << ") -> (" << Join(function.outputs()) << ')';
  const auto* graph_function = dyn_cast<GraphFunction>(function.get().get());
  if (graph_function == nullptr) return out;

  const FunctionBody& body = graph_function->body();
  const absl::flat_hash_set<const Node*> parameters(body.parameters.begin(),
                                                    body.parameters.end());
  out << " {\n";
  for (const auto& node : body.graph.nodes()) {
    if (!parameters.contains(node.get())) PrintNode(out, *node);
  }
  std::vector<std::string> results;
  results.reserve(body.results.size());
  for (const auto& result : body.results) results.push_back(result.port.name());
  return out << "  return" << (results.empty() ? "" : " ") << Join(results)
             << "\n}";
}

}  // namespace unified
