#include "exec/op_by_op.h"

#include <algorithm>
#include <cstddef>
#include <optional>
#include <utility>
#include <vector>

#include "core/object.h"
#include "exec/fold_node.h"

namespace unified {
namespace {

// An op on this many bytes takes about as long as planning it does.
constexpr size_t kMostBytes = size_t{128} << 10;
// Fewer ops seldom repeat each other's shapes.
constexpr size_t kFewestNodes = 8;

}  // namespace

bool SuitsOpByOp(const PreparedFunction& function) {
  size_t count = 0;
  size_t constant_bytes = 0;
  for (const auto& node : function.body().graph.nodes()) {
    if (function.is_given(*node)) continue;
    if (node->record() == nullptr || node->is_stateful() ||
        node->record()->takes_functions) {
      return false;
    }
    ++count;
    for (const Port& input : node->inputs()) {
      if (IsObjectType(input.info().dtype)) return false;
      constant_bytes +=
          function.value(function.IdOf(input)).constant.byte_size();
    }
  }
  // Only a plan reads weights in their packed form.
  return count >= kFewestNodes && constant_bytes <= count * kMostBytes;
}

std::optional<ArrayList> TryOpByOp(const PreparedFunction& function,
                                   ArrayRefs arguments, Executor& executor) {
  const FunctionBody& body = function.body();
  const Node& last = *body.graph.nodes().back();
  std::vector<Array> values(function.IdOf(last, last.num_outputs()));
  for (size_t i = 0; i < arguments.size(); ++i) {
    values[function.IdOf(*body.parameters[i], 0)] = *arguments[i];
  }
  const auto value_of = [&](const Port& port) -> const Array& {
    const int id = function.IdOf(port);
    return values[id].has_value() ? values[id] : function.value(id).constant;
  };

  std::vector<const Array*> inputs;
  for (const auto& node : body.graph.nodes()) {
    if (function.is_given(*node)) continue;
    inputs.clear();
    for (const Port& port : node->inputs()) inputs.push_back(&value_of(port));
    std::optional<ArrayList> outputs =
        TryFold(*node, inputs, kMostBytes, executor);
    if (!outputs) return std::nullopt;
    std::ranges::move(*outputs, values.begin() + function.IdOf(*node, 0));
    for (const Port& port : node->inputs()) {
      const int id = function.IdOf(port);
      if (function.value(id).last_read == node->id()) values[id] = Array();
    }
  }

  ArrayList results;
  for (const auto& result : body.results) {
    // A caller may write to a result, which must not be a constant's memory.
    const Array& value = value_of(result.port);
    const bool is_own = values[function.IdOf(result.port)].has_value() &&
                        value.buffer()->is_unique();
    absl::StatusOr<Array> own = is_own ? value : value.Clone();
    if (!own.ok()) return std::nullopt;
    results.push_back(*std::move(own));
  }
  return results;
}

}  // namespace unified
