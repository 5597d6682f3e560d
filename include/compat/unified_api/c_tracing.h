// What TensorFlow's unified C API lacks for tracing a real model. These
// functions are this library's own; examples/c_mlp.c shows them at work.
//
// They copy their arguments, and those on ops work in both kinds of context.

#ifndef UNIFIED_API_INCLUDE_COMPAT_UNIFIED_API_C_TRACING_H_
#define UNIFIED_API_INCLUDE_COMPAT_UNIFIED_API_C_TRACING_H_

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "tensorflow/c/c_api.h"
#include "tensorflow/c/c_api_macros.h"
#include "tensorflow/c/eager/c_api_unified_experimental.h"

#ifdef __cplusplus
extern "C" {
#endif

// ---- Tensors ----

// An eager tensor with a copy of `value`. A trace takes it as a constant.
TF_CAPI_EXPORT TF_AbstractTensor* TFU_NewConstant(const TF_Tensor* value,
                                                  TF_Status* status);
TF_CAPI_EXPORT TF_DataType TFU_TensorType(const TF_AbstractTensor* tensor);
// What is known of the shape. The sizes belong to the tensor: only read them.
TF_CAPI_EXPORT TF_Shape TFU_TensorShape(const TF_AbstractTensor* tensor);

// ---- Traces ----

// Begins a trace inside `outer`. It can call the functions registered there. If
// `outer` is a trace, it can also use the tensors of that and of the traces
// around it; a call of the finished function passes such captures by itself.
TF_CAPI_EXPORT TF_ExecutionContext* TFU_CreateNestedFunction(
    const char* name, TF_ExecutionContext* outer, TF_Status* status);
// TF_AddFunctionParameter, with the name that an exported graph will show.
TF_CAPI_EXPORT TF_AbstractTensor* TFU_AddNamedParameter(
    TF_ExecutionContext* context, const char* name, TF_DataType dtype,
    TF_Shape shape, TF_Status* status);
// TF_FinalizeFunction, with a name for each result unless `names` is null.
TF_CAPI_EXPORT TF_AbstractFunction* TFU_FinalizeFunction(
    TF_ExecutionContext* context, TF_AbstractTensor* const* results,
    const char* const* names, int count, TF_Status* status);

// ---- Ops ----

// Starts afresh as a call of `function`, which need not be registered.
TF_CAPI_EXPORT void TFU_OpSetCallee(TF_AbstractOp* op,
                                    const TF_AbstractFunction* function,
                                    TF_Status* status);
// TF_AbstractOpSetOpName in a trace; nothing in an eager context.
TF_CAPI_EXPORT void TFU_OpMaybeSetName(TF_AbstractOp* op, const char* name,
                                       TF_Status* status);
// The place that errors and debug info name, until the op gets a new type.
// `file` is not copied, and must last as __FILE__ does.
TF_CAPI_EXPORT void TFU_OpSetLocation(TF_AbstractOp* op, const char* file,
                                      int line, TF_Status* status);
// Add the next input, or the next one that is a list. Those that are passed to
// TF_ExecuteOperation come after them.
TF_CAPI_EXPORT void TFU_OpAddInput(TF_AbstractOp* op, TF_AbstractTensor* input,
                                   TF_Status* status);
TF_CAPI_EXPORT void TFU_OpAddInputList(TF_AbstractOp* op,
                                       TF_AbstractTensor* const* inputs,
                                       int count, TF_Status* status);

// ---- Attributes ----
//
// These fail if the op has no attribute of that name and kind.

TF_CAPI_EXPORT void TFU_OpSetAttrString(TF_AbstractOp* op, const char* name,
                                        const void* value, size_t length,
                                        TF_Status* status);
TF_CAPI_EXPORT void TFU_OpSetAttrInt(TF_AbstractOp* op, const char* name,
                                     int64_t value, TF_Status* status);
TF_CAPI_EXPORT void TFU_OpSetAttrFloat(TF_AbstractOp* op, const char* name,
                                       float value, TF_Status* status);
TF_CAPI_EXPORT void TFU_OpSetAttrBool(TF_AbstractOp* op, const char* name,
                                      bool value, TF_Status* status);
TF_CAPI_EXPORT void TFU_OpSetAttrType(TF_AbstractOp* op, const char* name,
                                      TF_DataType value, TF_Status* status);
TF_CAPI_EXPORT void TFU_OpSetAttrShape(TF_AbstractOp* op, const char* name,
                                       TF_Shape value, TF_Status* status);
TF_CAPI_EXPORT void TFU_OpSetAttrTensor(TF_AbstractOp* op, const char* name,
                                        const TF_Tensor* value,
                                        TF_Status* status);
TF_CAPI_EXPORT void TFU_OpSetAttrFunction(TF_AbstractOp* op, const char* name,
                                          const TF_AbstractFunction* value,
                                          TF_Status* status);

TF_CAPI_EXPORT void TFU_OpSetAttrStringList(TF_AbstractOp* op, const char* name,
                                            const void* const* values,
                                            const size_t* lengths, int count,
                                            TF_Status* status);
TF_CAPI_EXPORT void TFU_OpSetAttrIntList(TF_AbstractOp* op, const char* name,
                                         const int64_t* values, int count,
                                         TF_Status* status);
TF_CAPI_EXPORT void TFU_OpSetAttrFloatList(TF_AbstractOp* op, const char* name,
                                           const float* values, int count,
                                           TF_Status* status);
TF_CAPI_EXPORT void TFU_OpSetAttrBoolList(TF_AbstractOp* op, const char* name,
                                          const unsigned char* values,
                                          int count, TF_Status* status);
TF_CAPI_EXPORT void TFU_OpSetAttrTypeList(TF_AbstractOp* op, const char* name,
                                          const TF_DataType* values, int count,
                                          TF_Status* status);
TF_CAPI_EXPORT void TFU_OpSetAttrShapeList(TF_AbstractOp* op, const char* name,
                                           const TF_Shape* values, int count,
                                           TF_Status* status);
TF_CAPI_EXPORT void TFU_OpSetAttrTensorList(TF_AbstractOp* op, const char* name,
                                            TF_Tensor* const* values, int count,
                                            TF_Status* status);
TF_CAPI_EXPORT void TFU_OpSetAttrFunctionList(
    TF_AbstractOp* op, const char* name, TF_AbstractFunction* const* values,
    int count, TF_Status* status);

// ---- Gradients ----

// A context that passes its ops on to `context`, which is eager, a trace or
// another tape, and notes those that depend on a watched tensor. Every function
// that takes a context takes it, but a trace is finalized through its own.
// Delete it with TF_DeleteExecutionContext, before or after `context`. One
// thread at a time may use it.
//
// Unless it is `persistent`, it gives gradients once, and frees what it has
// kept as it does so.
TF_CAPI_EXPORT TF_ExecutionContext* TFU_NewTape(TF_ExecutionContext* context,
                                                bool persistent,
                                                TF_Status* status);
// Follows `tensor` from now on. It is floating-point or complex, a list of such
// tensors, or a variable's handle.
TF_CAPI_EXPORT void TFU_TapeWatch(TF_ExecutionContext* tape,
                                  TF_AbstractTensor* tensor, TF_Status* status);
// Writes to `gradients[i]`, for the caller to delete, the gradient with respect
// to `sources[i]` of the sum of the targets, each weighted by its seed. It is
// null if no target depends on that source, or if the tape does not follow it.
// `seeds` is null or has one for each target; a missing or null one is ones.
// A failure writes nothing.
//
// The ops go to the wrapped context, so a tape there gives higher derivatives.
// An op that lacks a gradient on a path that needs one is TF_NOT_FOUND.
TF_CAPI_EXPORT void TFU_TapeGradients(
    TF_ExecutionContext* tape, TF_AbstractTensor* const* targets,
    TF_AbstractTensor* const* seeds, int num_targets,
    TF_AbstractTensor* const* sources, int num_sources,
    TF_AbstractTensor** gradients, TF_Status* status);

// ---- Export ----

// Flags that may be combined with `|`.
enum {
  TFU_EXPORT_TEXT = 1,         // The text encoding instead of the binary one.
  TFU_EXPORT_INLINE_CALLS = 2  // The bodies of called functions, not calls.
};

// Puts a GraphDef into `buffer`, which must be empty. It has a Placeholder for
// each parameter and an Identity for each result, under their names.
TF_CAPI_EXPORT void TFU_FunctionToGraphDef(const TF_AbstractFunction* function,
                                           int flags, TF_Buffer* buffer,
                                           TF_Status* status);
// Writes that graph (.pb, .pbtxt) or a drawing of it (.dot, .svg). The ending
// of `path` decides the encoding.
TF_CAPI_EXPORT void TFU_SaveFunction(const TF_AbstractFunction* function,
                                     int flags, const char* path,
                                     TF_Status* status);

// The same function as the other type, for the caller to delete. A TF_Function
// gives its FunctionDef, and graphs can call it.
TF_CAPI_EXPORT TF_Function* TFU_ToFunction(const TF_AbstractFunction* function,
                                           TF_Status* status);
TF_CAPI_EXPORT TF_AbstractFunction* TFU_ToAbstractFunction(
    const TF_Function* function, TF_Status* status);

#ifdef __cplusplus
}  // extern "C"
#endif

#endif  // UNIFIED_API_INCLUDE_COMPAT_UNIFIED_API_C_TRACING_H_
