// Part of c_api.h: functions, which graphs and eager contexts call by name.

#ifndef TENSORFLOW_C_TF_FUNCTION_H_
#define TENSORFLOW_C_TF_FUNCTION_H_

#include <stddef.h>
#include <stdint.h>

#include "tensorflow/c/c_api_macros.h"
#include "tensorflow/c/tf_buffer.h"
#include "tensorflow/c/tf_graph.h"
#include "tensorflow/c/tf_status.h"

#ifdef __cplusplus
extern "C" {
#endif

typedef struct TF_Function TF_Function;
// There are no options; pass null.
typedef struct TF_FunctionOptions TF_FunctionOptions;

// Makes a function of a part of `fn_body`, or fails and returns null.
//
// The body is `opers`. If `num_opers` is -1, it is every operation but those of
// `inputs`, which must then have one output each. All that the body reads or
// waits for must be in it or among `inputs`. Parameters take tensors of any
// shape, and are named after their operations, in lower case and with "_" for
// punctuation. So are the results, if `output_names` is null. The name can be
// made unique by appending "_" and a hash of the definition. `description` may
// be null.
TF_CAPI_EXPORT TF_Function* TF_GraphToFunction(
    const TF_Graph* fn_body, const char* fn_name,
    unsigned char append_hash_to_fn_name, int num_opers,
    const TF_Operation* const* opers, int ninputs, const TF_Output* inputs,
    int noutputs, const TF_Output* outputs, const char* const* output_names,
    const TF_FunctionOptions* opts, const char* description, TF_Status* status);
// The same, with operations of the body that run even if no result needs them.
// `control_output_names` may be null.
TF_CAPI_EXPORT TF_Function* TF_GraphToFunctionWithControlOutputs(
    const TF_Graph* fn_body, const char* fn_name,
    unsigned char append_hash_to_fn_name, int num_opers,
    const TF_Operation* const* opers, int ninputs, const TF_Output* inputs,
    int noutputs, const TF_Output* outputs, const char* const* output_names,
    int ncontrol_outputs, const TF_Operation* const* control_outputs,
    const char* const* control_output_names, const TF_FunctionOptions* opts,
    const char* description, TF_Status* status);

// Reads a FunctionDef; null on failure.
TF_CAPI_EXPORT TF_Function* TF_FunctionImportFunctionDef(const void* proto,
                                                         size_t proto_len,
                                                         TF_Status* status);
TF_CAPI_EXPORT void TF_FunctionToFunctionDef(TF_Function* func,
                                             TF_Buffer* output_func_def,
                                             TF_Status* status);
// Graphs and contexts that were given the function keep it.
TF_CAPI_EXPORT void TF_DeleteFunction(TF_Function* func);

// Valid until `func` is changed or deleted.
TF_CAPI_EXPORT const char* TF_FunctionName(TF_Function* func);

// Notes on the function, such as "_noinline", as AttrValue messages. Setting
// one does not reach the graphs and contexts that already have the function.
TF_CAPI_EXPORT void TF_FunctionSetAttrValueProto(TF_Function* func,
                                                 const char* attr_name,
                                                 const void* proto,
                                                 size_t proto_len,
                                                 TF_Status* status);
TF_CAPI_EXPORT void TF_FunctionGetAttrValueProto(TF_Function* func,
                                                 const char* attr_name,
                                                 TF_Buffer* output_attr_value,
                                                 TF_Status* status);

// Lets the graph's operations call `func`, and records `grad` as its gradient
// unless that is null. Adding a function again does nothing; a different
// function of the same name, or a different gradient, is an error.
TF_CAPI_EXPORT void TF_GraphCopyFunction(TF_Graph* g, const TF_Function* func,
                                         const TF_Function* grad,
                                         TF_Status* status);
TF_CAPI_EXPORT int TF_GraphNumFunctions(TF_Graph* g);
// Stores up to `max_func` of them for the caller to delete, and says how many.
TF_CAPI_EXPORT int TF_GraphGetFunctions(TF_Graph* g, TF_Function** funcs,
                                        int max_func, TF_Status* status);

#ifdef __cplusplus
}  // extern "C"
#endif

#endif  // TENSORFLOW_C_TF_FUNCTION_H_
