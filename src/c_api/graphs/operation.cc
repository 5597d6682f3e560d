// The name and the edges of an operation in a graph.

#include <algorithm>
#include <string_view>
#include <utility>
#include <vector>

#include "c_api/graphs/graph.h"
#include "c_api/messages.h"
#include "c_api/status.h"
#include "c_api/tensor.h"

namespace unified::c_api {
namespace {

// What `read` makes of the node, under its graph's lock.
template <typename Result, typename Read>
Result Inspect(const TF_Operation* oper, Result if_null, Read read) {
  if (oper == nullptr) return if_null;
  const auto lock = oper->graph->LockToRead();
  return read(*oper->node);
}

// Converts as many items as `out` takes, and returns the number of all.
template <typename Items, typename Out, typename Convert>
int CopyOut(const Items& items, Out* out, int capacity, Convert convert) {
  const int count = static_cast<int>(items.size());
  for (int i = 0; out != nullptr && i < std::min(count, capacity); ++i) {
    out[i] = convert(items[i]);
  }
  return count;
}

bool HasInput(const Node& node, int index) {
  return index >= 0 && std::cmp_less(index, node.inputs().size());
}

absl::StatusOr<int> ListLength(const TF_Operation* oper, const char* arg_name,
                               std::vector<ArgSpec> OpSignature::* side) {
  UNIFIED_REQUIRE_NON_NULL(oper, arg_name);
  const auto lock = oper->graph->LockToRead();
  const Node& node = *oper->node;
  const OpRecord* record = node.record() != nullptr
                               ? node.record()
                               : OpRegistry::Global().Find(node.op());
  if (record == nullptr) return OpRegistry::Global().UnknownOp(node.op());
  for (const ArgSpec& arg : record->signature.*side) {
    if (arg.name == arg_name) return ArgLength(arg, node.attrs());
  }
  return InvalidArgument(node.op(), " has no ",
                         side == &OpSignature::inputs ? "input" : "output",
                         " named ", Quoted(arg_name));
}

}  // namespace

extern "C" {

const char* TF_OperationName(TF_Operation* oper) {
  return oper == nullptr ? "" : oper->node->name().c_str();
}

const char* TF_OperationOpType(TF_Operation* oper) {
  return Inspect(oper, "", [](const Node& node) { return node.op().c_str(); });
}

const char* TF_OperationDevice(TF_Operation* oper) {
  return Inspect(oper, "",
                 [](const Node& node) { return node.extras().device.c_str(); });
}

void TF_OperationToNodeDef(TF_Operation* oper, TF_Buffer* output_node_def,
                           TF_Status* status) {
  Guard(status, [&]() -> absl::Status {
    UNIFIED_REQUIRE_NON_NULL(oper);
    const auto lock = oper->graph->LockToRead();
    return WriteNode(*oper->node, output_node_def);
  });
}

int TF_OperationNumInputs(TF_Operation* oper) {
  return oper == nullptr ? 0 : static_cast<int>(oper->node->inputs().size());
}

int TF_OperationNumOutputs(TF_Operation* oper) {
  return Inspect(oper, 0, [](const Node& node) { return node.num_outputs(); });
}

TF_DataType TF_OperationInputType(TF_Input oper_in) {
  return TF_OperationOutputType(TF_OperationInput(oper_in));
}

TF_DataType TF_OperationOutputType(TF_Output oper_out) {
  const int index = oper_out.index;
  return FromDType(
      Inspect(oper_out.oper, DType::kInvalid, [&](const Node& node) {
        return index >= 0 && index < node.num_outputs()
                   ? node.outputs()[index].dtype
                   : DType::kInvalid;
      }));
}

int TF_OperationInputListLength(TF_Operation* oper, const char* arg_name,
                                TF_Status* status) {
  return Guard(
      status, [&] { return ListLength(oper, arg_name, &OpSignature::inputs); },
      -1);
}

int TF_OperationOutputListLength(TF_Operation* oper, const char* arg_name,
                                 TF_Status* status) {
  return Guard(
      status, [&] { return ListLength(oper, arg_name, &OpSignature::outputs); },
      -1);
}

TF_Output TF_OperationInput(TF_Input oper_in) {
  constexpr TF_Output kNone = {nullptr, -1};
  return Inspect(oper_in.oper, kNone, [&](const Node& node) {
    return HasInput(node, oper_in.index)
               ? oper_in.oper->graph->OutputOf(node.inputs()[oper_in.index])
               : kNone;
  });
}

void TF_OperationAllInputs(TF_Operation* oper, TF_Output* inputs,
                           int max_inputs) {
  Inspect(oper, 0, [&](const Node& node) {
    return CopyOut(node.inputs(), inputs, max_inputs, [&](const Port& port) {
      return oper->graph->OutputOf(port);
    });
  });
}

int TF_OperationOutputNumConsumers(TF_Output oper_out) {
  return TF_OperationOutputConsumers(oper_out, nullptr, 0);
}

int TF_OperationOutputConsumers(TF_Output oper_out, TF_Input* consumers,
                                int max_consumers) {
  return Inspect(oper_out.oper, 0, [&](Node& node) {
    TF_Graph& graph = *oper_out.oper->graph;
    return CopyOut(graph.editable.uses({&node, oper_out.index}), consumers,
                   max_consumers, [&](const EditableGraph::Use& use) {
                     return TF_Input{graph.OperationOf(use.node), use.input};
                   });
  });
}

int TF_OperationNumControlInputs(TF_Operation* oper) {
  return TF_OperationGetControlInputs(oper, nullptr, 0);
}

int TF_OperationGetControlInputs(TF_Operation* oper,
                                 TF_Operation** control_inputs,
                                 int max_control_inputs) {
  return Inspect(oper, 0, [&](const Node& node) {
    return CopyOut(
        node.control_inputs(), control_inputs, max_control_inputs,
        [&](const Node* input) { return oper->graph->OperationOf(input); });
  });
}

int TF_OperationNumControlOutputs(TF_Operation* oper) {
  return TF_OperationGetControlOutputs(oper, nullptr, 0);
}

int TF_OperationGetControlOutputs(TF_Operation* oper,
                                  TF_Operation** control_outputs,
                                  int max_control_outputs) {
  return Inspect(oper, 0, [&](Node& node) {
    return CopyOut(oper->graph->editable.uses({&node, kControlIndex}),
                   control_outputs, max_control_outputs,
                   [&](const EditableGraph::Use& use) {
                     return oper->graph->OperationOf(use.node);
                   });
  });
}

}  // extern "C"
}  // namespace unified::c_api
