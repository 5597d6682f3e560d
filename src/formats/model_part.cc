#include "formats/model_part.h"

#include <algorithm>
#include <map>
#include <memory>
#include <set>
#include <string_view>
#include <utility>

#include "core/dtypes.h"
#include "core/status.h"
#include "core/suggest.h"
#include "graph/body_copier.h"
#include "graph/graph_export.h"
#include "graph/loose_ends.h"
#include "graph/new_nodes.h"

namespace unified {
namespace {

std::string_view WithoutIndex0(std::string_view name) {
  return name.ends_with(":0") ? name.substr(0, name.size() - 2) : name;
}

bool SameTensor(std::string_view a, std::string_view b) {
  return WithoutIndex0(a) == WithoutIndex0(b);
}

// Finds tensors by their own names, or else by those in the graph. They must
// stay where they are.
class TensorIndex {
 public:
  explicit TensorIndex(const ModelTensors& tensors) : tensors_(tensors) {
    for (const ModelTensor& tensor : tensors) {
      by_name_.emplace(WithoutIndex0(tensor.spec.name), &tensor);
      by_tensor_.emplace(WithoutIndex0(tensor.tensor), &tensor);
    }
  }

  const ModelTensors& tensors() const { return tensors_; }

  const ModelTensor* Find(std::string_view name) const {
    const auto found = by_name_.find(WithoutIndex0(name));
    return found == by_name_.end() ? FindByTensor(name) : found->second;
  }

  const ModelTensor* FindByTensor(std::string_view tensor) const {
    const auto found = by_tensor_.find(WithoutIndex0(tensor));
    return found == by_tensor_.end() ? nullptr : found->second;
  }

