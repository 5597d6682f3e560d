// What the compute function of a kernel may ask and do.

#include <algorithm>
#include <cstdint>
#include <string>
#include <utility>
#include <vector>

#include "c_api/custom_ops/kernel.h"
#include "c_api/status.h"
#include "c_api/strings.h"
#include "core/device_name.h"
#include "graph/graph_def.h"

namespace unified::c_api {
namespace {

absl::Span<const Array> InputsOf(const TF_OpKernelContext& ctx) {
  return ctx.run.context().inputs();
}

// For the functions that have no status: a bad index fails the run.
bool HasPosition(TF_OpKernelContext& ctx, int64_t i, size_t count,
                 std::string_view noun) {
  GuardInto(ctx.failure, [&] { return CheckPosition(i, count, noun); });
  return i >= 0 && std::cmp_less(i, count);
}

// The flattened positions of the argument `name`; both -1 if there is none.
std::pair<int, int> RangeOf(std::string_view name,
                            const std::vector<ArgSpec>& args,
                            const AttrMap& attrs) {
  int start = 0;
  for (const ArgSpec& arg : args) {
    const int stop = start + ArgLength(arg, attrs).value_or(0);
    if (arg.name == name) return {start, stop};
    start = stop;
  }
  return {-1, -1};
}

bool IsHostMemory(const TF_OpKernelContext& ctx,
                  const std::vector<ArgSpec>& args, int i, DType dtype) {
  const auto holds_it = [&](const std::string& name) {
    const auto [start, stop] = RangeOf(name, args, ctx.node.attrs);
    return start <= i && i < stop;
  };
  return dtype == kString || dtype == kResource ||
         std::ranges::any_of(ctx.offer.host_memory_args, holds_it);
}

absl::StatusOr<TF_Tensor> Allocate(DType dtype, const int64_t* dims,
                                   int num_dims) {
  UNIFIED_ASSIGN_OR_RETURN(Shape shape, ToPartialShape(dims, num_dims));
  UNIFIED_ASSIGN_OR_RETURN(Array array,
                           Array::Allocate(dtype, std::move(shape)));
  if (dtype != kString) return ToTensor(std::move(array));
  UNIFIED_ASSIGN_OR_RETURN(
      Array cells,
      AllocateStringCells(array.num_elements() * sizeof(TF_TString)));
  return TF_Tensor{kString, array.shape(), std::move(cells), false};
}

// FinishRun checks it: a kernel that ignores the status must not meet null.
absl::StatusOr<TF_Tensor*> AllocateOutput(TF_OpKernelContext& ctx, int i,
                                          DType dtype, const int64_t* dims,
                                          int num_dims) {
  UNIFIED_RETURN_IF_ERROR(CheckPosition(i, ctx.outputs.size(), "output"));
  UNIFIED_ASSIGN_OR_RETURN(ctx.outputs[i], Allocate(dtype, dims, num_dims));
  return new TF_Tensor(*ctx.outputs[i]);
}

// Without a copy if the library has made it as it is.
absl::StatusOr<Array> ValueOf(const TF_Tensor& tensor) {
  const Array& memory = tensor.memory;
  if (memory.dtype() == tensor.dtype && memory.shape() == tensor.shape) {
    return memory;
  }
  return ShareValue(&tensor);
}

}  // namespace

absl::Status FinishRun(TF_OpKernelContext& context) {
  UNIFIED_RETURN_IF_ERROR(context.failure);
  for (int i = 0; i < std::ssize(context.outputs); ++i) {
    if (!context.outputs[i]) continue;
    UNIFIED_ASSIGN_OR_RETURN(Array value, ValueOf(*context.outputs[i]));
    UNIFIED_RETURN_IF_ERROR(context.run.SetOutput(i, std::move(value)));
  }
  return absl::OkStatus();
}

extern "C" {

void TF_OpKernelContext_Failure(TF_OpKernelContext* ctx, TF_Status* status) {
  if (ctx == nullptr) return;
  GuardInto(ctx->failure, [&] { return ReportedStatus(status); });
}

int TF_NumInputs(TF_OpKernelContext* ctx) {
  return ctx == nullptr ? 0 : static_cast<int>(InputsOf(*ctx).size());
}

int TF_NumOutputs(TF_OpKernelContext* ctx) {
  return ctx == nullptr ? 0 : static_cast<int>(ctx->outputs.size());
}

TF_DataType TF_InputDatatype(TF_OpKernelContext* ctx, int index) {
  const bool exists =
      ctx != nullptr && HasPosition(*ctx, index, TF_NumInputs(ctx), "input");
  return FromDType(exists ? InputsOf(*ctx)[index].dtype() : DType::kInvalid);
}

TF_DataType TF_ExpectedOutputDataType(TF_OpKernelContext* ctx, int i) {
  const bool exists =
      ctx != nullptr && HasPosition(*ctx, i, TF_NumOutputs(ctx), "output");
  return FromDType(exists ? ctx->run.expected()[i].dtype : DType::kInvalid);
}

bool TF_IsHostMemoryInput(TF_OpKernelContext* ctx, int i, TF_Status* status) {
  return Guard(status, [&]() -> absl::StatusOr<bool> {
    UNIFIED_REQUIRE_NON_NULL(ctx);
    UNIFIED_RETURN_IF_ERROR(CheckPosition(i, TF_NumInputs(ctx), "input"));
    return IsHostMemory(*ctx, ctx->run.record().signature.inputs, i,
                        InputsOf(*ctx)[i].dtype());
  });
}

bool TF_IsHostMemoryOutput(TF_OpKernelContext* ctx, int i, TF_Status* status) {
  return Guard(status, [&]() -> absl::StatusOr<bool> {
    UNIFIED_REQUIRE_NON_NULL(ctx);
    UNIFIED_RETURN_IF_ERROR(CheckPosition(i, TF_NumOutputs(ctx), "output"));
    return IsHostMemory(*ctx, ctx->run.record().signature.outputs, i,
                        ctx->run.expected()[i].dtype);
  });
}

void TF_GetInput(TF_OpKernelContext* ctx, int i, TF_Tensor** tensor,
                 TF_Status* status) {
  Guard(status, [&]() -> absl::Status {
    UNIFIED_REQUIRE_NON_NULL(ctx, tensor);
    UNIFIED_RETURN_IF_ERROR(CheckPosition(i, TF_NumInputs(ctx), "input"));
    UNIFIED_ASSIGN_OR_RETURN(Array input, InputsOf(*ctx)[i].OnHost());
    UNIFIED_ASSIGN_OR_RETURN(*tensor, NewTensor(std::move(input)));
    return absl::OkStatus();
  });
}

void TF_InputRange(TF_OpKernelContext* ctx, const char* name,
                   TF_InputRange_Args* args) {
  if (args == nullptr) return;
  args->start = args->stop = -1;
  Guard(args->status, [&]() -> absl::Status {
    UNIFIED_REQUIRE_NON_NULL(ctx, name);
    const auto [start, stop] =
        RangeOf(name, ctx->run.record().signature.inputs, ctx->node.attrs);
    if (start < 0) return InvalidArgument("the op has no input ", Quoted(name));
    args->start = start;
    args->stop = stop;
    return absl::OkStatus();
  });
}

TF_Tensor* TF_AllocateOutput(TF_OpKernelContext* context, int index,
                             TF_DataType dtype, const int64_t* dims,
                             int num_dims, size_t /*len*/, TF_Status* status) {
  return Guard(status, [&]() -> absl::StatusOr<TF_Tensor*> {
    UNIFIED_REQUIRE_NON_NULL(context);
    return AllocateOutput(*context, index, ToDType(dtype), dims, num_dims);
  });
}

TF_Tensor* TF_ForwardInputOrAllocateOutput(
    TF_OpKernelContext* context, const int* /*candidate_input_indices*/,
    int /*num_candidate_input_indices*/, int output_index,
    const int64_t* output_dims, int output_num_dims, int* forwarded_input,
    TF_Status* status) {
  if (forwarded_input != nullptr) *forwarded_input = -1;
  return Guard(status, [&]() -> absl::StatusOr<TF_Tensor*> {
    UNIFIED_REQUIRE_NON_NULL(context);
    const TensorInfos& expected = context->run.expected();
    UNIFIED_RETURN_IF_ERROR(
        CheckPosition(output_index, expected.size(), "output"));
    return AllocateOutput(*context, output_index, expected[output_index].dtype,
                          output_dims, output_num_dims);
  });
}

void TF_SetOutput(TF_OpKernelContext* ctx, int i, const TF_Tensor* tensor,
                  TF_Status* status) {
  Guard(status, [&]() -> absl::Status {
    UNIFIED_REQUIRE_NON_NULL(ctx);
    UNIFIED_RETURN_IF_ERROR(CheckPosition(i, TF_NumOutputs(ctx), "output"));
    UNIFIED_REQUIRE_NON_NULL(tensor);
    ctx->outputs[i] = *tensor;
    return absl::OkStatus();
  });
}

TF_Tensor* TF_GetMutableOutput(TF_OpKernelContext* ctx, int i,
                               TF_Status* status) {
  return Guard(status, [&]() -> absl::StatusOr<TF_Tensor*> {
    UNIFIED_REQUIRE_NON_NULL(ctx);
    UNIFIED_RETURN_IF_ERROR(CheckPosition(i, TF_NumOutputs(ctx), "output"));
    if (ctx->outputs[i]) return new TF_Tensor(*ctx->outputs[i]);
    return FailedPrecondition("output ", i, " has not been given yet");
  });
}

TF_Tensor* TF_AllocateTemp(TF_OpKernelContext* /*context*/, TF_DataType dtype,
                           const int64_t* dims, int num_dims,
                           TF_AllocatorAttributes* alloc_attrs,
                           TF_Status* status) {
  return Guard(status, [&]() -> absl::StatusOr<TF_Tensor*> {
    if (alloc_attrs != nullptr && alloc_attrs->struct_size == 0) {
      return InvalidArgument(
          "the struct_size of TF_AllocatorAttributes must be "
          "TF_ALLOCATOR_ATTRIBUTES_STRUCT_SIZE");
    }
    UNIFIED_ASSIGN_OR_RETURN(TF_Tensor tensor,
                             Allocate(ToDType(dtype), dims, num_dims));
    return new TF_Tensor(std::move(tensor));
  });
}

TF_StringView TF_GetOpKernelName(TF_OpKernelContext* ctx) {
  return ctx == nullptr ? ViewOf("") : ViewOf(ctx->node.name);
}

TF_StringView TF_GetOpKernelRequestedInput(TF_OpKernelContext* ctx,
                                           size_t index) {
  const bool exists =
      ctx != nullptr && HasPosition(*ctx, static_cast<int64_t>(index),
                                    ctx->node.inputs.size(), "input");
  return exists ? ViewOf(ctx->node.inputs[index]) : ViewOf("");
}

TF_StringView TF_GetDeviceName(TF_OpKernelContext* ctx) {
  return ctx == nullptr ? ViewOf("") : ViewOf(ctx->node.device);
}

TF_StringView TF_GetResourceMgrDefaultContainerName(
    TF_OpKernelContext* /*ctx*/) {
  return ViewOf(kDefaultContainer);
}

int TF_GetDeviceId(TF_OpKernelContext* ctx) {
  const auto id = [&]() -> absl::StatusOr<int> {
    UNIFIED_REQUIRE_NON_NULL(ctx);
    UNIFIED_ASSIGN_OR_RETURN(const DeviceName name,
                             DeviceName::Parse(ctx->node.device));
    return name.id.value_or(-1);
  };
  return Guard(nullptr, id, -1);
}

int TF_GetGraphDefVersion(TF_OpKernelContext* /*ctx*/) {
  return kGraphDefVersion;
}

int64_t TF_StepId(TF_OpKernelContext* ctx) {
  return ctx == nullptr ? 0 : ctx->step_id;
}

int64_t TF_GetStepId(TF_OpKernelContext* ctx) { return TF_StepId(ctx); }

uint64_t TF_GetFrameId(TF_OpKernelContext* /*ctx*/) { return 0; }

int64_t TF_GetIterId(TF_OpKernelContext* /*ctx*/) { return 0; }

}  // extern "C"
}  // namespace unified::c_api
