#include "graph/to_function.h"

#include <string>
#include <utility>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "absl/container/flat_hash_set.h"
#include "core/dtypes.h"
#include "core/status.h"
#include "graph/argument_names.h"
#include "graph/extract.h"
#include "graph/node_copier.h"

namespace unified {
namespace {

// Arguments and nodes share their names, as they do in TensorFlow's functions.
class Names {
 public:
  bool Claim(const std::string& name) { return next_.emplace(name, 0).second; }

  // `name`, or the first free one of `name`_0, `name`_1, ...
  std::string Unique(const std::string& name) {
    std::string unique = name;
    while (!Claim(unique)) unique = name + "_" + std::to_string(next_[name]++);
    return unique;
  }

 private:
  absl::flat_hash_map<std::string, int> next_;
};

absl::Status CheckArgument(const Port& port) {
  UNIFIED_RETURN_IF_ERROR(CheckPort(port));
  const DType dtype = port.info().dtype;
  if (dtype != DType::kInvalid && !IsRefDType(dtype)) return absl::OkStatus();
  return InvalidArgument(
      Quoted(port.name()), " cannot be an argument: it is ",
      IsRefDType(dtype) ? "a reference" : "of unknown dtype");
}

class Selector {
 public:
  Selector(const Graph& graph, const Selection& selection)
      : graph_(graph),
        selection_(selection),
        body_{.name = selection.name, .results = selection.results},
        copier_(body_.graph) {}

  absl::StatusOr<FunctionBody> Run() && {
    if (body_.name.empty()) return InvalidArgument("a function needs a name");
    UNIFIED_RETURN_IF_ERROR(NameResults());
    UNIFIED_ASSIGN_OR_RETURN(const std::vector<Node*> nodes, SelectedNodes());
    selected_.insert(nodes.begin(), nodes.end());
    UNIFIED_RETURN_IF_ERROR(AddParameters());
    UNIFIED_RETURN_IF_ERROR(CopyNodes(nodes));
    for (auto& [name, port] : body_.results) {
      UNIFIED_ASSIGN_OR_RETURN(port, copier_.Translate(port));
    }
    UNIFIED_RETURN_IF_ERROR(AddControlResults());
    UNIFIED_RETURN_IF_ERROR(DeclareAttrs());
    return std::move(body_);
  }

 private:
  absl::Status NameResults() {
    for (auto& [name, port] : body_.results) {
      UNIFIED_RETURN_IF_ERROR(CheckArgument(port));
      if (name.empty()) {
        name = names_.Unique(LegalArgumentName(port.node->name()));
      } else if (!names_.Claim(name)) {
        return InvalidArgument("two outputs are named ", Quoted(name));
      }
    }
    return absl::OkStatus();
  }

  absl::Status AddParameters() {
    absl::flat_hash_set<Port> seen;
    for (const Port& input : selection_.inputs) {
      UNIFIED_RETURN_IF_ERROR(CheckArgument(input));
      if (!seen.insert(input).second) {
        return InvalidArgument(Quoted(input.name()), " is an input twice");
      }
      UNIFIED_ASSIGN_OR_RETURN(
          Node * parameter,
          body_.graph.AddPlaceholder(
              names_.Unique(LegalArgumentName(input.node->name())),
              input.info().dtype, Shape::Unknown()));
      body_.parameters.push_back(parameter);
      copier_.Replace(input, {parameter, 0});
      // Outside the body, a node is waited for through what it gives.
      if (!selected_.contains(input.node)) {
        copier_.Replace({input.node, kControlIndex},
                        {parameter, kControlIndex});
      }
    }
    return absl::OkStatus();
  }

