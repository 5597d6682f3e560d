// Part of c_api.h: building a while loop from two graphs of its own.

#ifndef TENSORFLOW_C_TF_WHILE_H_
#define TENSORFLOW_C_TF_WHILE_H_

#include "tensorflow/c/c_api_macros.h"
#include "tensorflow/c/tf_graph.h"
#include "tensorflow/c/tf_status.h"

#ifdef __cplusplus
extern "C" {
#endif

// A loop under construction. Add operations to its two graphs, and set
// `cond_output`, all the `body_outputs` and `name`. The graphs and the arrays
// belong to the library. They cannot use tensors of another graph: pass such a
// tensor in as one more value that the body gives back.
typedef struct TF_WhileParams {
  // The number of the loop's values, and so the length of each array.
  const int ninputs;

  // Decides from the values whether there is another turn: a bool scalar.
  TF_Graph* const cond_graph;
  const TF_Output* const cond_inputs;
  TF_Output cond_output;

  // Computes the next values. Their dtypes must stay; their shapes may change.
  TF_Graph* const body_graph;
  const TF_Output* const body_inputs;
  TF_Output* const body_outputs;

  // The scope of the loop's operation.
  const char* name;
} TF_WhileParams;

// Begins a loop in `g` whose values start as `inputs`, of which there is at
// least one. `g` may be a graph of another loop. If this succeeds, and only
// then, end it with TF_FinishWhile or TF_AbortWhile, after which the params,
// their graphs and the operations in those are gone.
TF_CAPI_EXPORT TF_WhileParams TF_NewWhile(TF_Graph* g, TF_Output* inputs,
                                          int ninputs, TF_Status* status);

// Adds the loop to its graph, and writes its `ninputs` last values to
// `outputs`. A turn runs just the operations that its outputs need, through
// data or control edges. The params are gone even if this fails.
TF_CAPI_EXPORT void TF_FinishWhile(const TF_WhileParams* params,
                                   TF_Status* status, TF_Output* outputs);

// Drops the loop, and leaves its graph as it was.
TF_CAPI_EXPORT void TF_AbortWhile(const TF_WhileParams* params);

#ifdef __cplusplus
}  // extern "C"
#endif

#endif  // TENSORFLOW_C_TF_WHILE_H_
