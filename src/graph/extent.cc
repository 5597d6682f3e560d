#include "graph/extent.h"

#include <algorithm>
#include <cstdint>
#include <string>
#include <vector>

#include "core/limits.h"
#include "core/memory/memory_charge.h"
#include "core/status.h"
#include "graph/graph_function.h"
#include "unified_api/casting.h"

namespace unified {
namespace {

void AddSize(const Extent::Size& more, Extent::Size& size) {
  constexpr int64_t kCeiling = int64_t{1} << 61;
  size.nodes = std::min(size.nodes + more.nodes, kCeiling);
  size.bytes = std::min(size.bytes + more.bytes, kCeiling);
}

// Copies share tensors and functions, and nothing else.
int64_t CopiedBytes(const AttrValue& value) {
  constexpr int64_t kBytesPerItem = 32;
  int64_t bytes = (value.list_size() + 2) * kBytesPerItem;
  if (const auto* text = value.get_if<std::string>()) {
    bytes += std::ssize(*text);
  } else if (const auto* opaque = value.get_if<OpaqueAttr>()) {
    bytes += std::ssize(opaque->bytes);
  } else if (const auto* texts = value.get_if<std::vector<std::string>>()) {
    for (const std::string& item : *texts) bytes += std::ssize(item);
  }
  return bytes;
}

int64_t CopiedBytes(const Node& node) {
  auto bytes = static_cast<int64_t>(
      sizeof(Node) + node.name().size() + node.inputs().size() * sizeof(Port) +
      node.control_inputs().size() * sizeof(Node*) +
      node.outputs().size() * sizeof(TensorInfo));
  for (const auto& [name, value] : node.attrs()) {
    bytes += std::ssize(name) + CopiedBytes(value);
  }
  return bytes;
}

void AddBranchesOrLoop(const Node& node, Extent& extent) {
  Extent::Size run;
  const bool is_loop = node.attrs().Find("body") != nullptr;
  for (const auto& [name, value] : node.attrs()) {
    for (const FunctionAttr& attr : value.functions()) {
      const auto* part = dyn_cast_or_null<GraphFunction>(attr.function.get());
      if (part == nullptr) continue;
      const Extent& inner = part->extent();
      if (is_loop) {
        AddSize(inner.run, run);
      } else {
        run = {std::max(run.nodes, inner.run.nodes),
               std::max(run.bytes, inner.run.bytes)};
      }
      AddSize(inner.whole, extent.whole);
      extent.call_depth = std::max(extent.call_depth, inner.call_depth + 1);
      extent.nesting = std::max(extent.nesting, inner.nesting + 1);
    }
  }
  AddSize(run, extent.run);
}

}  // namespace

Extent ExtentOf(const FunctionBody& body) {
  Extent extent;
  Extent::Size own = {.nodes = body.graph.size()};
  for (const auto& node : body.graph.nodes()) {
    own.bytes += CopiedBytes(*node);
    if (const auto* callee =
            dyn_cast_or_null<GraphFunction>(node->called_function())) {
      const Extent& inner = callee->extent();
      AddSize(inner.inlined, extent.inlined);
      AddSize(inner.run, extent.run);
      AddSize(inner.whole, extent.whole);
      extent.call_depth = std::max(extent.call_depth, inner.call_depth + 1);
      extent.nesting = std::max(extent.nesting, inner.nesting);
    } else if (node->record() != nullptr && node->record()->takes_functions) {
      AddBranchesOrLoop(*node, extent);
    }
  }
  AddSize(own, extent.inlined);
  AddSize(own, extent.run);
  AddSize(own, extent.whole);
  return extent;
}

absl::Status CheckExtent(const FunctionBody& body, const Extent& extent,
                         const Extent::Size& size) {
  // The passes and the planner hold about so many copies of a graph at once.
  constexpr int64_t kCopies = 3;
  const Limits& limits = LimitsScope::InForce();
  const auto function = [&] { return "the function " + Quoted(body.name); };
  if (extent.nesting > limits.nesting) {
    return PastLimit(Limit::kNesting,
                     Cat("the branches and loops of ", function(),
                         " are nested ", extent.nesting, " deep"));
  }
  if (extent.call_depth > limits.call_depth) {
    return PastLimit(Limit::kCallDepth,
                     Cat("the calls of ", function(), " are nested ",
                         extent.call_depth, " deep"));
  }
  if (size.nodes > limits.nodes) {
    return CheckNodeCount(size.nodes, function() + ", with what it calls,");
  }
  if (size.nodes == body.graph.size() || FitsInMemory(size.bytes * kCopies)) {
    return absl::OkStatus();
  }
  return NoMemoryFor(
      Cat("the ", size.nodes, " nodes of ", function(), " and what it calls"),
      size.bytes * kCopies);
}

}  // namespace unified
