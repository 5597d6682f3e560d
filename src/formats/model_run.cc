#include "formats/model_run.h"

#include <algorithm>
#include <set>
#include <utility>

#include "core/status.h"
#include "formats/conversion.h"
#include "graph/graph_export.h"
#include "graph/graph_import.h"

namespace unified {
namespace {

std::string ListInputs(const std::vector<GraphInput>& inputs) {
  if (inputs.empty()) return "the graph has no inputs";
  std::vector<std::string> items;
  for (const auto& [spec, node, has_default] : inputs) {
    items.push_back(Cat(Quoted(spec.name), " (", spec.dtype, spec.shape,
                        has_default ? ", optional)" : ")"));
  }
  return Cat("the graph's inputs are ", Join(items));
}

// The tensor that an array of this name is fed to.
std::string TensorFor(const std::string& name,
                      const std::vector<GraphInput>& inputs) {
  if (name.empty()) {
    if (std::ranges::count(inputs, false, &GraphInput::has_default) == 1) {
      return std::ranges::find(inputs, false, &GraphInput::has_default)->node;
    }
    throw Error(InvalidArgument("an input needs a name, as in NAME=FILE.npy; ",
                                ListInputs(inputs)));
  }
  for (const GraphInput& input : inputs) {
    if (name == input.spec.name || name == input.spec.name + ":0")
      return input.node;
  }
  return name;
}

// The first `num_fed` parameters have values, and so do the captured variables.
void CheckAllFed(const GraphFunction& function, size_t num_fed,
                 const std::vector<GraphInput>& inputs) {
  const std::vector<Node*>& parameters = function.body().parameters;
  std::set<const Node*> fed(parameters.begin(), parameters.begin() + num_fed);
  fed.insert(parameters.end() - function.captures().size(), parameters.end());
  std::vector<std::string> missing;
  for (const auto& node : function.graph().nodes()) {
    if (node->op() == "Placeholder" && !fed.contains(node.get())) {
      missing.push_back(Quoted(node->name()));
    }
  }
  if (missing.empty()) return;
  throw Error(InvalidArgument("no value was given for ", Join(missing), "; ",
                              ListInputs(inputs)));
}

Tensor Argument(std::string_view name, const Array& array,
                const Spec& parameter,
                absl::FunctionRef<void(std::string_view)> note) {
  const std::string input = Cat("the input ", Quoted(name));
  if (!array.shape().Refines(parameter.shape)) {
    throw Error(InvalidArgument(input, " must have the shape ", parameter.shape,
                                ", not ", array.shape()));
  }
  if (parameter.dtype == array.dtype() || parameter.dtype == DType::kInvalid) {
    return Tensor(array);
  }
  const absl::StatusOr<Array> converted = ConvertArray(array, parameter.dtype);
  OrThrow(
      Annotate(converted.status(), Cat(input, " must be ", parameter.dtype)));
  note(Cat("converted ", input, " from ", array.dtype(), " to ",
           parameter.dtype));
  return Tensor(*converted);
}

}  // namespace

std::vector<GraphInput> InputsOf(const GraphFile& file) {
  std::vector<GraphInput> inputs;
  for (const Node* node : file.file_order) {
    const bool has_default = node->op() == "PlaceholderWithDefault";
    if (node->op() != "Placeholder" && !has_default) continue;
    const auto* name = node->attrs().FindAs<std::string>(kParameterNameAttr);
    const auto* dtype = node->attrs().FindAs<DType>("dtype");
    Spec spec{.dtype = dtype != nullptr ? *dtype : DType::kInvalid,
              .name = name != nullptr ? *name : node->name()};
    if (node->num_outputs() > 0) spec.shape = node->outputs()[0].shape;
    inputs.push_back({std::move(spec), node->name(), has_default});
  }
  return inputs;
}

NamedArrays RunGraph(GraphFile file, const NamedArrays& inputs,
                     const std::vector<std::string>& outputs,
                     absl::FunctionRef<void(std::string_view)> note) {
  const std::vector<GraphInput> declared = InputsOf(file);
  ImportOptions options;
  for (const auto& [name, array] : inputs) {
    options.inputs.push_back(TensorFor(name, declared));
  }
  std::set<std::string_view> seen;
  for (const std::string& name : outputs) {
    if (seen.insert(name).second) options.outputs.push_back(name);
  }
  const GraphFunctionPtr function =
      OrThrow(ImportGraph(std::move(file), options));
  CheckAllFed(*function, inputs.size(), declared);

  std::vector<Tensor> arguments;
  for (size_t i = 0; const auto& [name, array] : inputs) {
    arguments.push_back(Argument(name.empty() ? options.inputs[i] : name, array,
                                 function->inputs()[i], note));
    ++i;
  }
  NamedArrays results;
  for (const Tensor& result :
       Function(function).Call(arguments, SourceLocation())) {
    const size_t i = results.size();
    results.emplace_back(
        outputs.empty() ? function->outputs()[i].name : options.outputs[i],
        result.array());
  }
  return results;
}

}  // namespace unified
