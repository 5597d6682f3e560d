#include "graph/old/rewrites.h"

#include <algorithm>
#include <utility>

#include "absl/container/flat_hash_map.h"
#include "core/status.h"
#include "graph/extract.h"
#include "ops/old_ops.h"

namespace unified {

Flow FlowOf(const Node& node) {
  static const auto* const kFlows = [] {
    auto* flows = new absl::flat_hash_map<const OpRecord*, Flow>;
    for (const auto& [op, flow] : {std::pair("Identity", Flow::kIdentity),
                                   {"Switch", Flow::kSwitch},
                                   {"_SwitchN", Flow::kSwitch},
                                   {"Merge", Flow::kMerge},
                                   {"Enter", Flow::kEnter},
                                   {"Exit", Flow::kExit},
                                   {"NextIteration", Flow::kNextIteration},
                                   {"LoopCond", Flow::kLoopCond},
                                   {"ControlTrigger", Flow::kTrigger}}) {
      flows->emplace(OpRegistry::Global().Find(op), flow);
      flows->emplace(OpRegistry::Global().Find(Cat("Ref", op)), flow);
    }
    flows->erase(nullptr);
    return flows;
  }();
  const auto found = kFlows->find(node.record());
  return found == kFlows->end() ? Flow::kOther : found->second;
}

bool IsConstantEnter(const Node& node) {
  return FlowOf(node) == Flow::kEnter &&
         *node.attrs().FindAs<bool>("is_constant");
}

bool IsLoopMerge(const Node& node) {
  return FlowOf(node) == Flow::kMerge &&
         std::ranges::any_of(node.inputs(), [&](const Port& input) {
           return IsBackEdge(*input.node, node);
         });
}

bool IsUpdate(const OpRecord& record) {
  const OpSignature& signature = record.signature;
  return !signature.inputs.empty() && signature.inputs[0].dtype == kResource &&
         (signature.outputs.empty() || record.name() == "ResourceCountUpTo");
}

absl::StatusOr<Node*> AppendOp(Graph& graph, std::string_view op,
                               NodeSpec spec) {
  spec.record = OpRegistry::Global().Find(op);
  spec.name = graph.UniqueName(spec.name);
  absl::StatusOr<Node*> node = graph.Add(spec);
  if (node.ok()) return node;
  DTypeList dtypes;
  for (const Port& input : spec.inputs) dtypes.push_back(input.info().dtype);
  const OpSignature& signature = spec.record->signature;
  if (!CompleteAttrs(signature, dtypes, {}, spec.attrs).ok()) return node;
  UNIFIED_ASSIGN_OR_RETURN(dtypes, ArgTypes(signature.outputs, spec.attrs));
  TensorInfos outputs;
  for (const DType dtype : dtypes) outputs.push_back({dtype});
  return graph.AddChecked(std::move(spec), std::move(outputs));
}

Node* CopyRetyped(BodyCopier& copier, const Node& node, NodeSpec spec,
                  DType dtype) {
  if (const OpRecord* twin = TwinOf(*node.record())) spec.record = twin;
  spec.attrs.Set("T", dtype);
  spec.attrs.Erase("_output_shapes");
  const bool is_merge = FlowOf(node) == Flow::kMerge;
  const TensorInfo info =
      is_merge ? TensorInfo{dtype, Shape()} : spec.inputs[0].info();
  Node* copy = copier.Copy(node, std::move(spec));
  std::fill_n(copy->mutable_outputs().begin(),
              is_merge ? 1 : copy->num_outputs(), info);
  return copy;
}

}  // namespace unified
