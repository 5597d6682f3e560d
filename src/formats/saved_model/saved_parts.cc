#include "formats/saved_model/saved_parts.h"

#include <algorithm>
#include <map>
#include <memory>
#include <optional>
#include <utility>

#include "absl/container/flat_hash_map.h"
#include "absl/container/flat_hash_set.h"
#include "absl/strings/ascii.h"
#include "core/op_context.h"
#include "core/shapes.h"
#include "core/status.h"
#include "core/variable_state.h"
#include "expr/signature_extras.h"
#include "formats/distinct_names.h"
#include "formats/saved_model/python_form.h"
#include "formats/saved_model/rewriting.h"
#include "formats/saved_model/table_nodes.h"
#include "graph/argument_names.h"
#include "graph/body_copier.h"
#include "graph/identities.h"
#include "graph/new_nodes.h"
#include "graph/passes.h"
#include "unified_api/casting.h"
#include "unified_api/custom_device.h"

namespace unified {
namespace {

// TensorFlow's Python strips the start and the number from such a name.
std::string FunctionName(std::string_view label, size_t number) {
  return Cat("__inference_", LegalArgumentName(label), '_', number);
}

// The keyword that Python makes of an input's name. It passes the inputs in the
// order of those.
std::string PythonKeyword(std::string name) {
  std::ranges::replace_if(
      name, [](char c) { return !absl::ascii_isalnum(c); }, '_');
  return !name.empty() && absl::ascii_isalpha(name[0]) ? name : "arg_" + name;
}

// The positions of `specs` in the order of what `key` makes of their names.
absl::StatusOr<std::vector<size_t>> InOrder(std::string_view role,
                                            absl::Span<const Spec> specs,
                                            std::string (*key)(std::string)) {
  std::map<std::string, size_t> positions;
  for (size_t i = 0; i < specs.size(); ++i) {
    if (IsObjectType(specs[i].dtype) || specs[i].dtype == DType::kInvalid) {
      return InvalidArgument("the ", role, ' ', specs[i],
                             " is not a plain tensor");
    }
    const auto [other, is_new] = positions.emplace(key(specs[i].name), i);
    if (!is_new) {
      return InvalidArgument("the ", role, "s ",
                             Quoted(specs[other->second].name), " and ",
                             Quoted(specs[i].name), " need different names");
    }
  }
  std::vector<size_t> order;
  order.reserve(specs.size());
  for (const auto& [name, position] : positions) order.push_back(position);
  return order;
}

// The states of all signatures, each once.
class StateList {
 public:
  explicit StateList(const SaveOptions& options) {
    if (!options.trainable) return;
    trainable_.emplace();
    for (const Variable& variable : *options.trainable) {
      trainable_->insert(Object::In(variable.handle().array()));
    }
  }

  const SavedState& operator[](int position) const { return states_[position]; }
  std::vector<SavedState> Take() && { return std::move(states_); }

  int AddAsset(Asset asset) {
    const auto [entry, is_new] = by_path_.emplace(asset.path, size());
    if (is_new) {
      asset.filename = filenames_.Take(asset.filename);
      states_.emplace_back(std::move(asset));
    }
    return entry->second;
  }

  absl::StatusOr<int> AddObject(const Array& handle) {
    Object* object = Object::In(handle);
    if (const auto found = by_object_.find(object); found != by_object_.end()) {
      return found->second;
    }
    if (const auto* variable = Object::In<VariableState>(handle)) {
      UNIFIED_ASSIGN_OR_RETURN(Array value, variable->Read());
      if (auto asset = AssetNamedBy(value)) return AddAsset(*std::move(asset));
      UNIFIED_RETURN_IF_ERROR(AddVariable(*variable, std::move(value)));
    } else if (auto* table = Object::In<Table>(handle)) {
      UNIFIED_RETURN_IF_ERROR(AddTable(*table));
    } else {
      return FailedPrecondition("it captures the ", object->Describe(),
                                "; make that inside the function");
    }
    return by_object_[object] = size() - 1;
  }

 private:
  int size() const { return static_cast<int>(states_.size()); }

  absl::Status AddVariable(const VariableState& variable, Array value) {
    if (IsObjectType(value.dtype())) {
      return Unimplemented("the ", variable.Describe(), " cannot be saved");
    }
    const Spec& declared = variable.declared();
    Spec spec{value.dtype(), WidenShapes(declared.shape, value.shape()),
              names_.Take(AsNodeName(declared.name))};
    const bool trainable = trainable_ ? trainable_->contains(&variable)
                                      : IsFloating(value.dtype());
    states_.emplace_back(SavedVariable{
        std::move(spec), std::move(value), trainable,
        Cat("variables/", num_variables_++, "/.ATTRIBUTES/VARIABLE_VALUE")});
    return absl::OkStatus();
  }

