// TensorFlow's unified API.

#include "c_api/eager/unified.h"

#include <optional>
#include <string>
#include <utility>

#include "absl/cleanup/cleanup.h"
#include "absl/container/inlined_vector.h"
#include "c_api/eager/executor.h"
#include "c_api/eager/handle.h"
#include "c_api/eager/op.h"
#include "c_api/eager/queued_op.h"
#include "c_api/status.h"
#include "c_api/tensor.h"
#include "core/status.h"
#include "unified_api/casting.h"
#include "unified_api/eager_context.h"
#include "unified_api/tracing_context.h"

struct TF_OutputList {
  absl::InlinedVector<TF_AbstractTensor*, 4> tensors;
  // How many outputs the caller expects at most, if it has said.
  std::optional<int> slots;
};

namespace unified::c_api {
namespace {

// Takes over the caller's reference to a trace, and to nothing else.
TF_ExecutionContext::Owner AdoptIfTrace(TF_ExecutionContext* context) {
  if (context == nullptr || !isa<TracingContext>(*context->inner))
    return nullptr;
  return context->TakeFromCaller();
}

absl::Status ExecuteInto(AbstractOperation& operation, TF_OutputList& list) {
  UNIFIED_ASSIGN_OR_RETURN(const int count, operation.NumOutputs());
  if (list.slots && count > *list.slots) {
    return TooFewSlots(operation, count, *list.slots);
  }
  list.tensors.reserve(count);
  absl::StatusOr<HandleList> results = operation.Execute();
  if (!results.ok()) return results.status();
  list.tensors.resize(0);  // Unlike clear(), this keeps the memory.
  for (Handle& result : *results) {
    list.tensors.push_back(WrapAbstract(std::move(result).Detach()));
  }
  return absl::OkStatus();
}

}  // namespace

absl::StatusOr<Shape> ToPartialShape(TF_Shape shape) {
  if (shape.num_dims < -1) {
    return InvalidArgument("a rank is -1 if it is unknown, and never ",
                           shape.num_dims);
  }
  return ToPartialShape(shape.dim_sizes, shape.num_dims);
}

absl::StatusOr<TF_ExecutionContext*> BeginTrace(const char* name,
                                                TF_ExecutionContext* outer) {
  UNIFIED_REQUIRE_NON_NULL(name);
  const auto context = std::make_shared<TF_ExecutionContext>();
  if (outer != nullptr) UNIFIED_RETURN_IF_ERROR(context->SetOuter(*outer));
  UNIFIED_ASSIGN_OR_RETURN(
      context->inner,
      CreateTracingContext(name,
                           outer == nullptr ? nullptr : outer->inner.get()));
  context->HandToCaller();
  return context.get();
}

absl::StatusOr<TF_AbstractTensor*> AddParameter(TF_ExecutionContext* context,
                                                std::string_view name,
                                                TF_DataType dtype,
                                                TF_Shape shape) {
  UNIFIED_REQUIRE_NON_NULL(context);
  auto* trace = dyn_cast<TracingContext>(&context->inner->innermost());
  if (trace == nullptr) {
    return InvalidArgument(
        "only a trace has parameters; this context is eager");
  }
  Spec spec{.dtype = ToDType(dtype), .name = std::string(name)};
  UNIFIED_ASSIGN_OR_RETURN(spec.shape, ToPartialShape(shape));
  UNIFIED_ASSIGN_OR_RETURN(Handle parameter, trace->AddParameter(spec));
  return WrapAbstract(std::move(parameter).Detach());
}

absl::StatusOr<TF_AbstractFunction*> EndTrace(TF_ExecutionContext* context,
                                              TF_AbstractTensor* const* results,
                                              const char* const* names,
                                              int count) {
  const TF_ExecutionContext::Owner consumed = AdoptIfTrace(context);
  UNIFIED_REQUIRE_NON_NULL(context);
  UNIFIED_REQUIRE_ARRAY(results, count);
  OutputList outputs;
  for (int i = 0; i < count; ++i) {
    outputs.outputs.push_back(ShareHandle(results[i]));
    if (names == nullptr) continue;
    UNIFIED_REQUIRE_NON_NULL(names[i]);
    outputs.names.emplace_back(names[i]);
  }
  UNIFIED_ASSIGN_OR_RETURN(FunctionPtr function,
                           Finalize(*context->inner, outputs));
  return new TF_AbstractFunction{std::move(function)};
}

extern "C" {

TF_ExecutionContext* TF_NewEagerExecutionContext(TFE_ContextOptions* options,
                                                 TF_Status* status) {
  return TFE_NewContext(options, status);
}

void TF_DeleteExecutionContext(TF_ExecutionContext* context) {
  if (context == nullptr) return;
  if (isa<EagerContext>(*context->inner)) {
    TFE_DeleteContext(static_cast<TFE_Context*>(context));
  } else {
    context->TakeFromCaller();
  }
}

TFE_Context* TF_ExecutionContextGetTFEContext(TF_ExecutionContext* context,
                                              TF_Status* status) {
  return Guard(status, [&]() -> absl::StatusOr<TFE_Context*> {
    UNIFIED_REQUIRE_NON_NULL(context);
    if (TFE_Context* eager = context->EagerUnderTapes()) return eager;
    return InvalidArgument("the context is a trace, not an eager context");
  });
}

TF_AbstractTensor* TF_CreateAbstractTensorFromEagerTensor(
    TFE_TensorHandle* handle, TF_Status* status) {
  return Guard(status, [&]() -> absl::StatusOr<TF_AbstractTensor*> {
    UNIFIED_REQUIRE_NON_NULL(handle);
    return WrapAbstract(UnwrapAsIs(handle));
  });
}

TFE_TensorHandle* TF_AbstractTensorGetEagerTensor(TF_AbstractTensor* tensor,
                                                  TF_Status* status) {
  return Guard(status, [&]() -> absl::StatusOr<TFE_TensorHandle*> {
    UNIFIED_REQUIRE_NON_NULL(tensor);
    if (isa<TracingTensorHandle>(UnwrapAsIs(tensor))) {
      return InvalidArgument("the tensor belongs to a trace, and has no value");
    }
    return WrapEager(UnwrapAsIs(tensor));
  });
}

void TF_DeleteAbstractTensor(TF_AbstractTensor* tensor) {
  Handle::Adopt(UnwrapAsIs(tensor));
}

void TF_SetTracingImplementation(const char* name, TF_Status* status) {
  Guard(status, [&]() -> absl::Status {
    UNIFIED_REQUIRE_NON_NULL(name);
    const absl::Status chosen = SetDefaultTracingEngine(name);
    return chosen.ok() ? chosen : InvalidArgument(chosen.message());
  });
}

TF_ExecutionContext* TF_CreateFunction(const char* name, TF_Status* status) {
  return Guard(status, [&] { return BeginTrace(name, nullptr); });
}

TF_AbstractTensor* TF_AddFunctionParameter(TF_ExecutionContext* context,
                                           TF_DataType dtype, TF_Shape shape,
                                           TF_Status* status) {
  return Guard(status, [&] { return AddParameter(context, "", dtype, shape); });
}

TF_AbstractFunction* TF_FinalizeFunction(TF_ExecutionContext* context,
                                         TF_OutputList* results,
                                         TF_Status* status) {
  return Guard(status, [&]() -> absl::StatusOr<TF_AbstractFunction*> {
    if (results == nullptr) AdoptIfTrace(context);
    UNIFIED_REQUIRE_NON_NULL(results);
    return EndTrace(context, results->tensors.data(), nullptr,
                    TF_OutputListNumOutputs(results));
  });
}

void TF_DeleteAbstractFunction(TF_AbstractFunction* function) {
  delete function;
}

void TF_ExecutionContextRegisterFunction(TF_ExecutionContext* context,
                                         TF_AbstractFunction* function,
                                         TF_Status* status) {
  Guard(status, [&]() -> absl::Status {
    UNIFIED_REQUIRE_NON_NULL(context, function);
    return context->inner->RegisterFunction(function->function);
  });
}

TF_AbstractOp* TF_NewAbstractOp(TF_ExecutionContext* context) {
  return context == nullptr ? nullptr : NewOrNull<TF_AbstractOp>(context);
}

void TF_DeleteAbstractOp(TF_AbstractOp* op) { delete op; }

void TF_AbstractOpSetOpType(TF_AbstractOp* op, const char* type,
                            TF_Status* status) {
  Guard(status, [&]() -> absl::Status {
    UNIFIED_REQUIRE_NON_NULL(op, type);
    return op->inner->Reset(type);
  });
}

void TF_AbstractOpSetOpName(TF_AbstractOp* op, const char* name,
                            TF_Status* status) {
  Guard(status, [&]() -> absl::Status {
    UNIFIED_REQUIRE_NON_NULL(op, name);
    if (!isa<TracingContext>(op->context->inner->innermost())) {
      return InvalidArgument("only an op of a trace has a name; this is eager");
    }
    return MaybeSetOpName(*op->inner, name);
  });
}

void TF_AbstractOpSetAttrType(TF_AbstractOp* op, const char* attr_name,
                              TF_DataType value, TF_Status* status) {
  Guard(status, [&]() -> absl::Status {
    UNIFIED_REQUIRE_NON_NULL(op, attr_name);
    return SetAttrLeniently(*op->inner, attr_name, ToDType(value));
  });
}

void TF_ExecuteOperation(TF_AbstractOp* op, int num_inputs,
                         TF_AbstractTensor* const* inputs,
                         TF_OutputList* outputs, TF_Status* status) {
  Guard(status, [&]() -> absl::Status {
    UNIFIED_REQUIRE_NON_NULL(op, outputs);
    UNIFIED_REQUIRE_ARRAY(inputs, num_inputs);
    const absl::Cleanup drop_inputs = [&] { op->inner->ClearInputs(); };
    for (int i = 0; i < num_inputs; ++i) {
      UNIFIED_RETURN_IF_ERROR(op->inner->AddInput(ShareHandle(inputs[i])));
    }
    if (Executors::AreInUse()) UNIFIED_RETURN_IF_ERROR(CatchUp(*op));
    return ExecuteInto(*op->inner, *outputs);
  });
}

TF_OutputList* TF_NewOutputList() { return NewOrNull<TF_OutputList>(); }

void TF_DeleteOutputList(TF_OutputList* list) { delete list; }

void TF_OutputListSetNumOutputs(TF_OutputList* list, int num_outputs,
                                TF_Status* status) {
  Guard(status, [&]() -> absl::Status {
    UNIFIED_REQUIRE_NON_NULL(list);
    if (num_outputs < 0 || num_outputs > kMostEmptySlots) {
      return InvalidArgument("a list cannot have ", num_outputs,
                             " outputs; it takes 0 to ", kMostEmptySlots);
    }
    list->tensors.assign(static_cast<size_t>(num_outputs), nullptr);
    list->slots = num_outputs;
    return absl::OkStatus();
  });
}

int TF_OutputListNumOutputs(TF_OutputList* list) {
  return list == nullptr ? 0 : static_cast<int>(list->tensors.size());
}

TF_AbstractTensor* TF_OutputListGet(TF_OutputList* list, int index) {
  if (index < 0 || index >= TF_OutputListNumOutputs(list)) return nullptr;
  return list->tensors[index];
}

void TF_OutputListPushBack(TF_OutputList* list, TF_AbstractTensor* tensor,
                           TF_Status* status) {
  Guard(status, [&]() -> absl::Status {
    UNIFIED_REQUIRE_NON_NULL(list, tensor);
    list->tensors.push_back(tensor);
    return absl::OkStatus();
  });
}

}  // extern "C"
}  // namespace unified::c_api
