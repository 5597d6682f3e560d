#include "exec/prepared_function.h"

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <set>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "absl/container/flat_hash_set.h"
#include "core/device_name.h"
#include "core/interruption.h"
#include "core/memory/memory_charge.h"
#include "core/memory/repeated_buffer.h"
#include "core/run_time.h"
#include "core/shape_inference.h"
#include "core/status.h"
#include "exec/device_set.h"
#include "exec/executor.h"
#include "exec/fold_node.h"
#include "exec/passes/loop_passes.h"
#include "graph/passes.h"
#include "graph/variables.h"

namespace unified {
namespace {

absl::Status CheckOpsExist(const FunctionBody& body) {
  std::set<std::string_view> missing;
  const Node* first = nullptr;
  for (const auto& node : body.graph.nodes()) {
    if (node->record() != nullptr || !node->extras().opaque_reason.ok())
      continue;
    missing.insert(node->op());
    if (first == nullptr) first = node.get();
  }
  if (first == nullptr) return absl::OkStatus();
  const OpRegistry& ops = OpRegistry::Global();
  if (missing.size() == 1 || ops.Find(first->op()) != nullptr) {
    return Annotate(ops.UnknownOp(first->op()),
                    "node " + Quoted(first->name()));
  }
  return NotFound("there are no ops or functions named ", Join(missing));
}

// Refuses before the first of them is written, rather than after the last that
// fits.
absl::Status CheckConstantsFit(const FunctionBody& body) {
  absl::flat_hash_set<const RepeatedBuffer*> seen;
  uint64_t bytes = 0;
  for (const auto& node : body.graph.nodes()) {
    if (node->record() == nullptr || node->op() != "Const") continue;
    const RepeatedBuffer* unread =
        RepeatedBuffer::OfUnread(*node->attrs().FindAs<Array>("value"));
    if (unread == nullptr || !seen.insert(unread).second) continue;
    bytes += unread->full_bytes();
    if (!FitsInMemory(bytes)) return NoMemoryFor("its constants", bytes);
  }
  return absl::OkStatus();
}

bool RunsWithoutValues(const Node& node) {
  if (!node.record()->runs_without_values) return false;
  std::vector<const TensorInfo*> inputs;
  for (const Port& input : node.inputs()) inputs.push_back(&input.info());
  TensorInfos outputs;
  return node.record()->runs_without_values(
      ShapeContext(node.attrs(), inputs, outputs));
}

// Whether a node asks for a device that may not be the caller's.
bool NamesOtherDevices(const FunctionBody& body, const Executor& caller) {
  if (caller.devices() == nullptr) return false;
  return std::ranges::any_of(body.graph.nodes(), [&](const auto& node) {
    const std::string& device = node->extras().device;
    if (device.empty()) return false;
    const absl::StatusOr<DeviceName> name = DeviceName::Parse(device);
    return name.ok() && !(caller.is_first_cpu() && name->is_local() &&
                          name->type.value_or(kCpuType) == kCpuType &&
                          name->id.value_or(0) == 0);
  });
}

}  // namespace

absl::StatusOr<PreparedFunction> PreparedFunction::Create(
    const GraphFunction& function, Executor& executor) {
  if (!executor.optimizes()) {
    FunctionBody body = Prune(function.body());
    // A node that has a function as its op has no kernel.
    if (std::ranges::any_of(body.graph.nodes(), [](const auto& node) {
          return node->extras().callee != nullptr;
        })) {
      UNIFIED_ASSIGN_OR_RETURN(const FunctionBody inlined,
                               InlineCalls(body, /*even_if_open=*/true));
      body = Prune(inlined);
    }
    UNIFIED_RETURN_IF_ERROR(CheckOpsExist(body));
    UNIFIED_RETURN_IF_ERROR(CheckConstantsFit(body));
    PreparedFunction prepared(std::move(body));
    UNIFIED_RETURN_IF_ERROR(prepared.PlaceNodes(executor));
    prepared.FindLastReads();
    return prepared;
  }
  const bool has_calls = std::ranges::any_of(
      function.graph().nodes(),
      [](const auto& node) { return node->called_function() != nullptr; });
  const FunctionBody* body = &function.body();
  FunctionBody rewritten;
  if (has_calls) {
    UNIFIED_ASSIGN_OR_RETURN(rewritten,
                             InlineCalls(*body, /*even_if_open=*/true));
    body = &rewritten;
  }
  if (HasUnusedNodes(*body)) {
    rewritten = Prune(*body);
    body = &rewritten;
  }
  UNIFIED_RETURN_IF_ERROR(CheckOpsExist(*body));
  UNIFIED_RETURN_IF_ERROR(CheckConstantsFit(*body));
  // Only on the CPU does a row of a product have the same bits in any batch.
  const bool is_on_cpu = executor.device().memory() == nullptr &&
                         !NamesOtherDevices(*body, executor);
  if (std::optional<FunctionBody> batched =
          is_on_cpu ? BatchLoopProducts(*body) : std::nullopt) {
    rewritten = *std::move(batched);
    body = &rewritten;
  }

  PreparedFunction prepared(
      HoistVariableHandles(ShareCommonSubexpressions(*body)));
  UNIFIED_RETURN_IF_ERROR(prepared.PlaceNodes(executor));
  UNIFIED_RETURN_IF_ERROR(prepared.FoldConstants(executor));
  prepared.BindConstantArguments();
  prepared.FindLastReads();
  return prepared;
}

PreparedFunction::PreparedFunction(FunctionBody body)
    : body_(std::move(body)),
      is_given_(body_.graph.size()),
      runs_without_values_(body_.graph.size()) {
  int count = 0;
  first_value_.reserve(body_.graph.size());
  for (const auto& node : body_.graph.nodes()) {
    first_value_.push_back(count);
    count += node->num_outputs();
  }
  values_.resize(count);
  for (const Node* parameter : body_.parameters)
    is_given_[parameter->id()] = true;
}

absl::Status PreparedFunction::PlaceNodes(Executor& caller) {
  if (!NamesOtherDevices(body_, caller)) return absl::OkStatus();
  DeviceSet& devices = *caller.devices();
  executors_.resize(body_.graph.size());
  for (const auto& node : body_.graph.nodes()) {
    const NodeExtras& extras = node->extras();
    absl::StatusOr<DeviceName> name = DeviceName::Parse(extras.device);
    // A custom device takes only whole calls.
    if (!name.ok() || name->text.empty() ||
        devices.FindCustom(*name) != nullptr) {
      continue;
    }
    name->is_wish = !extras.needs_device;
    const absl::StatusOr<Executor*> executor = devices.Place(*name, caller);
    if (!executor.ok()) return Annotate(executor.status(), node->Describe());
    if (*executor != &caller) executors_[node->id()] = *executor;
  }
  return absl::OkStatus();
}

absl::Status PreparedFunction::FoldConstants(Executor& executor) {
  // A larger result, such as a Fill, is better made on each call than kept.
  constexpr size_t kMostAddedBytes = size_t{64} << 10;
  std::vector<int> reads_left(values_.size());
  for (const auto& result : body_.results) ++reads_left[IdOf(result.port)];
  for (const auto& node : body_.graph.nodes()) {
    for (const Port& input : node->inputs()) ++reads_left[IdOf(input)];
  }

  std::vector<const Array*> inputs;
  for (const auto& node : body_.graph.nodes()) {
    inputs.clear();
    size_t input_bytes = 0;
    for (const Port& port : node->inputs()) {
      const Array& input = values_[IdOf(port)].constant;
      if (!input.has_value()) break;
      inputs.push_back(&input);
      input_bytes += input.byte_size();
    }
    if (is_given(*node) || inputs.size() != node->inputs().size()) continue;
    UNIFIED_RETURN_IF_ERROR(CheckRunTime());
    Executor* const own = executor_of(*node);
    // Only a long fold is worth losing all the work so far.
    std::optional<Uninterrupted> brief;
    if (input_bytes <= kMostAddedBytes) brief.emplace();
    std::optional<ArrayList> outputs =
        TryFold(*node, inputs, input_bytes + kMostAddedBytes,
                own != nullptr ? *own : executor);
    if (!outputs) {
      UNIFIED_RETURN_IF_INTERRUPTED();
      continue;
    }

    is_given_[node->id()] = true;
    for (int i = 0; i < node->num_outputs(); ++i)
      values_[IdOf(*node, i)].constant = std::move((*outputs)[i]);
    for (const Port& port : node->inputs()) {
      if (--reads_left[IdOf(port)] == 0) values_[IdOf(port)].constant = Array();
    }
  }
  return absl::OkStatus();
}

void PreparedFunction::BindConstantArguments() {
  int64_t budget = kMostCopiedNodes;
  for (const auto& node : body_.graph.nodes()) {
    if (node->record() == nullptr || !node->record()->takes_functions) continue;
    std::vector<Array> inputs;
    for (const Port& input : node->inputs())
      inputs.push_back(values_[IdOf(input)].constant);
    BindConstants(*node, inputs, budget);
  }
}

void PreparedFunction::FindLastReads() {
  for (const auto& node : body_.graph.nodes()) {
    if (is_given(*node)) continue;
    for (const Port& input : node->inputs())
      values_[IdOf(input)].last_read = node->id();
    if (node->record() == nullptr) continue;
    runs_without_values_[node->id()] = RunsWithoutValues(*node);
    if (runs_without_values(*node)) continue;
    for (const int input : FlatValueInputs(*node->record(), node->attrs())) {
      values_[IdOf(node->inputs()[input])].last_read_for_planning = node->id();
    }
  }
  for (const auto& result : body_.results)
    values_[IdOf(result.port)].last_read = body_.graph.size();
}

}  // namespace unified
