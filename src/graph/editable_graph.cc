#include "graph/editable_graph.h"

#include <algorithm>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "absl/cleanup/cleanup.h"
#include "absl/container/flat_hash_set.h"
#include "core/ref_types.h"
#include "core/shapes.h"
#include "core/status.h"
#include "graph/extract.h"
#include "graph/proto/library_proto.h"

namespace unified {
namespace {

void RemoveRepeats(std::vector<Node*>& nodes) {
  if (nodes.size() < 2) return;
  absl::flat_hash_set<Node*> seen;
  std::erase_if(nodes, [&](Node* node) { return !seen.insert(node).second; });
}

bool IsAttrPlaceholder(const AttrValue* value) {
  return value != nullptr && value->kind() == AttrValue::Kind::kPlaceholder;
}

// Adds a node whose shape rule cannot run, since `open` has no value yet.
absl::StatusOr<Node*> AddUnfinished(Graph& graph, NodeSpec spec,
                                    absl::Span<const int> groups,
                                    const std::string& open) {
  OpSignature known = spec.record->signature;
  std::erase_if(known.attrs, [&](const AttrSpec& attr) {
    return IsAttrPlaceholder(spec.attrs.Find(attr.name));
  });
  for (const auto* args : {&known.inputs, &known.outputs}) {
    for (const ArgSpec& arg : *args) {
      for (const auto& name :
           {arg.type_attr, arg.type_list_attr, arg.number_attr}) {
        if (!IsAttrPlaceholder(spec.attrs.Find(name))) continue;
        return InvalidArgument("attribute ", Quoted(name), " decides argument ",
                               Quoted(arg.name), ", so it needs a value");
      }
    }
  }
  DTypeList input_types;
  for (const Port& port : spec.inputs) input_types.push_back(port.info().dtype);
  UNIFIED_RETURN_IF_ERROR(
      CompleteAttrs(known, input_types, groups, spec.attrs));
  UNIFIED_ASSIGN_OR_RETURN(const DTypeList output_types,
                           ArgTypes(known.outputs, spec.attrs));

  NodeExtras extras{
      .opaque_op = known.name,
      .opaque_reason = InvalidArgument(
          "attribute ", Quoted(open),
          " is a placeholder, which only a function's call gives a value"),
      .device = spec.extras == nullptr ? "" : spec.extras->device};
  for (const ArgSpec& arg : known.outputs) {
    UNIFIED_ASSIGN_OR_RETURN(const int length, ArgLength(arg, spec.attrs));
    for (int i = 0; i < length; ++i) {
      extras.output_labels.push_back(Cat(arg.name, ":", i));
    }
  }
  spec.record = nullptr;
  spec.extras = std::make_shared<const NodeExtras>(std::move(extras));
  UNIFIED_ASSIGN_OR_RETURN(Node * node, graph.Add(std::move(spec)));
  for (const DType dtype : output_types) {
    node->mutable_outputs().push_back({.dtype = dtype});
  }
  return node;
}

// An op's references are its first arguments, or its only list.
absl::Status CheckReferences(const NodeSpec& spec) {
  const std::vector<ArgSpec>& args = spec.record->signature.inputs;
  for (size_t i = 0; !args.empty() && i < spec.inputs.size(); ++i) {
    const ArgSpec& arg = args[std::min(i, args.size() - 1)];
    if (!IsRefArg(arg)) break;
    const DType dtype = spec.inputs[i].info().dtype;
    if (IsRefDType(dtype) || dtype == DType::kInvalid) continue;
    return InvalidArgument("the input ", Quoted(arg.name), " of ",
                           spec.record->name(), " in node ", Quoted(spec.name),
                           " must be a reference to a variable, but is ",
                           dtype);
  }
  return absl::OkStatus();
}

void MergeVersions(const GraphVersions& source, GraphVersions& versions) {
  versions.producer = std::min(versions.producer, source.producer);
  versions.min_consumer = std::max(versions.min_consumer, source.min_consumer);
  absl::flat_hash_set<int32_t> known(versions.bad_consumers.begin(),
                                     versions.bad_consumers.end());
  for (const int32_t bad : source.bad_consumers) {
    if (known.insert(bad).second) versions.bad_consumers.push_back(bad);
  }
}

using GradientNames = decltype(GraphFile::gradients);

absl::Status MergeGradients(const GradientNames& source,
                            GradientNames& gradients) {
  if (source.empty()) return absl::OkStatus();
  std::map<std::string_view, std::optional<std::string>> gradient_of;
  for (const auto& [function, gradient] : source) gradient_of[function];
  for (const auto& [function, gradient] : gradients) {
    const auto found = gradient_of.find(function);
    if (found != gradient_of.end()) found->second = gradient;
  }
  for (const auto& [function, gradient] : source) {
    std::optional<std::string>& known = gradient_of[function];
    if (!known) {
      known = gradient;
      gradients.emplace_back(function, gradient);
    } else if (*known != gradient) {
      return InvalidArgument("function ", Quoted(function),
                             " has the gradient ", Quoted(*known),
                             ", so it cannot be given ", Quoted(gradient));
    }
  }
  return absl::OkStatus();
}

}  // namespace

absl::Span<const EditableGraph::Use> EditableGraph::uses(
    const Port& port) const {
  const auto found = uses_.find(port);
  if (found == uses_.end()) return {};
  return found->second;
}

void EditableGraph::IndexUsesFrom(int first_node) {
  for (int id = first_node; id < graph().size(); ++id) {
    Node* node = graph().node(id);
    for (int i = 0; const Port& input : node->inputs()) {
      uses_[input].push_back({node, i++});
    }
    RemoveRepeats(node->mutable_control_inputs());
    for (Node* control : node->control_inputs()) {
      uses_[{control, kControlIndex}].push_back({node, kControlIndex});
    }
  }
}

absl::StatusOr<Node*> EditableGraph::Add(NodeRequest request) {
  UNIFIED_RETURN_IF_ERROR(CheckNodeName(request.name));
  for (const Port& input : request.inputs) {
    UNIFIED_RETURN_IF_ERROR(CheckPort(input));
  }
  NodeSpec spec{.name = std::move(request.name),
                .record = OpRegistry::Global().Find(request.op),
                .inputs = std::move(request.inputs),
                .control_inputs = std::move(request.control_inputs),
                .attrs = std::move(request.attrs)};
  NodeExtras extras{.device = std::move(request.device)};
  if (spec.record == nullptr) {
    extras.callee = functions_.Find(request.op);
    if (!extras.callee) return OpRegistry::Global().UnknownOp(request.op);
    spec.record = extras.callee->call_record();
  }
  if (extras.callee || !extras.device.empty()) {
    spec.extras = std::make_shared<const NodeExtras>(std::move(extras));
  }

  UNIFIED_RETURN_IF_ERROR(CheckReferences(spec));

  std::string open;
  for (const auto& [name, value] : spec.attrs) {
    if (IsAttrPlaceholder(&value)) open = name;
  }
  UNIFIED_ASSIGN_OR_RETURN(
      Node * node,
      open.empty()
          ? file_.graph.Add(std::move(spec), request.groups)
          : AddUnfinished(file_.graph, std::move(spec), request.groups, open));
  IndexUsesFrom(node->id());
  return node;
}

absl::StatusOr<MergeResult> EditableGraph::Import(const GraphFile& source,
                                                  const MergeOptions& options) {
  const int first_node = graph().size();
  const FunctionLookup lookup = [&](std::string_view name) {
    return functions_.Find(name);
  };
  MergeResult result;
  UNIFIED_RETURN_IF_ERROR(
      ExtendLibrary(source.functions, source.gradients, [&]() -> absl::Status {
        UNIFIED_ASSIGN_OR_RETURN(
            result, MergeGraph(source.graph, options, lookup, file_.graph));
        return absl::OkStatus();
      }));
  IndexUsesFrom(first_node);
  for (int id = first_node; id < graph().size(); ++id) {
    TakeRecordedShapes(*graph().node(id));
  }
  MergeVersions(source.versions, file_.versions);
  return result;
}

absl::Status EditableGraph::Extend(
    absl::FunctionRef<absl::Status(Graph&)> extend) {
  const int first_node = graph().size();
  absl::Cleanup undo = [&] { file_.graph.Truncate(first_node); };
  UNIFIED_RETURN_IF_ERROR(extend(file_.graph));
  std::move(undo).Cancel();
  IndexUsesFrom(first_node);
  return absl::OkStatus();
}

void EditableGraph::Redirect(Node& node, Node& source) {
  for (int i = 0; const Port& input : node.inputs()) {
    std::erase(uses_[input], Use{&node, i++});
  }
  node.mutable_inputs().clear();
  for (int i = 0; i < source.num_outputs(); ++i) {
    node.mutable_inputs().push_back({&source, i});
    uses_[{&source, i}].push_back({&node, i});
  }
  node.mutable_attrs() = source.attrs();
  node.set_record(source.record());
  old_extras_.push_back(node.spec().extras);
  node.set_extras({.device = node.extras().device});
  ++revision_;
}

void EditableGraph::TakeRecordedShapes(Node& node) {
  const auto* shapes =
      node.attrs().FindAs<std::vector<Shape>>("_output_shapes");
  if (shapes == nullptr) return;
  TensorInfos& outputs = node.mutable_outputs();
  if (node.record() == nullptr && outputs.size() < shapes->size()) {
    outputs.resize(shapes->size());
  }
  for (size_t i = 0; i < std::min(outputs.size(), shapes->size()); ++i) {
    if (outputs[i].shape.Refines((*shapes)[i])) continue;
    // Tools that edit graphs leave stale notes behind; what is inferred wins.
    RefineShape({&node, static_cast<int>(i)}, (*shapes)[i]).IgnoreError();
  }
}

std::vector<Node*> EditableGraph::Dependents(Node* root) const {
  // Depth first; a node is met again, as `true`, when its readers are done.
  std::vector<std::pair<Node*, bool>> stack = {{root, false}};
  absl::flat_hash_set<Node*> seen;
  std::vector<Node*> order;
  while (!stack.empty()) {
    const auto [node, is_done] = stack.back();
    stack.pop_back();
    if (is_done) order.push_back(node);
    if (is_done || !seen.insert(node).second) continue;
    stack.emplace_back(node, true);
    for (int i = kControlIndex; i < node->num_outputs(); ++i) {
      for (const Use& use : uses({node, i})) {
        if (!IsBackEdge(*node, *use.node)) stack.emplace_back(use.node, false);
      }
    }
  }
  std::ranges::reverse(order);
  return order;
}

absl::Status EditableGraph::Reinfer(absl::Span<Node* const> nodes) {
  for (Node* node : nodes) {
    if (node->record() == nullptr) continue;
    UNIFIED_RETURN_IF_ERROR(Graph::Reinfer(*node));
    for (int i = 0; TensorInfo & output : node->mutable_outputs()) {
      const auto given = given_shapes_.find({node, i++});
      if (given == given_shapes_.end()) continue;
      UNIFIED_ASSIGN_OR_RETURN(output.shape,
                               MergeShapes(output.shape, given->second));
    }
  }
  return absl::OkStatus();
}

absl::Status EditableGraph::Rewire(const Use& use, const Port& source) {
  UNIFIED_RETURN_IF_ERROR(CheckPort(source));
  Ports& inputs = use.node->mutable_inputs();
  if (use.input < 0 || std::cmp_greater_equal(use.input, inputs.size())) {
    return absl::OutOfRangeError(Cat("node ", Quoted(use.node->name()), " has ",
                                     Count(inputs.size(), "input"),
                                     ", and none with the index ", use.input));
  }
  const Port old = inputs[use.input];
  if (!source.info().shape.IsCompatibleWith(old.info().shape)) {
    return InvalidArgument(Quoted(source.name()), " of shape ",
                           source.info().shape, " cannot replace ",
                           Quoted(old.name()), " of shape ", old.info().shape);
  }
  const std::vector<Node*> dependents = Dependents(use.node);
  if (!IsBackEdge(*source.node, *use.node) &&
      std::ranges::count(dependents, source.node) != 0) {
    return InvalidArgument("an edge from ", Quoted(source.name()), " to ",
                           Quoted(use.node->name()), " would close a cycle");
  }

  std::vector<TensorInfos> old_outputs;
  old_outputs.reserve(dependents.size());
  for (const Node* node : dependents) old_outputs.push_back(node->outputs());
  absl::Cleanup undo = [&] {
    inputs[use.input] = old;
    for (size_t i = 0; i < dependents.size(); ++i) {
      dependents[i]->mutable_outputs() = std::move(old_outputs[i]);
    }
  };
  inputs[use.input] = source;
  UNIFIED_RETURN_IF_ERROR(Reinfer(dependents));
  std::move(undo).Cancel();
  std::erase(uses_[old], use);
  uses_[source].push_back(use);
  ++revision_;
  return absl::OkStatus();
}

absl::Status EditableGraph::RefineShape(const Port& port, const Shape& shape) {
  UNIFIED_RETURN_IF_ERROR(CheckPort(port));
  Shape& known = port.node->mutable_outputs()[port.index].shape;
  UNIFIED_ASSIGN_OR_RETURN(Shape merged, MergeShapes(known, shape));
  UNIFIED_RETURN_IF_ERROR(CheckShape(merged));
  Shape& given = given_shapes_.try_emplace(port, shape).first->second;
  UNIFIED_ASSIGN_OR_RETURN(given, MergeShapes(given, shape));
  known = std::move(merged);
  return absl::OkStatus();
}

absl::Status EditableGraph::ExtendLibrary(
    absl::Span<const GraphFunctionPtr> functions, const Gradients& gradients,
    absl::FunctionRef<absl::Status()> then) {
  absl::Cleanup undo = [this, num_functions = file_.functions.size(),
                        num_gradients = file_.gradients.size()] {
    for (size_t i = num_functions; i < file_.functions.size(); ++i) {
      functions_.Remove(file_.functions[i]->name()).IgnoreError();
    }
    file_.functions.resize(num_functions);
    file_.gradients.resize(num_gradients);
  };
  // The registry would compare the callees anew for each of their callers.
  FunctionClasses classes;
  for (const GraphFunctionPtr& function : functions) {
    const GraphFunctionPtr known = functions_.Find(function->name());
    if (known != nullptr && classes.AreSame(*known, *function)) continue;
    UNIFIED_RETURN_IF_ERROR(functions_.Register(function));
    if (known == nullptr) file_.functions.push_back(function);
  }
  UNIFIED_RETURN_IF_ERROR(MergeGradients(gradients, file_.gradients));
  UNIFIED_RETURN_IF_ERROR(then());
  std::move(undo).Cancel();
  return absl::OkStatus();
}

absl::Status EditableGraph::AddFunction(const GraphFunctionPtr& function,
                                        const GraphFunctionPtr& gradient) {
  const auto nothing = [] { return absl::OkStatus(); };
  if (gradient == nullptr) return ExtendLibrary({function}, {}, nothing);
  return ExtendLibrary({function, gradient},
                       {{function->name(), gradient->name()}}, nothing);
}

absl::Status EditableGraph::RemoveFunction(std::string_view name) {
  UNIFIED_RETURN_IF_ERROR(functions_.Remove(name));
  std::erase_if(file_.gradients, [&](const auto& pair) {
    return pair.first == name || pair.second == name;
  });
  std::erase_if(file_.functions,
                [&](const auto& function) { return function->name() == name; });
  ++revision_;
  return absl::OkStatus();
}

}  // namespace unified