  absl::StatusOr<std::vector<Node*>> SelectedNodes() const {
    if (selection_.body) return *selection_.body;
    absl::flat_hash_set<Node*> skipped;
    for (const Port& input : selection_.inputs) {
      skipped.insert(input.node);
      if (input.node->num_outputs() <= 1) continue;
      return InvalidArgument(
          "node ", Quoted(input.node->name()), " gives an input and has ",
          Count(input.node->num_outputs(), "output"),
          "; that is only allowed if the nodes of the body are listed");
    }
    std::vector<Node*> nodes;
    for (const auto& node : graph_.nodes()) {
      if (!skipped.contains(node.get())) nodes.push_back(node.get());
    }
    return nodes;
  }

  absl::Status CopyNodes(absl::Span<Node* const> nodes) {
    UNIFIED_ASSIGN_OR_RETURN(
        const std::vector<Node*> sorted,
        SortedDependencies(graph_, nodes, selection_.inputs));
    for (Node* node : sorted) {
      if (!selected_.contains(node)) continue;
      NodeSpec spec = node->spec();
      spec.name = names_.Unique(spec.name);
      UNIFIED_RETURN_IF_ERROR(copier_.Copy(*node, std::move(spec)).status());
    }
    return copier_.CloseLoops();
  }

  absl::Status AddControlResults() {
    Names control_names;
    for (const auto& [given_name, node] : selection_.control_results) {
      const std::string& name = given_name.empty() ? node->name() : given_name;
      if (!control_names.Claim(name)) {
        return InvalidArgument("two control outputs are named ", Quoted(name));
      }
      Node* copy = copier_.CopyOf(node);
      if (copy == nullptr) {
        return InvalidArgument("the control output ", Quoted(node->name()),
                               " is not in the body");
      }
      body_.control_results.push_back({name, copy});
    }
    return absl::OkStatus();
  }

  // Gives the function an attribute for each placeholder among those of `node`.
  static absl::Status DeclareAttrsOf(const Node& node, OpSignature& signature) {
    for (const auto& [name, value] : node.attrs()) {
      const auto* placeholder = value.get_if<AttrPlaceholder>();
      if (placeholder == nullptr) continue;
      const OpRecord* op = OpRegistry::Global().Find(node.op());
      const AttrSpec* spec = op ? op->signature.FindAttr(name) : nullptr;
      if (spec == nullptr) {
        return InvalidArgument("node ", Quoted(node.name()),
                               " has a placeholder for ", Quoted(name),
                               ", which is no attribute of a known op");
      }
      const AttrSpec* declared = signature.FindAttr(placeholder->name);
      if (declared == nullptr) {
        signature.attrs.push_back({placeholder->name, spec->kind});
      } else if (declared->kind != spec->kind) {
        return InvalidArgument("placeholder ", Quoted(placeholder->name),
                               " is used as ", AttrKindName(declared->kind),
                               " and as ", AttrKindName(spec->kind));
      }
      signature.is_stateful |= op->signature.is_stateful;
    }
    return absl::OkStatus();
  }

  absl::Status DeclareAttrs() {
    OpSignature signature{.name = body_.name};
    for (const auto& node : body_.graph.nodes()) {
      UNIFIED_RETURN_IF_ERROR(DeclareAttrsOf(*node, signature));
      signature.is_stateful |= node->is_stateful();
    }
    if (signature.attrs.empty()) return absl::OkStatus();
    for (const Node* parameter : body_.parameters) {
      signature.inputs.push_back(
          {parameter->name(), parameter->outputs()[0].dtype});
    }
    for (const auto& [name, port] : body_.results) {
      signature.outputs.push_back({name, port.info().dtype});
    }
    body_.declared_signature = std::move(signature);
    return absl::OkStatus();
  }

  const Graph& graph_;
  const Selection& selection_;
  FunctionBody body_;
  NodeCopier copier_;
  Names names_;
  absl::flat_hash_set<Node*> selected_;
};

}  // namespace

absl::StatusOr<FunctionBody> SelectFunction(const Graph& graph,
                                            const Selection& selection) {
  return Selector(graph, selection).Run();
}

}  // namespace unified
