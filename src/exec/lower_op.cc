#include "exec/lower_op.h"

#include <algorithm>
#include <cstddef>
#include <memory>
#include <utility>
#include <vector>

#include "core/dtypes.h"
#include "core/lowering.h"
#include "core/status.h"

namespace unified {
namespace {

absl::Status CheckComputable(const OpRecord& record,
                             const TensorInfos& outputs) {
  if (!record.lowering && !record.kernel) {
    return NotFound("it calls a function that is not defined");
  }
  for (const TensorInfo& output : outputs) {
    if (ElementSize(output.dtype) == 0) {
      return Unimplemented("tensors of dtype ", output.dtype,
                           " are not supported");
    }
  }
  return absl::OkStatus();
}

void EmitHostStep(const OpRecord& record, const TensorInfos& infos,
                  Lowering& lowering, Program& program) {
  std::vector<View> inputs;
  for (const View& input : lowering.inputs())
    inputs.push_back(lowering.Whole(input));
  std::vector<View> outputs;
  for (const TensorInfo& info : infos) {
    outputs.push_back(info.shape.is_full()
                          ? program.AddTemporary(info.dtype, info.shape.dims())
                          : program.AddUnsizedTemporary(info.dtype));
    lowering.set_output(static_cast<int>(outputs.size()) - 1, outputs.back());
  }
  lowering.Emit(HostPrimitive{&record, lowering.attrs()}, std::move(inputs),
                std::move(outputs));
}

// A lowering that broke its shape rule's word would make kernels overrun.
absl::Status CheckLowered(const TensorInfos& infos,
                          const std::vector<View>& outputs) {
  for (size_t i = 0; i < outputs.size(); ++i) {
    if (outputs[i].dtype != infos[i].dtype ||
        Shape(outputs[i].dims) != infos[i].shape) {
      return Internal("output ", i, " was lowered to ", outputs[i].dtype,
                      Shape(outputs[i].dims), ", but the shape rule gave ",
                      infos[i].dtype, infos[i].shape);
    }
  }
  return absl::OkStatus();
}

}  // namespace

absl::Status InferActualOutputs(const OpRecord& record, const AttrMap& attrs,
                                absl::Span<const TensorInfo* const> inputs,
                                TensorInfos& outputs) {
  UNIFIED_ASSIGN_OR_RETURN(const DTypeList wanted,
                           ArgTypes(record.signature.inputs, attrs));
  if (!std::ranges::equal(inputs, wanted, {}, &TensorInfo::dtype, WithoutRef)) {
    return InvalidArgument("the inputs must be (", Join(wanted), ")");
  }
  return InferOutputs(record, attrs, inputs, outputs);
}

absl::StatusOr<std::vector<View>> LowerOp(const OpRecord& record,
                                          const AttrMap& attrs,
                                          absl::Span<const OpInput> inputs,
                                          int origin, Program& program) {
  absl::InlinedVector<View, 3> views;
  absl::InlinedVector<TensorInfo, 3> infos;
  for (const auto& [view, value] : inputs) {
    views.push_back(view);
    infos.push_back(value != nullptr
                        ? TensorInfo::OfConstant(*value)
                        : TensorInfo{view.dtype, Shape(view.dims)});
  }
  absl::InlinedVector<const TensorInfo*, 3> info_pointers;
  for (const TensorInfo& info : infos) info_pointers.push_back(&info);

  TensorInfos output_infos;
  UNIFIED_RETURN_IF_ERROR(
      InferActualOutputs(record, attrs, info_pointers, output_infos));
  UNIFIED_RETURN_IF_ERROR(CheckComputable(record, output_infos));

  const size_t steps_before = program.steps.size();
  std::vector<View> outputs(output_infos.size());
  Lowering lowering(program, origin, attrs, views, info_pointers, output_infos,
                    absl::MakeSpan(outputs));
  absl::Status status;
  if (record.lowering) {
    status = record.lowering(lowering);
    if (status.ok()) status = CheckLowered(output_infos, outputs);
  } else {
    EmitHostStep(record, output_infos, lowering, program);
  }
  status.Update(std::exchange(program.status, absl::OkStatus()));
  if (status.ok()) return outputs;
  program.steps.resize(steps_before);
  return status;
}

}  // namespace unified