 private:
  const ModelTensors& tensors_;
  std::map<std::string_view, const ModelTensor*> by_name_;
  std::map<std::string_view, const ModelTensor*> by_tensor_;
};

std::string List(std::string_view role, const ModelTensors& tensors) {
  if (tensors.empty()) return Cat("the model has no ", role, "s");
  std::vector<std::string> items;
  for (const ModelTensor& tensor : tensors) {
    items.push_back(Cat(Quoted(tensor.spec.name), " (", tensor.spec.dtype,
                        tensor.spec.shape,
                        tensor.is_optional ? ", optional)" : ")"));
  }
  return Cat("the model's ", role, "s are ", Join(items));
}

ModelTensors TensorsOf(const std::vector<SignatureTensor>& tensors) {
  ModelTensors result;
  for (const SignatureTensor& tensor : tensors) {
    result.push_back({tensor.spec, tensor.tensor,
                      tensor.default_value.has_value(), tensor.default_value});
  }
  return result;
}

// The signature that gives the names, or null if there is none or none is
// needed.
const SignatureInfo* SignatureOf(const Model& model,
                                 const ImportOptions& names) {
  if (model.meta() == nullptr || model.meta()->signatures.empty())
    return nullptr;
  const auto found = model.meta()->FindSignature(model.signature());
  return found.ok() || names.outputs.empty() ? OrThrow(found) : nullptr;
}

ModelTensors DeclaredInputs(const Model& model,
                            const SignatureInfo* signature) {
  if (signature != nullptr) return InputsOf(*signature);
  if (model.meta() != nullptr) return InputsOf(*model.meta());
  if (model.graph() != nullptr) return InputsOf(*model.graph());
  ModelTensors inputs;
  for (const Spec& spec : model.function()->inputs())
    inputs.push_back({spec, spec.name});
  return inputs;
}

// One of `declared`, or else a tensor of the graph. The importer of a GraphDef
// checks those itself.
ModelTensor Resolve(const Model& model, std::string_view role,
                    const TensorIndex& declared, const std::string& name) {
  if (const ModelTensor* found = declared.Find(name)) return *found;
  if (model.meta() == nullptr || model.meta()->FindNode(name).ok()) {
    return {{.name = name}, name};
  }
  std::vector<std::string_view> names;
  for (const ModelTensor& tensor : declared.tensors())
    names.emplace_back(tensor.spec.name);
  throw Error(NotFound("there is no ", role, " ", Quoted(name), "; ",
                       List(role, declared.tensors()),
                       DidYouMean(name, names)));
}

ModelTensor OnlyInput(const ModelTensors& declared) {
  if (std::ranges::count(declared, false, &ModelTensor::is_optional) == 1) {
    return *std::ranges::find(declared, false, &ModelTensor::is_optional);
  }
  throw Error(InvalidArgument("an input needs a name, as in NAME=FILE.npy; ",
                              ListInputs(declared)));
}

ModelTensors ResolveInputs(const Model& model, const TensorIndex& declared,
                           const std::vector<std::string>& names) {
  ModelTensors inputs;
  std::set<std::string> seen;
  for (const std::string& name : names) {
    inputs.push_back(name.empty() ? OnlyInput(declared.tensors())
                                  : Resolve(model, "input", declared, name));
    const std::string& known = inputs.back().spec.name;
    if (!seen.emplace(WithoutIndex0(known)).second) {
      throw Error(InvalidArgument("the input ", Quoted(known),
                                  " is given more than once"));
    }
  }
  return inputs;
}

// Under the names that were asked for, each once.
ModelTensors ResolveOutputs(const Model& model, const SignatureInfo* signature,
                            const std::vector<std::string>& names) {
  if (model.meta() == nullptr && names.empty()) return {};
  ModelTensors declared;
  if (model.meta() != nullptr) {
    declared =
        signature != nullptr ? OutputsOf(*signature) : OutputsOf(*model.meta());
  }
  if (names.empty() && declared.empty()) {
    throw Error(InvalidArgument(
        Quoted(model.path()), " declares no outputs; name some with --output"));
  }
  if (names.empty()) return declared;
  ModelTensors outputs;
  std::set<std::string_view> seen;
  const TensorIndex index(declared);
  for (const std::string& name : names) {
    if (!seen.insert(name).second) continue;
    outputs.push_back(Resolve(model, "output", index, name));
    outputs.back().spec.name = name;
  }
  return outputs;
}

std::vector<std::string> TensorNames(const ModelTensors& tensors) {
  std::vector<std::string> names;
  for (const ModelTensor& tensor : tensors) names.push_back(tensor.tensor);
  return names;
}

// A Placeholder, or the node of a signature's input that has a default. That
// default counts, and not the node's own.
bool WantsValue(const Node& node, const TensorIndex& declared) {
  if (node.record() == nullptr) return false;
  if (node.op() != "PlaceholderWithDefault") return node.op() == "Placeholder";
  const ModelTensor* input = declared.FindByTensor(node.name());
  return input != nullptr && input->default_value.has_value();
}

// The first parameters of `part.function` are the `part.inputs`. Adds its other
// parameters to them, and the Placeholders that nothing feeds to both, and
// gives parameters and results the names that users know.
void Complete(ModelPart& part) {
  const GraphFunctionPtr function =
      OrThrow(AsGraphFunction(part.function.get()));
  const FunctionBody& body = function->body();
  std::vector<Node*> parameters(
      body.parameters.begin(),
      body.parameters.end() - std::ssize(body.captures));
  const std::set<const Node*> is_fed(body.parameters.begin(),
                                     body.parameters.end());
  const TensorIndex declared(part.declared);
  for (const auto& node : body.graph.nodes()) {
    if (WantsValue(*node, declared) && !is_fed.contains(node.get())) {
      parameters.push_back(node.get());
    }
  }

  FunctionBody result;
  BodyCopier copier(body.graph, result.graph);
  std::vector<Node*> copies;
  for (const Node* node : parameters) {
    if (copies.size() == part.inputs.size()) {
      const ModelTensor* known = declared.FindByTensor(node->name());
      if (known == nullptr) known = declared.Find(node->name());
      part.inputs.push_back(
          known != nullptr ? *known
                           : ModelTensor{{.name = node->name()}, node->name()});
    }
    Spec& spec = part.inputs[copies.size()].spec;
    spec.dtype = node->outputs()[0].dtype;
    if (!spec.shape.has_rank()) spec.shape = node->outputs()[0].shape;
    const std::string& name =
        CheckNodeName(spec.name).ok() ? spec.name : node->name();
    if (node->op() == "PlaceholderWithDefault") {
      copies.push_back(
          AddParameter(result.graph, {spec.dtype, spec.shape, name}));
      copier.Replace(*node, *copies.back());
      continue;
    }
    NodeSpec copy = node->spec();
    copy.name = name;
    copy.control_inputs.clear();
    copies.push_back(copier.Copy(*node, std::move(copy)));
  }
  for (const auto& node : body.graph.nodes()) {
    if (copier.Map(*node) == nullptr) copier.Copy(*node);
  }
  copier.FinishAs(body, result);
  result.parameters.erase(result.parameters.begin(),
                          result.parameters.end() - std::ssize(body.captures));
  result.parameters.insert(result.parameters.begin(), copies.begin(),
                           copies.end());
  for (size_t i = 0; i < part.output_names.size(); ++i) {
    if (CheckNodeName(part.output_names[i]).ok())
      result.results[i].name = part.output_names[i];
  }
  part.function =
      Function(std::make_shared<const GraphFunction>(std::move(result)));
}

std::vector<std::string> OutputNames(const Function& function) {
  std::vector<std::string> names;
  for (const Spec& spec : function.outputs()) names.push_back(spec.name);
  return names;
}

// A function or a signature as it is. `named` are among the `declared`.
ModelPart Whole(Model model, ModelTensors declared, const ModelTensors& named) {
  const std::string signature = model.signature();
  const Function function =
      model.function() != nullptr
          ? *model.function()
          : Function(std::move(model).Start().signature(signature).get());
  ModelPart part = {
      function, declared, {}, OutputNames(function), std::move(declared)};
  const TensorIndex index(part.inputs);
  for (const ModelTensor& input : named) {
    part.named.push_back(index.Find(input.spec.name) - part.inputs.data());
  }
  return part;
}

}  // namespace

ModelTensors InputsOf(const GraphFile& file) {
  ModelTensors inputs;
  for (const Node* node : file.file_order) {
    const bool has_default = node->op() == "PlaceholderWithDefault";
    if (!node->op().starts_with("Placeholder")) continue;
    // The two names differ only if an output has taken the input's.
    const auto* name = node->attrs().FindAs<std::string>(kParameterNameAttr);
    const auto* dtype = node->attrs().FindAs<DType>("dtype");
    Spec spec{.dtype = dtype != nullptr ? *dtype : DType::kInvalid,
              .name = name != nullptr ? *name : node->name()};
    if (node->num_outputs() > 0) spec.shape = node->outputs()[0].shape;
    inputs.push_back({std::move(spec), node->name(), has_default});
  }
  return inputs;
}

ModelTensors InputsOf(const SignatureInfo& signature) {
  return TensorsOf(signature.inputs);
}

ModelTensors OutputsOf(const SignatureInfo& signature) {
  return TensorsOf(signature.outputs);
}

ModelTensors InputsOf(const MetaGraph& meta) {
  ModelTensors inputs = InputsOf(meta.graph);
  if (!meta.saver) return inputs;
  const std::string_view path = meta.saver->path_tensor;
  const std::string_view scope = path.substr(0, path.rfind('/') + 1);
  std::erase_if(inputs, [&](const ModelTensor& input) {
    return SameTensor(input.tensor, path) ||
           (!scope.empty() && input.tensor.starts_with(scope));
  });
  return inputs;
}

ModelTensors OutputsOf(const MetaGraph& meta) {
  const Graph& graph = meta.graph.graph;
  std::vector<bool> is_forward(graph.size());
  std::vector<bool> is_training(graph.size());
  std::vector<bool> is_used(graph.size());
  for (const ModelTensor& input : InputsOf(meta)) {
    is_forward[graph.Find(input.tensor)->id()] = true;
  }
  for (const auto& node : graph.nodes()) {
    const int id = node->id();
    const std::string_view name = node->name();
    is_training[id] = name.starts_with("gradients") ||
                      name.find("/gradients") != std::string_view::npos ||
                      node->op().ends_with("Summary") ||
                      node->op().starts_with("Assign");
    for (const Port& input : node->inputs()) {
      is_forward[id] = is_forward[id] || is_forward[input.node->id()];
      is_training[id] = is_training[id] || is_training[input.node->id()];
    }
    if (is_training[id]) continue;
    for (const Port& input : node->inputs()) is_used[input.node->id()] = true;
    for (const Node* input : node->control_inputs())
      is_used[input->id()] = true;
  }
  const std::vector<bool> is_inner = InsideLoops(graph);
  ModelTensors outputs;
  for (const Node* node : meta.graph.file_order) {
    const int id = node->id();
    if (is_forward[id] && !is_training[id] && !is_used[id] && !is_inner[id] &&
        node->num_outputs() == 1 && !node->op().starts_with("Placeholder") &&
        node->op() != "Shape") {
      const TensorInfo& info = node->outputs()[0];
      outputs.push_back(
          {{WithoutRef(info.dtype), info.shape, node->name()}, node->name()});
    }
  }
  return outputs;
}

std::string ListInputs(const ModelTensors& inputs) {
  return List("input", inputs);
}

ModelPart SelectPart(Model model, const ImportOptions& names) {
  const SignatureInfo* signature = SignatureOf(model, names);
  ModelTensors declared = DeclaredInputs(model, signature);
  const TensorIndex index(declared);
  ModelTensors inputs = ResolveInputs(model, index, names.inputs);
  const auto is_declared = [&](const ModelTensor& input) {
    return index.Find(input.spec.name) != nullptr;
  };
  if ((signature != nullptr || model.function() != nullptr) &&
      names.outputs.empty() && std::ranges::all_of(inputs, is_declared)) {
    return Whole(std::move(model), std::move(declared), inputs);
  }

  if (model.function() != nullptr)
    return SelectPart(std::move(model).AsGraph(), names);

  const ModelTensors outputs = ResolveOutputs(model, signature, names.outputs);
  const bool is_loaded = model.meta() != nullptr;
  const ImportOptions tensors = {TensorNames(inputs), TensorNames(outputs)};
  ModelPart part = {is_loaded ? std::move(model).Start().function(tensors)
                              : std::move(model).ToFunction(tensors),
                    std::move(inputs),
                    {},
                    {},
                    std::move(declared)};
  for (size_t i = 0; i < part.inputs.size(); ++i) part.named.push_back(i);
  part.output_names = OutputNames(part.function);
  // There are fewer results if some were nodes without a value.
  if (outputs.size() == part.output_names.size()) {
    for (size_t i = 0; i < outputs.size(); ++i)
      part.output_names[i] = outputs[i].spec.name;
  }
  Complete(part);
  return part;
}

}  // namespace unified
