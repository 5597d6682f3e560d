// The unified API: the same calls run ops at once in an eager context, and
// record them in the context of a function. unified_api/c_tracing.h adds what
// real models need.
//
// Contexts, ops, tensors and functions may be deleted in any order.

#ifndef UNIFIED_API_INCLUDE_COMPAT_TENSORFLOW_C_EAGER_C_API_UNIFIED_EXPERIMENTAL_H_
#define UNIFIED_API_INCLUDE_COMPAT_TENSORFLOW_C_EAGER_C_API_UNIFIED_EXPERIMENTAL_H_

#include <stdint.h>

#include "tensorflow/c/c_api_macros.h"
#include "tensorflow/c/eager/c_api.h"
#include "tensorflow/c/tf_datatype.h"
#include "tensorflow/c/tf_status.h"

#ifdef __cplusplus
extern "C" {
#endif

// Decides what executing an op means.
typedef struct TF_ExecutionContext TF_ExecutionContext;
// A value, or a stand-in for one in a trace.
typedef struct TF_AbstractTensor TF_AbstractTensor;
// One use of an op or a function.
typedef struct TF_AbstractOp TF_AbstractOp;
// A finished trace. It belongs to no context.
typedef struct TF_AbstractFunction TF_AbstractFunction;
// The outputs of an op, or the results of a function. It owns no tensor.
typedef struct TF_OutputList TF_OutputList;

typedef struct TF_Shape {
  int num_dims;        // -1 if the rank is unknown.
  int64_t* dim_sizes;  // -1 for a size that is unknown.
} TF_Shape;

// ---- Eager contexts ----

TF_CAPI_EXPORT TF_ExecutionContext* TF_NewEagerExecutionContext(
    TFE_ContextOptions* options, TF_Status* status);
// Also abandons a trace.
TF_CAPI_EXPORT void TF_DeleteExecutionContext(TF_ExecutionContext* context);
// The same context, for the TFE functions; do not delete it twice.
TF_CAPI_EXPORT TFE_Context* TF_ExecutionContextGetTFEContext(
    TF_ExecutionContext* context, TF_Status* status);

// Takes over `handle`: delete the result instead.
TF_CAPI_EXPORT TF_AbstractTensor* TF_CreateAbstractTensorFromEagerTensor(
    TFE_TensorHandle* handle, TF_Status* status);
// The handle still belongs to `tensor`. Fails for a tensor of a trace.
TF_CAPI_EXPORT TFE_TensorHandle* TF_AbstractTensorGetEagerTensor(
    TF_AbstractTensor* tensor, TF_Status* status);
TF_CAPI_EXPORT void TF_DeleteAbstractTensor(TF_AbstractTensor* tensor);

// ---- Tracing ----

// Chooses the engine of later traces. The only one is "graphdef", the default.
TF_CAPI_EXPORT void TF_SetTracingImplementation(const char* name,
                                                TF_Status* status);
// Begins the trace of a function. Its ops take its own tensors, and eager ones,
// which become constants.
TF_CAPI_EXPORT TF_ExecutionContext* TF_CreateFunction(const char* name,
                                                      TF_Status* status);
TF_CAPI_EXPORT TF_AbstractTensor* TF_AddFunctionParameter(
    TF_ExecutionContext* context, TF_DataType dtype, TF_Shape shape,
    TF_Status* status);
// Ends the trace and deletes its context, even on failure. An eager context is
// TF_INVALID_ARGUMENT, and is left alone.
TF_CAPI_EXPORT TF_AbstractFunction* TF_FinalizeFunction(
    TF_ExecutionContext* context, TF_OutputList* results, TF_Status* status);
TF_CAPI_EXPORT void TF_DeleteAbstractFunction(TF_AbstractFunction* function);

// Lets the context's ops name the function as their type. The context keeps it.
TF_CAPI_EXPORT void TF_ExecutionContextRegisterFunction(
    TF_ExecutionContext* context, TF_AbstractFunction* function,
    TF_Status* status);

// ---- Ops ----

// An op that has no type yet.
TF_CAPI_EXPORT TF_AbstractOp* TF_NewAbstractOp(TF_ExecutionContext* context);
TF_CAPI_EXPORT void TF_DeleteAbstractOp(TF_AbstractOp* op);
// Starts afresh as an op, such as "AddV2", or as a registered function.
TF_CAPI_EXPORT void TF_AbstractOpSetOpType(TF_AbstractOp* op, const char* type,
                                           TF_Status* status);
// Names the node, which is otherwise named after its type. A name that is taken
// gets a number. Only an op of a trace can be named.
TF_CAPI_EXPORT void TF_AbstractOpSetOpName(TF_AbstractOp* op, const char* name,
                                           TF_Status* status);
TF_CAPI_EXPORT void TF_AbstractOpSetAttrType(TF_AbstractOp* op,
                                             const char* attr_name,
                                             TF_DataType value,
                                             TF_Status* status);

// Runs or records the op, which can then be executed again on other inputs.
// `outputs` comes to hold its outputs, which the caller deletes.
TF_CAPI_EXPORT void TF_ExecuteOperation(TF_AbstractOp* op, int num_inputs,
                                        TF_AbstractTensor* const* inputs,
                                        TF_OutputList* outputs,
                                        TF_Status* status);

// ---- Lists of outputs ----

TF_CAPI_EXPORT TF_OutputList* TF_NewOutputList(void);
TF_CAPI_EXPORT void TF_DeleteOutputList(TF_OutputList* list);
// Fills the list with up to 2^22 nulls. Executing an op with more outputs than
// that into it fails. A list on which this was never called takes any number.
TF_CAPI_EXPORT void TF_OutputListSetNumOutputs(TF_OutputList* list,
                                               int num_outputs,
                                               TF_Status* status);
TF_CAPI_EXPORT int TF_OutputListNumOutputs(TF_OutputList* list);
// Null if `index` is out of range.
TF_CAPI_EXPORT TF_AbstractTensor* TF_OutputListGet(TF_OutputList* list,
                                                   int index);
TF_CAPI_EXPORT void TF_OutputListPushBack(TF_OutputList* list,
                                          TF_AbstractTensor* tensor,
                                          TF_Status* status);

#ifdef __cplusplus
}  // extern "C"
#endif

#endif  // UNIFIED_API_INCLUDE_COMPAT_TENSORFLOW_C_EAGER_C_API_UNIFIED_EXPERIMENTAL_H_
