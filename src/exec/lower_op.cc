#include "exec/lower_op.h"

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <utility>
#include <vector>

#include "core/dtypes.h"
#include "core/limits.h"
#include "core/memory/memory_charge.h"
#include "core/object.h"
#include "core/program/lowering.h"
#include "core/status.h"
#include "core/system/float_mode.h"

namespace unified {
namespace {

absl::Status CheckComputable(const OpRecord& record,
                             const TensorInfos& outputs) {
  if (!record.lowering && !record.kernel) {
    return NotFound("it calls a function that is not defined");
  }
  for (const TensorInfo& output : outputs) {
    if (IsObjectType(output.dtype)) {
      if (output.shape.rank() <= 0) continue;
      return Unimplemented("tensors of dtype ", output.dtype,
                           " can only be scalars, not of shape ", output.shape);
    }
    if (ElementSize(output.dtype) == 0) {
      return Unimplemented("tensors of dtype ", output.dtype,
                           " are not supported");
    }
    // Also where a plan would only make a view, as the op alone would fail.
    const int64_t bytes = output.shape.num_elements() *
                          static_cast<int64_t>(ElementSize(output.dtype));
    if (bytes > LimitsScope::InForce().tensor_bytes &&
        !record.takes_functions) {
      return CheckRoomFor(bytes, 1, Cat(output.dtype, output.shape));
    }
  }
  return absl::OkStatus();
}

// The inputs as a shape rule sees them.
class InputInfos {
 public:
  InputInfos(absl::Span<const OpInput> inputs, const Program& program) {
    for (const auto& [view, value, inferred] : inputs) {
      TensorInfo& info = infos_.emplace_back(
          value != nullptr ? TensorInfo::OfConstant(*value)
                           : TensorInfo{view.dtype, Shape(view.dims)});
      info.contents = program.storages[view.storage].contents;
      if (inferred != nullptr && inferred->shape == info.shape) {
        info.value = inferred->value;
        info.ints = inferred->ints;
      }
    }
    for (const TensorInfo& info : infos_) pointers_.push_back(&info);
  }
  InputInfos(const InputInfos&) = delete;
  InputInfos& operator=(const InputInfos&) = delete;

  absl::Span<const TensorInfo* const> all() const { return pointers_; }

 private:
  absl::InlinedVector<TensorInfo, 3> infos_;
  absl::InlinedVector<const TensorInfo*, 3> pointers_;
};

void EmitHostStep(const OpRecord& record, const TensorInfos& infos,
                  Lowering& lowering, Program& program) {
  std::vector<View> inputs;
  for (const View& input : lowering.inputs())
    inputs.push_back(lowering.Whole(input));
  std::vector<View> outputs;
  for (const TensorInfo& info : infos) {
    // What functions declare of their results is not checked when they run.
    outputs.push_back(info.shape.is_full() && !record.takes_functions
                          ? program.AddTemporary(info.dtype, info.shape.dims())
                          : program.AddUnsizedTemporary(info.dtype));
    lowering.set_output(static_cast<int>(outputs.size()) - 1, outputs.back());
    // A variable holds what it was last given, whatever its handle declares.
    if (info.dtype == kVariant)
      program.storages.back().contents = info.contents;
  }
  lowering.Emit(HostPrimitive{&record, lowering.attrs()}, std::move(inputs),
                std::move(outputs));
}

// Kernels would take the objects for plain elements.
absl::Status CheckNoObjects(absl::Span<const Step> steps) {
  for (const Step& step : steps) {
    if (std::holds_alternative<HostPrimitive>(step.primitive)) continue;
    for (const std::vector<View>* views : {&step.inputs, &step.outputs}) {
      for (const View& view : *views) {
        if (!IsObjectType(view.dtype)) continue;
        return Unimplemented("it cannot compute with tensors of dtype ",
                             view.dtype);
      }
    }
  }
  return absl::OkStatus();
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

bool MayReshapeVariables(const OpRecord& record, const AttrMap& attrs,
                         absl::Span<const OpInput> inputs,
                         const Program& program) {
  if (record.takes_functions) return record.signature.is_stateful;
  if (!record.reshapes_variables) return false;
  const InputInfos infos(inputs, program);
  TensorInfos outputs;
  return record.reshapes_variables(ShapeContext(attrs, infos.all(), outputs));
}

absl::StatusOr<std::vector<View>> LowerOp(const OpRecord& record,
                                          const AttrMap& attrs,
                                          absl::Span<const OpInput> inputs,
                                          int origin, Program& program) {
  const DefaultFloatMode float_mode;
  absl::InlinedVector<View, 3> views;
  for (const OpInput& input : inputs) views.push_back(input.view);
  const InputInfos infos(inputs, program);

  TensorInfos output_infos;
  UNIFIED_RETURN_IF_ERROR(
      InferActualOutputs(record, attrs, infos.all(), output_infos));
  UNIFIED_RETURN_IF_ERROR(CheckComputable(record, output_infos));

  const size_t steps_before = program.steps.size();
  std::vector<View> outputs(output_infos.size());
  Lowering lowering(program, origin, attrs, views, infos.all(), output_infos,
                    absl::MakeSpan(outputs));
  absl::Status status;
  const bool needs_kernel =
      record.kernel && std::ranges::any_of(views, IsObjectType, &View::dtype);
  if (record.lowering && !needs_kernel) {
    status = record.lowering(lowering);
    if (status.ok()) status = CheckLowered(output_infos, outputs);
    status.Update(
        CheckNoObjects(absl::MakeSpan(program.steps).subspan(steps_before)));
  } else {
    EmitHostStep(record, output_infos, lowering, program);
  }
  status.Update(std::exchange(program.status, absl::OkStatus()));
  if (status.ok()) return outputs;
  program.steps.resize(steps_before);
  return status;
}

}  // namespace unified
