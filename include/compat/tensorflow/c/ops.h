// Registering an op and its shape function. kernels.h gives it kernels.

#ifndef TENSORFLOW_C_OPS_H_
#define TENSORFLOW_C_OPS_H_

#include <stdbool.h>
#include <stdint.h>
#include <stdlib.h>

#include "tensorflow/c/c_api_macros.h"
#include "tensorflow/c/tf_datatype.h"
#include "tensorflow/c/tf_status.h"

#ifdef __cplusplus
extern "C" {
#endif

typedef struct TF_OpDefinitionBuilder TF_OpDefinitionBuilder;
// One use of an op; valid until the shape function returns.
typedef struct TF_ShapeInferenceContext TF_ShapeInferenceContext;
// A shape and a size, known or not. They are values, and start unknown.
typedef struct TF_ShapeHandle TF_ShapeHandle;
typedef struct TF_DimensionHandle TF_DimensionHandle;

// A builder goes to exactly one of the two functions that follow. Its setters
// leave their errors to TF_RegisterOpDefinition.
TF_CAPI_EXPORT TF_OpDefinitionBuilder* TF_NewOpDefinitionBuilder(
    const char* op_name);
// Adds the op for the rest of the process, and frees the builder either way.
// TF_ALREADY_EXISTS if the name is taken.
TF_CAPI_EXPORT void TF_RegisterOpDefinition(TF_OpDefinitionBuilder* builder,
                                            TF_Status* status);
TF_CAPI_EXPORT void TF_DeleteOpDefinitionBuilder(
    TF_OpDefinitionBuilder* builder);

// "name: kind", then ">= minimum" and "= default" if wanted:
//   "rate: float = 0.5"   "T: {float, int32} = DT_FLOAT"   "U: numbertype"
//   "N: int >= 2"         "mode: {'wrap', 'clip'}"         "axes: list(int)"
// One that gives the length of a list has the minimum 1 unless it says another.
TF_CAPI_EXPORT void TF_OpDefinitionBuilderAddAttr(
    TF_OpDefinitionBuilder* builder, const char* attr_spec);
// "x: float", "x: T", "parts: N * T", or "args: Tin" for a list(type). A
// resource makes the op stateful. Ref(...) is TF_UNIMPLEMENTED.
TF_CAPI_EXPORT void TF_OpDefinitionBuilderAddInput(
    TF_OpDefinitionBuilder* builder, const char* input_spec);
TF_CAPI_EXPORT void TF_OpDefinitionBuilderAddOutput(
    TF_OpDefinitionBuilder* builder, const char* output_spec);

// A stateful op runs in program order. Any other may be dropped, merged with
// its equal, or run ahead.
TF_CAPI_EXPORT void TF_OpDefinitionBuilderSetIsStateful(
    TF_OpDefinitionBuilder* builder, bool is_stateful);

// These four show in the op's OpDef, and change nothing else.
TF_CAPI_EXPORT void TF_OpDefinitionBuilderSetIsCommutative(
    TF_OpDefinitionBuilder* builder, bool is_commutative);
TF_CAPI_EXPORT void TF_OpDefinitionBuilderSetIsAggregate(
    TF_OpDefinitionBuilder* builder, bool is_aggregate);
TF_CAPI_EXPORT void TF_OpDefinitionBuilderSetAllowsUninitializedInput(
    TF_OpDefinitionBuilder* builder, bool allows_uninitialized_input);
TF_CAPI_EXPORT void TF_OpDefinitionBuilderDeprecated(
    TF_OpDefinitionBuilder* builder, int version, const char* explanation);

// The function refuses inputs through its status, and sets the shapes of the
// outputs, which start unknown. It runs when a node is added and before each
// kernel, on any thread, and the kernel's outputs must fit what it says.
TF_CAPI_EXPORT void TF_OpDefinitionBuilderSetShapeInferenceFunction(
    TF_OpDefinitionBuilder* builder,
    void (*shape_inference_func)(TF_ShapeInferenceContext* ctx,
                                 TF_Status* status));

// Inputs and outputs are numbered with lists flattened.
TF_CAPI_EXPORT int64_t
TF_ShapeInferenceContextNumInputs(TF_ShapeInferenceContext* ctx);
TF_CAPI_EXPORT void TF_ShapeInferenceContextGetInput(
    TF_ShapeInferenceContext* ctx, int i, TF_ShapeHandle* handle,
    TF_Status* status);
TF_CAPI_EXPORT void TF_ShapeInferenceContextSetOutput(
    TF_ShapeInferenceContext* ctx, int i, TF_ShapeHandle* handle,
    TF_Status* status);
// Makes every output's shape unknown. It can serve as a shape function.
TF_CAPI_EXPORT void TF_ShapeInferenceContextSetUnknownShape(
    TF_ShapeInferenceContext* ctx, TF_Status* status);
TF_CAPI_EXPORT void TF_ShapeInferenceContext_GetAttrType(
    TF_ShapeInferenceContext* ctx, const char* attr_name, TF_DataType* val,
    TF_Status* status);

// The caller deletes what these three give.
TF_CAPI_EXPORT TF_ShapeHandle* TF_NewShapeHandle(void);
TF_CAPI_EXPORT TF_ShapeHandle* TF_ShapeInferenceContextScalar(
    TF_ShapeInferenceContext* ctx);
TF_CAPI_EXPORT TF_ShapeHandle* TF_ShapeInferenceContextVectorFromSize(
    TF_ShapeInferenceContext* ctx, size_t size);
TF_CAPI_EXPORT void TF_DeleteShapeHandle(TF_ShapeHandle* handle);

// -1 if it is unknown.
TF_CAPI_EXPORT int64_t TF_ShapeInferenceContextRank(
    TF_ShapeInferenceContext* ctx, TF_ShapeHandle* handle);
TF_CAPI_EXPORT int TF_ShapeInferenceContextRankKnown(
    TF_ShapeInferenceContext* ctx, TF_ShapeHandle* handle);

// In the next five, `result` may be an argument, and is unknown on failure.
// These three give the shape, unless its rank is known and does not fit.
TF_CAPI_EXPORT void TF_ShapeInferenceContextWithRank(
    TF_ShapeInferenceContext* ctx, TF_ShapeHandle* handle, int64_t rank,
    TF_ShapeHandle* result, TF_Status* status);
TF_CAPI_EXPORT void TF_ShapeInferenceContextWithRankAtLeast(
    TF_ShapeInferenceContext* ctx, TF_ShapeHandle* handle, int64_t rank,
    TF_ShapeHandle* result, TF_Status* status);
TF_CAPI_EXPORT void TF_ShapeInferenceContextWithRankAtMost(
    TF_ShapeInferenceContext* ctx, TF_ShapeHandle* handle, int64_t rank,
    TF_ShapeHandle* result, TF_Status* status);
// The axes in [start, end). A negative bound counts from the end, and one
// beyond the rank is the rank.
TF_CAPI_EXPORT void TF_ShapeInferenceContextSubshape(
    TF_ShapeInferenceContext* ctx, TF_ShapeHandle* shape_handle, int64_t start,
    int64_t end, TF_ShapeHandle* result, TF_Status* status);
TF_CAPI_EXPORT void TF_ShapeInferenceContextConcatenateShapes(
    TF_ShapeInferenceContext* ctx, TF_ShapeHandle* first,
    TF_ShapeHandle* second, TF_ShapeHandle* result, TF_Status* status);

TF_CAPI_EXPORT TF_DimensionHandle* TF_NewDimensionHandle(void);
TF_CAPI_EXPORT void TF_DeleteDimensionHandle(TF_DimensionHandle* handle);
// A negative axis counts from the end. One that is not there is unknown.
TF_CAPI_EXPORT void TF_ShapeInferenceContextDim(TF_ShapeInferenceContext* ctx,
                                                TF_ShapeHandle* shape_handle,
                                                int64_t i,
                                                TF_DimensionHandle* result);
TF_CAPI_EXPORT int TF_DimensionHandleValueKnown(TF_DimensionHandle* dim_handle);
// -1 if it is unknown.
TF_CAPI_EXPORT int64_t TF_DimensionHandleValue(TF_DimensionHandle* dim_handle);

#ifdef __cplusplus
}  // extern "C"
#endif

#endif  // TENSORFLOW_C_OPS_H_
