#include "exec/fold_node.h"

#include <utility>
#include <vector>

#include "core/object.h"
#include "exec/lower_op.h"

namespace unified {

std::optional<ArrayList> TryFold(const Node& node, ArrayRefs inputs,
                                 size_t max_bytes, Executor& executor) {
  if (node.record() == nullptr || node.is_stateful() ||
      node.record()->takes_functions)
    return std::nullopt;
  if (node.op() == "Const")
    return ArrayList{*node.attrs().FindAs<Array>("value")};

  std::vector<TensorInfo> infos;
  infos.reserve(inputs.size());
  std::vector<const TensorInfo*> info_pointers;
  for (const Array* input : inputs)
    info_pointers.push_back(
        &infos.emplace_back(TensorInfo::OfConstant(*input)));
  TensorInfos output_infos;
  if (!InferActualOutputs(*node.record(), node.attrs(), info_pointers,
                          output_infos)
           .ok())
    return std::nullopt;
  for (const TensorInfo& output : output_infos) {
    if (!output.shape.is_full() || IsObjectType(output.dtype))
      return std::nullopt;
    const size_t bytes =
        output.shape.num_elements() * ElementSize(output.dtype);
    if (bytes > max_bytes) return std::nullopt;
    max_bytes -= bytes;
  }

  ArrayList outputs;
  if (!executor.RunOp(*node.record(), node.attrs(), {}, inputs, outputs).ok())
    return std::nullopt;
  for (Array& output : outputs) {
    absl::StatusOr<Array> on_host = output.OnHost();
    if (!on_host.ok()) return std::nullopt;
    output = *std::move(on_host);
  }
  return outputs;
}

}  // namespace unified
