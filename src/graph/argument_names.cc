#include "graph/argument_names.h"

#include <algorithm>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "absl/container/flat_hash_set.h"
#include "absl/strings/ascii.h"
#include "core/op_record.h"

namespace unified {
namespace {

class ArgumentNamer {
 public:
  explicit ArgumentNamer(const Graph& graph) : graph_(graph) {}

  // `parameter` is null for a result, which may share its name with a node.
  std::string Name(std::string_view wanted, const Node* parameter) {
    const std::string base = LegalArgumentName(wanted);
    std::string name = base;
    while (!IsFree(name, parameter)) {
      name = base + '_' + std::to_string(++suffixes_[base]);
    }
    taken_.insert(name);
    return name;
  }

 private:
  bool IsFree(const std::string& name, const Node* parameter) const {
    const Node* node = graph_.Find(name);
    return !taken_.contains(name) &&
           (parameter == nullptr || node == nullptr || node == parameter);
  }

  const Graph& graph_;
  absl::flat_hash_set<std::string> taken_;
  absl::flat_hash_map<std::string, int> suffixes_;
};

// All of WrittenSignature that can be had without a look at every node.
OpSignature WrittenArguments(const FunctionBody& function) {
  if (function.declared_signature) return *function.declared_signature;
  OpSignature signature;
  ArgumentNamer namer(function.graph);
  for (const Node* parameter : function.parameters) {
    signature.inputs.push_back({namer.Name(parameter->name(), parameter),
                                parameter->outputs()[0].dtype});
  }
  for (const auto& [name, port] : function.results) {
    signature.outputs.push_back({namer.Name(name, nullptr), port.info().dtype});
  }
  return signature;
}

std::vector<std::pair<std::string, int>> Lengths(
    const std::vector<ArgSpec>& args, const AttrMap& attrs) {
  std::vector<std::pair<std::string, int>> lengths;
  for (const ArgSpec& arg : args) {
    const absl::StatusOr<int> length = ArgLength(arg, attrs);
    if (!length.ok()) return {};
    lengths.emplace_back(arg.name, *length);
  }
  return lengths;
}

}  // namespace

std::string LegalArgumentName(std::string_view name) {
  std::string legal;
  for (const char c : name) {
    if (legal.empty() && !absl::ascii_isalpha(c)) continue;
    legal += absl::ascii_isalnum(c) ? absl::ascii_tolower(c) : '_';
  }
  return legal.empty() ? "arg" : legal;
}

OpSignature WrittenSignature(const FunctionBody& function) {
  OpSignature signature = WrittenArguments(function);
  signature.name = function.name;
  if (!function.declared_signature) {
    signature.is_stateful =
        std::ranges::any_of(function.graph.nodes(), &Node::is_stateful);
  }
  return signature;
}

std::vector<std::pair<std::string, int>> OutputArguments(const Node& node) {
  if (const FunctionPtr& callee = node.extras().callee) {
    const absl::StatusOr<GraphFunctionPtr> function = AsGraphFunction(callee);
    if (!function.ok()) {
      const OpRecord* record = callee->call_record();
      if (record == nullptr) return {};
      return Lengths(record->signature.outputs, node.attrs());
    }
    return Lengths(WrittenArguments((*function)->body()).outputs, node.attrs());
  }
  const OpRecord* record = OpRegistry::Global().Find(node.op());
  if (record == nullptr) return {};
  return Lengths(record->signature.outputs, node.attrs());
}

}  // namespace unified
