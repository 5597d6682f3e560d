// Implements Specialize of function_def.h.

#include <algorithm>
#include <memory>
#include <string>
#include <utility>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "core/calls.h"
#include "core/op_record.h"
#include "core/status.h"
#include "graph/function_def.h"
#include "graph/node_linker.h"
#include "graph/old/upgrade.h"

namespace unified {
namespace {

// Each level of calls takes a few stack frames.
constexpr size_t kMaxCallDepth = 128;

// The values of the function's own attributes, with the defaults filled in.
absl::StatusOr<AttrMap> OwnAttrs(const FunctionBody& function,
                                 const AttrMap& given) {
  AttrMap values;
  if (!function.declared_signature) return values;
  for (const AttrSpec& spec : function.declared_signature->attrs) {
    const AttrValue* value = given.Find(spec.name);
    if (value == nullptr && spec.default_value) value = &*spec.default_value;
    if (value == nullptr) {
      return InvalidArgument("the attribute ", Quoted(spec.name),
                             " must be set");
    }
    UNIFIED_RETURN_IF_ERROR(CheckAttr(spec, *value));
    values.Set(spec.name, *value);
  }
  return values;
}

OutputName NameOf(const Port& port) {
  const std::vector<std::string>& labels = port.node->extras().output_labels;
  if (port.index >= std::ssize(labels)) return {port.node->name(), port.index};
  return {port.node->name(), labels[port.index]};
}

// Copies one function, given its nodes with their attributes settled.
class BodyRebuilder {
 public:
  BodyRebuilder(const GraphFunction& source, const AttrMap& values)
      : source_(source.body()),
        has_own_attrs_(HasOwnAttrs(source)),
        values_(values),
        body_{.name = source_.name,
              .captures = source_.captures,
              .attrs = source_.attrs},
        linker_(body_.graph) {}

  absl::StatusOr<GraphFunctionPtr> Copy(std::vector<NodeDraft> drafts) && {
    for (size_t i = 0; i < source_.parameters.size(); ++i) {
      UNIFIED_RETURN_IF_ERROR(CopyParameter(i));
    }
    UNIFIED_RETURN_IF_ERROR(linker_.AddNodes(std::move(drafts)).status());
    for (size_t i = 0; i < source_.results.size(); ++i) {
      UNIFIED_RETURN_IF_ERROR(CopyResult(i));
    }
    for (const auto& [name, node] : source_.control_results) {
      // A list of parameters has no node of its name, and no effect.
      if (Node* copy = body_.graph.Find(node->name())) {
        body_.control_results.push_back({name, copy});
      }
    }
    linker_.Finish();
    if (!has_own_attrs_) {
      body_.declared_signature = source_.declared_signature;
      body_.other_fields = source_.other_fields;
    }
    UNIFIED_ASSIGN_OR_RETURN(FunctionBody upgraded,
                             UpgradeOldForms(std::move(body_)));
    return std::make_shared<const GraphFunction>(std::move(upgraded));
  }

 private:
  absl::Status AddParameter(const Node& like, DType dtype, std::string name) {
    UNIFIED_ASSIGN_OR_RETURN(
        body_.parameters.emplace_back(),
        linker_.AddParameter({dtype, like.outputs()[0].shape, std::move(name)},
                             like.attrs()));
    return absl::OkStatus();
  }

  absl::Status CopyParameter(size_t position) {
    const Node& node = *source_.parameters[position];
    if (!has_own_attrs_) {
      return AddParameter(node, node.outputs()[0].dtype, node.name());
    }
    const ArgSpec& arg = source_.declared_signature->inputs[position];
    UNIFIED_ASSIGN_OR_RETURN(const DTypeList dtypes,
                             ArgTypes({&arg, 1}, values_));
    if (!arg.is_list()) return AddParameter(node, dtypes[0], node.name());
    std::vector<Node*> items;
    for (const DType dtype : dtypes) {
      std::string name = Cat(node.name(), '_', items.size());
      while (source_.graph.Find(name) || body_.graph.Find(name)) name += '_';
      UNIFIED_RETURN_IF_ERROR(AddParameter(node, dtype, std::move(name)));
      items.push_back(body_.parameters.back());
    }
    linker_.NameList(node.name(), std::move(items));
    return absl::OkStatus();
  }

  absl::Status CopyResult(size_t position) {
    const auto& [name, port] = source_.results[position];
    DTypeList dtypes = {port.info().dtype};
    bool is_list = false;
    if (has_own_attrs_) {
      const ArgSpec& arg = source_.declared_signature->outputs[position];
      UNIFIED_ASSIGN_OR_RETURN(dtypes, ArgTypes({&arg, 1}, values_));
      is_list = arg.is_list();
    }
    Ports ports;
    UNIFIED_RETURN_IF_ERROR(linker_.Resolve(NameOf(port), ports));
    if (ports.size() != dtypes.size()) {
      return InvalidArgument("result ", Quoted(name), " is declared as ",
                             Count(dtypes.size(), "tensor"), ", but has ",
                             ports.size());
    }
    for (size_t i = 0; i < ports.size(); ++i) {
      UNIFIED_RETURN_IF_ERROR(DeclareResult(name, ports[i], dtypes[i]));
      body_.results.push_back({is_list ? Cat(name, '_', i) : name, ports[i]});
    }
    return absl::OkStatus();
  }

