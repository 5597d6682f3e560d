#include "tests/fuzz/op/case_seeds.h"

#include <algorithm>
#include <cstddef>
#include <filesystem>
#include <iterator>
#include <set>
#include <utility>

#include "absl/container/flat_hash_map.h"
#include "core/object.h"
#include "graph/graph_function.h"
#include "unified_api/error.h"
#include "unified_api/function.h"
#include "unified_api/ops/filling.h"
#include "unified_api/ops/shaping.h"
#include "unified_api/raw_op.h"
#include "unified_api/runtime.h"

namespace unified::fuzz {
namespace {

Argument LiteralOf(const Array& value) {
  const Tensor elements = value.num_elements() > 0
                              ? Reshape(Tensor(value), {-1})
                              : Zeros({1}, value.dtype());
  const auto& dims = value.shape().dims();
  return {.elements = elements.array(), .dims = Dims(dims.begin(), dims.end())};
}

// Appends the calls that make a variable like the captured one.
Argument AddVariableLike(const Tensor& handle, Script& script) {
  const DType dtype = Object::In(handle.array())->contents().dtype;
  const Tensor value =
      RawOp("ReadVariableOp").Input(handle).Attr("dtype", dtype).Run();
  return AppendVariable(script, dtype, LiteralOf(value.array()),
                        /*is_ref=*/false);
}

Script ScriptOf(const FunctionBody& body) {
  Script script = {Script::kTracedGradient};
  absl::flat_hash_map<Port, Argument> arguments;
  // The cases' inputs are constants, so all parameters are captures.
  for (size_t i = 0; i < body.captures.size(); ++i) {
    arguments[{body.parameters[i]}] =
        AddVariableLike(Tensor(body.captures[i]), script);
  }
  for (const NodePtr& node : body.graph.nodes()) {
    if (node->op() == "Placeholder" || node->op() == "NoOp") continue;
    if (node->op() == "Const") {
      arguments[{node.get()}] =
          LiteralOf(*node->attrs().FindAs<Array>("value"));
      continue;
    }
    if (node->record() == nullptr) break;
    Call call = {node->record(), node->attrs()};
    for (const Port& input : node->inputs()) {
      call.arguments.push_back(arguments.at(input));
    }
    if (node->op() == "Identity") {
      arguments[{node.get()}] = call.arguments[0];
      continue;
    }
    for (int i = 0; i < node->num_outputs(); ++i) {
      arguments[{node.get(), i}] = {static_cast<int>(script.calls.size()), i};
    }
    script.calls.push_back(std::move(call));
  }
  script.calls.resize(
      std::min<size_t>(script.calls.size(), Script::kMostCalls));
  return script;
}

}  // namespace

std::vector<Script> ScriptsOfCases(const std::string& folder) {
  const Runtime runtime({.threads = 1});
  const std::filesystem::directory_iterator files(folder);
  std::vector<Script> scripts;
  // In order, so that a fixed seed repeats a run.
  for (const auto& file : std::set(begin(files), end(files))) {
    // A case that captures a table or a list has no script.
    Try([&] {
      const Function function = Function::Load(file.path());
      scripts.push_back(
          ScriptOf(OrThrow(AsGraphFunction(function.get()))->body()));
    }).IgnoreError();
  }
  return scripts;
}

}  // namespace unified::fuzz
