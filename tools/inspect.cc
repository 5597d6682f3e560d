#include <algorithm>
#include <iostream>
#include <map>
#include <string>
#include <vector>

#include "commands.h"
#include "core/status.h"
#include "formats/model.h"
#include "formats/model_run.h"
#include "graph/graph_import.h"
#include "sections.h"

namespace unified::tool {
namespace {

std::string TypeOf(const Spec& spec) {
  return spec.dtype == DType::kInvalid ? "unknown"
                                       : Cat(spec.dtype, spec.shape);
}

Rows InputRows(const GraphFile& file) {
  Rows rows;
  for (const auto& [spec, node, has_default] : InputsOf(file)) {
    rows.emplace_back(spec.name,
                      TypeOf(spec) + (has_default ? ", optional" : ""));
  }
  return rows;
}

Rows OutputRows(GraphFile file) {
  // A file may hold nothing but a library.
  if (file.graph.size() == 0 && !file.functions.empty()) return {};
  const GraphFunctionPtr function = OrThrow(ImportGraph(std::move(file)));
  Rows rows;
  for (const Spec& spec : function->outputs())
    rows.emplace_back(spec.name, TypeOf(spec));
  return rows;
}

Rows FunctionRows(const GraphFile& file) {
  Rows rows;
  for (const GraphFunctionPtr& function : file.functions) {
    rows.emplace_back(function->name(),
                      Cat("(", Join(function->inputs()), ") -> (",
                          Join(function->outputs()), ")"));
  }
  std::ranges::sort(rows);
  return rows;
}

// The most frequent op comes first.
Rows CountRows(const std::map<std::string, int>& counts) {
  std::multimap<int, std::string, std::greater<>> ranking;
  for (const auto& [op, count] : counts) ranking.emplace(count, op);
  Rows rows;
  for (const auto& [count, op] : ranking) rows.emplace_back(op, Cat(count));
  return rows;
}

struct OpCensus {
  void Add(const Node& node) {
    const bool is_known = node.record() != nullptr ||
                          OpRegistry::Global().Find(node.op()) != nullptr;
    ++(is_known ? supported : unsupported)[node.op()];
    const absl::Status& reason = node.extras().opaque_reason;
    if (!reason.ok()) refused.emplace_back(node.name(), reason.message());
  }

  std::map<std::string, int> supported;
  std::map<std::string, int> unsupported;
  Rows refused;
};

OpCensus CountOps(const GraphFile& file) {
  OpCensus census;
  for (const auto& node : file.graph.nodes()) census.Add(*node);
  for (const GraphFunctionPtr& function : file.functions) {
    for (const auto& node : function->graph().nodes()) {
      // A function's parameters are nodes here, but not in its file.
      if (node->op() != "Placeholder") census.Add(*node);
    }
  }
  return census;
}

void Print(const Model& model) {
  GraphFile file = model.ToGraph();
  const Rows inputs = InputRows(file);
  const Rows functions = FunctionRows(file);
  const OpCensus ops = CountOps(file);
  const Rows outputs = OutputRows(std::move(file));
  std::cout << model.Describe() << '\n';
  PrintSection("Inputs", inputs);
  PrintSection("Outputs", outputs);
  PrintSection("Functions", functions);
  PrintSection("Ops", CountRows(ops.supported));
  PrintSection("Unsupported ops", CountRows(ops.unsupported));
  PrintSection("Nodes that cannot run", ops.refused);
}

}  // namespace

void Inspect(const Source& source) {
  std::string_view gap;
  for (const Model& model : Model::OpenAll(source.path, source.function)) {
    std::cout << std::exchange(gap, "\n");
    Print(model);
  }
}

}  // namespace unified::tool