  const FunctionBody& source_;
  const bool has_own_attrs_;
  const AttrMap& values_;
  FunctionBody body_;
  NodeLinker linker_;
};

class Specializer {
 public:
  explicit Specializer(const FunctionLookup& lookup) : lookup_(lookup) {}

  absl::StatusOr<GraphFunctionPtr> Run(const GraphFunction& function,
                                       const AttrMap& attrs) {
    if (std::ranges::count(callers_, &function) > 0) {
      return InvalidArgument("function ", Quoted(function.name()),
                             " calls itself");
    }
    if (callers_.size() == kMaxCallDepth) {
      return InvalidArgument("calls of functions that are not yet bound are",
                             " nested more than ", kMaxCallDepth, " deep");
    }
    const absl::StatusOr<AttrMap> values = OwnAttrs(function.body(), attrs);
    if (!values.ok()) return InFunction(function, values.status());
    for (const auto& [known_values, copy] : copies_[&function]) {
      if (known_values == *values) return copy;
    }
    callers_.push_back(&function);
    UNIFIED_ASSIGN_OR_RETURN(std::vector<NodeDraft> drafts,
                             Drafts(function.body(), *values));
    callers_.pop_back();
    absl::StatusOr<GraphFunctionPtr> copy =
        BodyRebuilder(function, *values).Copy(std::move(drafts));
    if (!copy.ok()) return InFunction(function, copy.status());
    copies_[&function].emplace_back(*values, *copy);
    return copy;
  }

 private:
  static absl::Status InFunction(const GraphFunction& function,
                                 const absl::Status& status) {
    return Annotate(status, "function " + Quoted(function.name()));
  }

  absl::StatusOr<std::vector<NodeDraft>> Drafts(const FunctionBody& body,
                                                const AttrMap& values) {
    std::vector<bool> is_parameter(body.graph.size());
    for (const Node* node : body.parameters) is_parameter[node->id()] = true;
    std::vector<NodeDraft> drafts;
    for (const auto& node : body.graph.nodes()) {
      if (is_parameter[node->id()]) continue;
      UNIFIED_ASSIGN_OR_RETURN(drafts.emplace_back(), Draft(*node, values));
    }
    return drafts;
  }

  absl::StatusOr<NodeDraft> Draft(const Node& node, const AttrMap& values) {
    const NodeExtras& extras = node.extras();
    NodeDraft draft{.name = node.name(),
                    .op = node.op(),
                    .extras = {.callee = extras.callee,
                               .device = extras.device,
                               .needs_device = extras.needs_device,
                               .other_fields = extras.other_fields},
                    .location = node.spec().location};
    for (const Port& input : node.inputs()) {
      draft.inputs.push_back(NameOf(input));
    }
    for (const Node* input : node.control_inputs()) {
      draft.control_inputs.push_back(input->name());
    }
    UNIFIED_ASSIGN_OR_RETURN(draft.attrs, Settle(node.attrs(), values));
    if (extras.callee || OpRegistry::Global().Find(draft.op) == nullptr) {
      UNIFIED_RETURN_IF_ERROR(
          Close(draft.op, draft.attrs, draft.extras.callee));
    }
    return draft;
  }

  // `attrs` with `values` put in for placeholders, and with functions closed.
  absl::StatusOr<AttrMap> Settle(const AttrMap& attrs, const AttrMap& values) {
    AttrMap settled;
    for (auto [name, value] : attrs) {
      if (const auto* placeholder = value.get_if<AttrPlaceholder>()) {
        const AttrValue* actual = values.Find(placeholder->name);
        if (actual == nullptr) {
          return InvalidArgument("function ", Quoted(callers_.back()->name()),
                                 " uses the attribute ",
                                 Quoted(placeholder->name),
                                 ", which it does not declare");
        }
        value = *actual;
      }
      for (FunctionAttr& attr : value.mutable_functions()) {
        AttrMap inner;
        if (attr.attrs) {
          UNIFIED_ASSIGN_OR_RETURN(inner, Settle(*attr.attrs, values));
          attr.attrs = std::make_shared<AttrMap>(inner);
        }
        UNIFIED_RETURN_IF_ERROR(Close(attr.name, inner, attr.function));
      }
      settled.Set(name, std::move(value));
    }
    return settled;
  }

  // Binds `function` if it is null and can be found, and then specializes it.
  absl::Status Close(const std::string& name, const AttrMap& attrs,
                     FunctionPtr& function) {
    if (function == nullptr && lookup_) function = lookup_(name);
    const absl::StatusOr<GraphFunctionPtr> callee = AsGraphFunction(function);
    if (!callee.ok() || (*callee)->is_closed()) return absl::OkStatus();
    originals_.push_back(*callee);
    UNIFIED_ASSIGN_OR_RETURN(function, Run(**callee, attrs));
    return absl::OkStatus();
  }

  const FunctionLookup& lookup_;
  std::vector<const GraphFunction*> callers_;
  absl::flat_hash_map<const GraphFunction*,
                      std::vector<std::pair<AttrMap, GraphFunctionPtr>>>
      copies_;
  // Keeps the keys of `copies_` alive.
  std::vector<GraphFunctionPtr> originals_;
};

}  // namespace

absl::StatusOr<GraphFunctionPtr> Specialize(const GraphFunction& function,
                                            const AttrMap& attrs,
                                            const FunctionLookup& lookup) {
  return Specializer(lookup).Run(function, attrs);
}

}  // namespace unified
