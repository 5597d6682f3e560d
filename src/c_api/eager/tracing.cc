// Our additions to the unified API.

#include <string>
#include <utility>

#include "absl/functional/function_ref.h"
#include "c_api/attr_values.h"
#include "c_api/buffer.h"
#include "c_api/eager/handle.h"
#include "c_api/eager/op.h"
#include "c_api/eager/unified.h"
#include "c_api/graphs/function.h"
#include "c_api/status.h"
#include "c_api/tensor.h"
#include "core/status.h"
#include "unified_api/c_tracing.h"
#include "unified_api/function.h"
#include "unified_api/tracing_context.h"

namespace unified::c_api {
namespace {

void SetAttr(TF_AbstractOp* op, const char* name, TF_Status* status,
             absl::FunctionRef<AttrOr()> make) {
  Guard(status, [&]() -> absl::Status {
    UNIFIED_REQUIRE_NON_NULL(op, name);
    UNIFIED_ASSIGN_OR_RETURN(AttrValue value, make());
    return op->inner->SetAttr(name, std::move(value));
  });
}

absl::StatusOr<FunctionAttr> ToFunctionAttr(
    const TF_AbstractFunction* function) {
  UNIFIED_REQUIRE_NON_NULL(function);
  return FunctionAttr{function->function->name(), function->function};
}

absl::StatusOr<ExportOptions> ToExportOptions(int flags) {
  if ((flags & ~(TFU_EXPORT_TEXT | TFU_EXPORT_INLINE_CALLS)) != 0) {
    return InvalidArgument(flags, " is not a combination of TFU_EXPORT flags");
  }
  return ExportOptions{.encoding = (flags & TFU_EXPORT_TEXT) != 0
                                       ? Encoding::kText
                                       : Encoding::kBinary,
                       .inline_calls = (flags & TFU_EXPORT_INLINE_CALLS) != 0};
}

}  // namespace

extern "C" {

TF_AbstractTensor* TFU_NewConstant(const TF_Tensor* value, TF_Status* status) {
  return WrapAbstract(
      UnwrapAsIs(Guard(status, [&] { return NewHandle(CopyValue(value)); })));
}

TF_DataType TFU_TensorType(const TF_AbstractTensor* tensor) {
  return FromDType(tensor == nullptr ? DType::kInvalid
                                     : UnwrapAsIs(tensor)->dtype());
}

TF_Shape TFU_TensorShape(const TF_AbstractTensor* tensor) {
  if (tensor == nullptr) return {-1, nullptr};
  const Shape& shape = UnwrapAsIs(tensor)->shape();
  return {shape.rank(), const_cast<int64_t*>(shape.dims().data())};
}

TF_ExecutionContext* TFU_CreateNestedFunction(const char* name,
                                              TF_ExecutionContext* outer,
                                              TF_Status* status) {
  return Guard(status, [&]() -> absl::StatusOr<TF_ExecutionContext*> {
    UNIFIED_REQUIRE_NON_NULL(outer);
    return BeginTrace(name, outer);
  });
}

TF_AbstractTensor* TFU_AddNamedParameter(TF_ExecutionContext* context,
                                         const char* name, TF_DataType dtype,
                                         TF_Shape shape, TF_Status* status) {
  return Guard(status, [&]() -> absl::StatusOr<TF_AbstractTensor*> {
    UNIFIED_REQUIRE_NON_NULL(name);
    return AddParameter(context, name, dtype, shape);
  });
}

TF_AbstractFunction* TFU_FinalizeFunction(TF_ExecutionContext* context,
                                          TF_AbstractTensor* const* results,
                                          const char* const* names, int count,
                                          TF_Status* status) {
  return Guard(status,
               [&] { return EndTrace(context, results, names, count); });
}

void TFU_OpSetCallee(TF_AbstractOp* op, const TF_AbstractFunction* function,
                     TF_Status* status) {
  Guard(status, [&]() -> absl::Status {
    UNIFIED_REQUIRE_NON_NULL(op, function);
    return op->inner->ResetToCall(function->function);
  });
}

void TFU_OpMaybeSetName(TF_AbstractOp* op, const char* name,
                        TF_Status* status) {
  Guard(status, [&]() -> absl::Status {
    UNIFIED_REQUIRE_NON_NULL(op, name);
    return MaybeSetOpName(*op->inner, name);
  });
}

void TFU_OpSetLocation(TF_AbstractOp* op, const char* file, int line,
                       TF_Status* status) {
  Guard(status, [&]() -> absl::Status {
    UNIFIED_REQUIRE_NON_NULL(op, file);
    op->inner->set_location({file, line});
    return absl::OkStatus();
  });
}

void TFU_OpAddInput(TF_AbstractOp* op, TF_AbstractTensor* input,
                    TF_Status* status) {
  Guard(status, [&] { return AddInput(op, input); });
}

void TFU_OpAddInputList(TF_AbstractOp* op, TF_AbstractTensor* const* inputs,
                        int count, TF_Status* status) {
  Guard(status, [&] { return AddInputList(op, inputs, count); });
}

void TFU_OpSetAttrString(TF_AbstractOp* op, const char* name, const void* value,
                         size_t length, TF_Status* status) {
  SetAttr(op, name, status, [&] { return StringAttr(value, length); });
}

void TFU_OpSetAttrInt(TF_AbstractOp* op, const char* name, int64_t value,
                      TF_Status* status) {
  SetAttr(op, name, status, [&] { return AttrValue(value); });
}

void TFU_OpSetAttrFloat(TF_AbstractOp* op, const char* name, float value,
                        TF_Status* status) {
  SetAttr(op, name, status, [&] { return AttrValue(value); });
}

void TFU_OpSetAttrBool(TF_AbstractOp* op, const char* name, bool value,
                       TF_Status* status) {
  SetAttr(op, name, status, [&] { return AttrValue(value); });
}

void TFU_OpSetAttrType(TF_AbstractOp* op, const char* name, TF_DataType value,
                       TF_Status* status) {
  SetAttr(op, name, status, [&] { return AttrValue(ToDType(value)); });
}

void TFU_OpSetAttrShape(TF_AbstractOp* op, const char* name, TF_Shape value,
                        TF_Status* status) {
  SetAttr(op, name, status, [&]() -> AttrOr { return ToPartialShape(value); });
}

void TFU_OpSetAttrTensor(TF_AbstractOp* op, const char* name,
                         const TF_Tensor* value, TF_Status* status) {
  SetAttr(op, name, status, [&] { return TensorAttr(value); });
}

void TFU_OpSetAttrFunction(TF_AbstractOp* op, const char* name,
                           const TF_AbstractFunction* value,
                           TF_Status* status) {
  SetAttr(op, name, status, [&]() -> AttrOr { return ToFunctionAttr(value); });
}

void TFU_OpSetAttrStringList(TF_AbstractOp* op, const char* name,
                             const void* const* values, const size_t* lengths,
                             int count, TF_Status* status) {
  SetAttr(op, name, status,
          [&] { return StringListAttr(values, lengths, count); });
}

void TFU_OpSetAttrIntList(TF_AbstractOp* op, const char* name,
                          const int64_t* values, int count, TF_Status* status) {
  SetAttr(op, name, status, [&] { return IntListAttr(values, count); });
}

void TFU_OpSetAttrFloatList(TF_AbstractOp* op, const char* name,
                            const float* values, int count, TF_Status* status) {
  SetAttr(op, name, status, [&] { return FloatListAttr(values, count); });
}

void TFU_OpSetAttrBoolList(TF_AbstractOp* op, const char* name,
                           const unsigned char* values, int count,
                           TF_Status* status) {
  SetAttr(op, name, status, [&] { return BoolListAttr(values, count); });
}

void TFU_OpSetAttrTypeList(TF_AbstractOp* op, const char* name,
                           const TF_DataType* values, int count,
                           TF_Status* status) {
  SetAttr(op, name, status, [&] { return TypeListAttr(values, count); });
}

void TFU_OpSetAttrShapeList(TF_AbstractOp* op, const char* name,
                            const TF_Shape* values, int count,
                            TF_Status* status) {
  SetAttr(op, name, status, [&] {
    return ListAttr<Shape>(values, count,
                           [&](int i) { return ToPartialShape(values[i]); });
  });
}

void TFU_OpSetAttrTensorList(TF_AbstractOp* op, const char* name,
                             TF_Tensor* const* values, int count,
                             TF_Status* status) {
  SetAttr(op, name, status, [&] { return TensorListAttr(values, count); });
}

void TFU_OpSetAttrFunctionList(TF_AbstractOp* op, const char* name,
                               TF_AbstractFunction* const* values, int count,
                               TF_Status* status) {
  SetAttr(op, name, status, [&] {
    return ListAttr<FunctionAttr>(
        values, count, [&](int i) { return ToFunctionAttr(values[i]); });
  });
}

void TFU_FunctionToGraphDef(const TF_AbstractFunction* function, int flags,
                            TF_Buffer* buffer, TF_Status* status) {
  Guard(status, [&]() -> absl::Status {
    UNIFIED_REQUIRE_NON_NULL(function, buffer);
    UNIFIED_ASSIGN_OR_RETURN(const auto options, ToExportOptions(flags));
    return FillBuffer(Function(function->function).ToGraphDef(options), buffer);
  });
}

void TFU_SaveFunction(const TF_AbstractFunction* function, int flags,
                      const char* path, TF_Status* status) {
  Guard(status, [&]() -> absl::Status {
    UNIFIED_REQUIRE_NON_NULL(function, path);
    UNIFIED_ASSIGN_OR_RETURN(const auto options, ToExportOptions(flags));
    Function(function->function).Save(path, options);
    return absl::OkStatus();
  });
}

TF_Function* TFU_ToFunction(const TF_AbstractFunction* function,
                            TF_Status* status) {
  return Guard(status, [&]() -> absl::StatusOr<TF_Function*> {
    UNIFIED_REQUIRE_NON_NULL(function);
    UNIFIED_ASSIGN_OR_RETURN(auto graph, AsGraphFunction(function->function));
    return new TF_Function{std::move(graph)};
  });
}

TF_AbstractFunction* TFU_ToAbstractFunction(const TF_Function* function,
                                            TF_Status* status) {
  return Guard(status, [&]() -> absl::StatusOr<TF_AbstractFunction*> {
    UNIFIED_REQUIRE_NON_NULL(function);
    return new TF_AbstractFunction{function->function};
  });
}

}  // extern "C"
}  // namespace unified::c_api