  absl::Status AddTable(Table& table) {
    const std::string shared_name = Cat("table_", size());
    FunctionBody creator{.name = FunctionName("create_table", size())};
    UNIFIED_ASSIGN_OR_RETURN(Node* const handle,
                             AddTableHandle(creator.graph, table, shared_name));
    creator.results = {{"handle", {handle}}};
    UNIFIED_ASSIGN_OR_RETURN(
        auto filler, TableFiller(table, FunctionName("fill_table", size())));
    states_.emplace_back(
        SavedTable{Ref<Table>::Share(&table), shared_name,
                   std::make_shared<const GraphFunction>(std::move(creator)),
                   std::move(filler)});
    return absl::OkStatus();
  }

  std::optional<absl::flat_hash_set<const Object*>> trainable_;
  std::vector<SavedState> states_;
  absl::flat_hash_map<const Object*, int> by_object_;
  absl::flat_hash_map<std::string, int> by_path_;
  DistinctNames names_;
  DistinctNames filenames_;
  int num_variables_ = 0;
};

// Turns a function into one that takes its states as parameters, with the
// arguments and results in the order that TensorFlow's Python expects.
class SignatureWrapper {
 public:
  SignatureWrapper(const FunctionBody& source, StateList& states,
                   SavedSignature& signature)
      : source_(source),
        states_(states),
        signature_(signature),
        copier_(source.graph, body_.graph) {}

  absl::Status Wrap(const Function& function, std::string name) && {
    body_.name = std::move(name);
    UNIFIED_RETURN_IF_ERROR(CopyInputs(function.inputs()));
    for (size_t i = 0; i < source_.captures.size(); ++i) {
      UNIFIED_RETURN_IF_ERROR(
          CopyCapture(*source_.parameters[function.inputs().size() + i],
                      source_.captures[i]));
    }
    for (const auto& node : source_.graph.nodes()) {
      if (copier_.Map(*node) != nullptr) continue;
      UNIFIED_RETURN_IF_ERROR(CopyNode(*node));
    }
    copier_.Finish();
    UNIFIED_RETURN_IF_ERROR(CopyOutputs(function.outputs()));
    UNIFIED_ASSIGN_OR_RETURN(body_, InPythonsForm(Prune(body_)));
    signature_.function =
        std::make_shared<const GraphFunction>(std::move(body_));
    return absl::OkStatus();
  }

 private:
  absl::Status CopyInputs(absl::Span<const Spec> inputs) {
    UNIFIED_ASSIGN_OR_RETURN(const auto order,
                             InOrder("input", inputs, PythonKeyword));
    for (const size_t i : order) {
      const Spec& spec = signature_.inputs.emplace_back(inputs[i]);
      body_.parameters.push_back(AddParameter(
          body_.graph, {spec.dtype, spec.shape, AsNodeName(spec.name)}));
      copier_.Replace(*source_.parameters[i], *body_.parameters.back());
    }
    return absl::OkStatus();
  }

  Node& ParameterFor(int state) {
    Node*& parameter = parameter_of_[state];
    if (parameter == nullptr) {
      const auto* variable = std::get_if<SavedVariable>(&states_[state]);
      const bool is_asset = std::holds_alternative<Asset>(states_[state]);
      parameter = AddParameter(
          body_.graph,
          is_asset
              ? Spec{kString, {}, "asset"}
              : Spec{kResource, {}, variable ? variable->spec.name : "table"});
      if (variable != nullptr) {
        parameter->mutable_outputs()[0].contents =
            std::make_shared<const Spec>(variable->spec);
      }
      body_.parameters.push_back(parameter);
      signature_.states.push_back(state);
    }
    return *parameter;
  }

  absl::Status CopyCapture(const Node& parameter, const Handle& capture) {
    if (isa<CustomDeviceTensor>(*capture)) {
      return FailedPrecondition("it captures a tensor of the custom device ",
                                capture->device_name(),
                                "; pass it as a parameter");
    }
    const auto* eager = dyn_cast<EagerTensor>(capture.get());
    if (eager == nullptr) {
      return FailedPrecondition("it captures a tensor of an enclosing trace; ",
                                "save that trace, or pass it as a parameter");
    }
    if (IsObjectType(eager->dtype())) {
      UNIFIED_ASSIGN_OR_RETURN(const int state,
                               states_.AddObject(eager->array()));
      copier_.Replace(parameter, ParameterFor(state));
      return absl::OkStatus();
    }
    // A tape followed it while the function was traced.
    UNIFIED_ASSIGN_OR_RETURN(Array value, eager->array().Snapshot());
    copier_.Replace(parameter,
                    *body_.graph.AddConst(body_.graph.UniqueName("captured"),
                                          std::move(value)));
    return absl::OkStatus();
  }

