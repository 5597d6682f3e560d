#include <algorithm>
#include <cstdint>
#include <iostream>
#include <map>
#include <string>
#include <utility>
#include <vector>

#include "commands.h"
#include "core/status.h"
#include "formats/model_summary.h"
#include "sections.h"

namespace unified::tool {
namespace {

std::string TypeOf(const Spec& spec) {
  return spec.dtype == DType::kInvalid ? "unknown"
                                       : Cat(spec.dtype, spec.shape);
}

void AddRows(std::string_view role, const ModelTensors& tensors, Rows& rows) {
  for (const ModelTensor& tensor : tensors) {
    rows.emplace_back(
        Cat(role, tensor.spec.name),
        TypeOf(tensor.spec) + (tensor.is_optional ? ", optional" : ""));
  }
}

void PrintTensors(std::string_view title, const ModelTensors& tensors) {
  Rows rows;
  AddRows("", tensors, rows);
  PrintSection(title, rows);
}

void PrintSignature(const Interface& signature) {
  Rows rows;
  AddRows("input  ", signature.inputs, rows);
  AddRows("output ", signature.outputs, rows);
  if (!signature.unsupported_ops.empty()) {
    rows.emplace_back("cannot run",
                      Cat("it needs ", Join(signature.unsupported_ops)));
  }
  if (rows.empty()) rows.emplace_back("none", "");
  PrintSection(Cat("Signature ", Quoted(signature.name)), rows);
}

void PrintValues(std::string_view title, const std::vector<Spec>& specs) {
  Rows rows;
  uint64_t elements = 0;
  for (const Spec& spec : specs) {
    rows.emplace_back(spec.name, TypeOf(spec));
    elements += std::max<int64_t>(spec.shape.num_elements(), 0);
  }
  PrintSection(Cat(title, " (", specs.size(), ", with ",
                   Count(elements, "element"), ")"),
               rows);
}

// TensorFlow passes each variable as a parameter, so those are only counted.
std::string Parameters(const ModelTensors& tensors) {
  std::vector<std::string> items;
  size_t resources = 0;
  for (const ModelTensor& tensor : tensors) {
    if (tensor.spec.dtype == kResource) {
      ++resources;
    } else {
      items.push_back(Cat(tensor.spec));
    }
  }
  if (resources > 0) items.push_back(Count(resources, "resource"));
  return Cat("(", Join(items), ")");
}

// The most frequent op comes first.
Rows CountRows(const std::map<std::string, int>& counts) {
  std::multimap<int, std::string, std::greater<>> ranking;
  for (const auto& [op, count] : counts) ranking.emplace(count, op);
  Rows rows;
  for (const auto& [count, op] : ranking) rows.emplace_back(op, Cat(count));
  return rows;
}

void Print(const GraphSummary& graph) {
  std::string title = graph.title;
  if (!graph.tags.empty()) title += Cat(", tagged ", Join(graph.tags, ","));
  if (!graph.writer_version.empty())
    title += Cat(", of TensorFlow ", graph.writer_version);
  std::cout << Escaped(title) << '\n';
  PrintTensors("Inputs", graph.interface.inputs);
  PrintTensors("Outputs", graph.interface.outputs);
  std::ranges::for_each(graph.signatures, PrintSignature);
  PrintValues("Variables", graph.variables);
  Rows assets;
  for (const std::string& name : graph.assets) assets.emplace_back(name, "");
  PrintSection("Assets", assets);
  Rows functions;
  for (const Interface& function : graph.functions) {
    functions.emplace_back(
        function.name,
        Cat(Parameters(function.inputs), " -> ", Parameters(function.outputs)));
  }
  PrintSection("Functions", functions);
  PrintSection("Ops", CountRows(graph.ops));
  PrintSection("Unsupported ops", CountRows(graph.unsupported_ops));
  PrintSection("Nodes that cannot run", graph.refused);
}

}  // namespace

void Inspect(const ModelSource& source) {
  const FileSummary file = Summarize(source);
  if (file.graphs.empty()) {
    std::cout << "The " << file.format << " in " << Quoted(source.path) << '\n';
    return PrintValues("Tensors", file.tensors);
  }
  std::string_view gap;
  for (const GraphSummary& graph : file.graphs) {
    std::cout << std::exchange(gap, "\n");
    Print(graph);
  }
}

}  // namespace unified::tool
