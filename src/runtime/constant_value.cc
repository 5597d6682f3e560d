#include "runtime/constant_value.h"

#include <cstdint>
#include <shared_mutex>
#include <utility>
#include <vector>

#include "absl/container/flat_hash_set.h"
#include "core/status.h"
#include "ops/old_ops.h"
#include "runtime/session.h"
#include "unified_api/limits.h"

namespace unified {
namespace {

// The value that the shape rules have found for a tensor, if they have.
std::optional<Array> InferredValue(const TensorInfo& info) {
  if (info.value != nullptr) return *info.value;
  Dims values;
  for (const std::optional<int64_t>& value : info.ints) {
    if (!value) return std::nullopt;
    values.push_back(*value);
  }
  if (values.empty()) return std::nullopt;
  absl::StatusOr<Array> array = IntArray(info.dtype, values, info.shape);
  if (!array.ok()) return std::nullopt;
  return *std::move(array);
}

// Finds the nearest tensors of known value from which `port` follows, and
// says whether it follows from them alone.
bool FindKnownSources(const Port& port, std::vector<Port>& sources,
                      std::vector<Array>& values) {
  std::vector<Port> pending = {port};
  absl::flat_hash_set<Port> seen;
  while (!pending.empty()) {
    const Port next = pending.back();
    pending.pop_back();
    if (!seen.insert(next).second) continue;
    const Node& node = *next.node;
    if (node.op().starts_with("Placeholder")) return false;
    if (next.index != kControlIndex) {
      if (std::optional<Array> value = InferredValue(next.info())) {
        sources.push_back(next);
        values.push_back(*std::move(value));
        continue;
      }
    }
    if (node.record() == nullptr || node.is_stateful() ||
        IsOldOp(*node.record())) {
      return false;
    }
    pending.insert(pending.end(), node.inputs().begin(), node.inputs().end());
    for (Node* control : node.control_inputs()) {
      pending.push_back({control, kControlIndex});
    }
  }
  return true;
}

}  // namespace

absl::StatusOr<std::optional<Array>> EvaluateConstant(
    const EditableGraph& graph, const Port& port) {
  std::vector<Port> sources;
  std::vector<Array> values;
  {
    const std::shared_lock lock(graph.mutex());
    UNIFIED_RETURN_IF_ERROR(CheckPort(port));
    if (!FindKnownSources(port, sources, values)) return std::nullopt;
  }
  if (sources != std::vector{port}) {
    UNIFIED_ASSIGN_OR_RETURN(
        auto context,
        EagerContext::Create({.threads = 1, .limits = Limits::Current()}));
    auto computed =
        Session(graph, std::move(context)).Run({sources, {&port, 1}}, values);
    // The error belongs to the run that needs the value, if there ever is
    // one.
    if (!computed.ok()) return std::nullopt;
    values = *std::move(computed);
  }
  return values[0].Clone();
}

}  // namespace unified