  absl::Status CopyNode(const Node& node) {
    if (node.op() == "Const" && node.record() != nullptr) {
      if (auto asset = AssetNamedBy(*node.attrs().FindAs<Array>("value"))) {
        copier_.Replace(node,
                        ParameterFor(states_.AddAsset(*std::move(asset))));
        return absl::OkStatus();
      }
    }
    NodeSpec spec = copier_.MapSpec(node);
    spec.name = AsNodeName(spec.name);
    // The devices of the machine that a loaded model came from.
    spec.attrs.Erase("_class");
    if (!node.extras().device.empty() && !node.extras().needs_device) {
      auto extras = std::make_shared<NodeExtras>(node.extras());
      extras->device.clear();
      spec.extras = std::move(extras);
    }
    for (size_t i = 0; i < spec.inputs.size(); ++i) {
      if (node.inputs()[i].info().dtype == kResource &&
          spec.inputs[i].node != nullptr &&
          spec.inputs[i].info().dtype == kString) {
        return CopyAssetReader(node, std::move(spec));
      }
    }
    // Python's loader gives all unnamed variables one name.
    if (node.op() == "VarHandleOp" &&
        OpContext(spec.attrs).attr<std::string>("shared_name") ==
            kAnonymousName) {
      spec.attrs.Set("container", Cat(body_.name.substr(2), '.', node.id()));
    }
    copier_.Copy(node, std::move(spec));
    return absl::OkStatus();
  }

  // The node took a variable that holds an asset's path, and now gets the path.
  absl::Status CopyAssetReader(const Node& node, NodeSpec spec) {
    UNIFIED_RETURN_IF_ERROR(node.extras().opaque_reason);
    if (node.op() != "ReadVariableOp" && node.op() != "Identity") {
      return Unimplemented(node.Describe(), " takes the variable that holds ",
                           "the path of an asset, which may only be read ",
                           "outside branches and loops");
    }
    spec.attrs.Clear();
    UNIFIED_ASSIGN_OR_RETURN(Node* const copy,
                             AddOp(body_.graph, "Identity", std::move(spec)));
    copier_.Replace(node, *copy);
    return absl::OkStatus();
  }

  absl::Status CopyOutputs(absl::Span<const Spec> outputs) {
    if (outputs.empty()) {
      return InvalidArgument("it needs an output, as a session runs only what ",
                             "is fetched");
    }
    UNIFIED_ASSIGN_OR_RETURN(
        const auto order,
        InOrder("output", outputs, [](std::string name) { return name; }));
    const IdentitySources sources(body_.graph);
    for (const size_t i : order) {
      signature_.outputs.push_back(outputs[i]);
      // What inlining puts after a call would pile up with each load and save.
      // The effects that it waits for become control results in any case.
      const Port value = sources.Of(copier_.Map(source_.results[i].port));
      UNIFIED_ASSIGN_OR_RETURN(Node* const identity,
                               AddOp(body_.graph, "Identity",
                                     {.name = "Identity", .inputs = {value}}));
      body_.results.push_back({outputs[i].name, {identity}});
    }
    return absl::OkStatus();
  }

  const FunctionBody& source_;
  StateList& states_;
  SavedSignature& signature_;
  FunctionBody body_;
  BodyCopier copier_;
  absl::flat_hash_map<int, Node*> parameter_of_;
};

absl::Status AddSignature(const std::string& name, const Function& function,
                          StateList& states,
                          std::vector<SavedSignature>& signatures) {
  if (name.empty() || name.starts_with("__saved_model_")) {
    return InvalidArgument("a signature may not have this name");
  }
  if (std::ranges::count(signatures, name, &SavedSignature::name) > 0) {
    return InvalidArgument("the name is given twice");
  }
  UNIFIED_ASSIGN_OR_RETURN(auto graph, AsGraphFunction(function.get()));
  UNIFIED_ASSIGN_OR_RETURN(const FunctionBody source, FlatBody(graph));
  const std::string function_name =
      FunctionName("signature_wrapper_" + name, signatures.size());
  signatures.push_back(
      {.name = name, .defaults = internal::ExtrasOf(function).defaults});
  return SignatureWrapper(source, states, signatures.back())
      .Wrap(function, function_name);
}

}  // namespace

absl::StatusOr<SavedParts> CollectParts(const NamedFunctions& signatures,
                                        const SaveOptions& options) {
  if (signatures.empty()) {
    return InvalidArgument("a SavedModel needs at least one signature");
  }
  SavedParts parts;
  StateList states(options);
  for (const auto& [name, function] : signatures) {
    UNIFIED_RETURN_IF_ERROR(
        Annotate(AddSignature(name, function, states, parts.signatures),
                 "signature " + Quoted(name)));
  }
  parts.states = std::move(states).Take();
  return parts;
}

}  // namespace unified
