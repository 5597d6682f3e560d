#include "formats/saved_model/resources.h"

#include <algorithm>
#include <memory>
#include <utility>
#include <vector>

#include "core/op_context.h"
#include "core/status.h"
#include "core/variable_state.h"
#include "graph/body_copier.h"
#include "graph/new_nodes.h"
#include "graph/proto/library_proto.h"
#include "unified_api/abstract_operation.h"

namespace unified {
namespace {

const std::string& SharedName(const Node& node) {
  const auto& name = OpContext(node.attrs()).attr<std::string>("shared_name");
  return name.empty() ? node.name() : name;
}

std::string KeyOf(std::string_view kind, const Node& node) {
  const auto& container =
      OpContext(node.attrs()).attr<std::string>("container");
  return Cat(kind, Quoted(container.empty() ? "localhost" : container),
             SharedName(node));
}

// The handle of TensorFlow 1.0's tables is their name, which only means
// something in one context. Each of their ops has a twin that takes a resource.
bool IsOldTable(const Node& node) {
  return node.op() == "HashTable" || node.op() == "MutableHashTable" ||
         node.op() == "MutableHashTableOfTensors";
}

bool FindsByName(const Node& node) {
  return node.record() != nullptr && node.num_outputs() == 1 &&
         (node.outputs()[0].dtype == kResource || IsOldTable(node)) &&
         node.record()->signature.FindAttr("shared_name") != nullptr &&
         SharedName(node) != kAnonymousName;
}

absl::Status CheckCalleesFindNothing(const Graph& graph) {
  FunctionClasses callees;
  UNIFIED_RETURN_IF_ERROR(callees.AddCalleesOf(graph));
  for (const GraphFunction* callee : callees.representatives()) {
    for (const auto& node : callee->graph().nodes()) {
      if (!FindsByName(*node)) continue;
      return Unimplemented("the branch or loop ", Quoted(callee->name()),
                           " finds ", Quoted(SharedName(*node)),
                           " by its name, which only a session supports");
    }
  }
  return absl::OkStatus();
}

// Copies a node that took the name of an old table, and now gets a resource.
absl::Status CopyAsTwin(const Node& node, NodeSpec spec, BodyCopier& copier,
                        Graph& graph) {
  const bool passes_on = node.op() == "Identity" || node.op() == "RefIdentity";
  if (passes_on) spec.attrs.Erase("T");
  const absl::StatusOr<Node*> twin =
      AddOp(graph, passes_on ? "Identity" : node.op() + "V2", std::move(spec));
  if (!twin.ok() || (*twin)->num_outputs() != node.num_outputs()) {
    return Unimplemented(node.Describe(), " takes the name of a table, which ",
                         "only a session supports");
  }
  copier.Replace(node, **twin);
  return absl::OkStatus();
}

bool TakesOldTable(const Node& node, const NodeSpec& mapped) {
  for (size_t i = 0; i < mapped.inputs.size(); ++i) {
    if (mapped.inputs[i].node != nullptr &&
        mapped.inputs[i].info().dtype == kResource &&
        node.inputs()[i].info().dtype != kResource) {
      return node.record() != nullptr;
    }
  }
  return false;
}

}  // namespace

std::string VariableKey(const Node& node) { return KeyOf("variable", node); }

const Handle& ModelResources::VariableOf(const Node& node,
                                         const Spec& declared) {
  Handle& handle = handles_[VariableKey(node)];
  if (!handle) {
    handle = MakeRef<EagerTensor>(MakeRef<VariableState>(declared)->AsArray());
  }
  return handle;
}

absl::StatusOr<Handle> ModelResources::RunHandleOp(std::string_view op,
                                                   const Node& node) {
  const auto operation = context_.CreateOperation();
  UNIFIED_RETURN_IF_ERROR(operation->Reset(op));
  for (const Port& input : node.inputs()) {
    if (input.info().value == nullptr) {
      return Unimplemented("the inputs of ", node.Describe(),
                           " must be constants");
    }
    UNIFIED_RETURN_IF_ERROR(
        operation->AddInput(MakeRef<EagerTensor>(*input.info().value)));
  }
  for (const auto& [name, value] : node.attrs()) {
    if (operation->record()->signature.FindAttr(name) == nullptr) continue;
    UNIFIED_RETURN_IF_ERROR(operation->SetAttr(name, value));
  }
  UNIFIED_RETURN_IF_ERROR(operation->SetAttr("shared_name", SharedName(node)));
  UNIFIED_ASSIGN_OR_RETURN(const HandleList outputs, operation->Execute());
  return outputs[0];
}

absl::StatusOr<Handle> ModelResources::Find(const Node& node) {
  if (!FindsByName(node)) return Handle();
  if (node.op() == "VarHandleOp") {
    const OpContext attrs(node.attrs());
    return VariableOf(node, {attrs.attr<DType>("dtype"),
                             attrs.attr<Shape>("shape"), SharedName(node)});
  }
  const std::string op = IsOldTable(node) ? node.op() + "V2" : node.op();
  Handle& handle = handles_[KeyOf(op, node)];
  if (!handle) {
    UNIFIED_ASSIGN_OR_RETURN(handle, RunHandleOp(op, node));
  }
  return handle;
}

absl::StatusOr<FunctionBody> ModelResources::Bind(const FunctionBody& body) {
  UNIFIED_RETURN_IF_ERROR(CheckCalleesFindNothing(body.graph));
  FunctionBody bound;
  BodyCopier copier(body.graph, bound.graph);
  absl::flat_hash_map<const AbstractTensorHandle*, Node*> parameter_of;
  std::vector<std::pair<Node*, Handle>> captures;
  for (const auto& node : body.graph.nodes()) {
    UNIFIED_ASSIGN_OR_RETURN(Handle handle, Find(*node));
    if (!handle) {
      NodeSpec spec = copier.MapSpec(*node);
      if (TakesOldTable(*node, spec)) {
        UNIFIED_RETURN_IF_ERROR(
            CopyAsTwin(*node, std::move(spec), copier, bound.graph));
      } else {
        copier.Copy(*node, std::move(spec));
      }
      continue;
    }
    Node*& parameter = parameter_of[handle.get()];
    if (parameter == nullptr) {
      parameter = AddParameter(bound.graph, {kResource, {}, node->name()});
      parameter->mutable_outputs()[0].contents = node->outputs()[0].contents;
      captures.emplace_back(parameter, std::move(handle));
    }
    copier.Replace(*node, *parameter);
    copier.ReplaceControl(*node, nullptr);
  }
  copier.FinishAs(body, bound);
  for (auto& [parameter, handle] : captures) {
    bound.parameters.push_back(parameter);
    bound.captures.push_back(std::move(handle));
  }
  return bound;
}

}  // namespace unified
