// Part of c_api.h: adding the operations that compute gradients to a graph.

#ifndef TENSORFLOW_C_TF_GRADIENTS_H_
#define TENSORFLOW_C_TF_GRADIENTS_H_

#include "tensorflow/c/c_api_macros.h"
#include "tensorflow/c/tf_graph.h"
#include "tensorflow/c/tf_status.h"

#ifdef __cplusplus
extern "C" {
#endif

// Writes to `dy[i]` the gradient with respect to `x[i]` of the sum of all the
// elements of the `y`, each weighted by its seed in `dx`. `dx` is null, or has
// `ny` seeds with the dtypes and shapes of the `y`; a seed that is missing, or
// has a null operation, is ones. An `x` may be a variable's handle.
//
// `dy[i]` is {NULL, -1} if there is no gradient: `x[i]` is an integer, or
// reaches the `y` only through such ops as Shape and StopGradient. If no edges
// lead from its operation to a `y`, the call is TF_INVALID_ARGUMENT. An op that
// lacks a gradient on a path that needs one is TF_NOT_FOUND. A call that fails
// changes nothing.
//
// The new operations are named "gradients/...", or if that scope is taken,
// "gradients_1/..." and so on. A call, branch or loop with effects whose
// gradient needs what it computes inside moves into that scope, and its old
// operation becomes an IdentityN of its results, so its effects happen once.
TF_CAPI_EXPORT void TF_AddGradients(TF_Graph* g, TF_Output* y, int ny,
                                    TF_Output* x, int nx, TF_Output* dx,
                                    TF_Status* status, TF_Output* dy);

// The same in the scope `prefix`, unless that is null. No operation may have
// that name or be in that scope already.
TF_CAPI_EXPORT void TF_AddGradientsWithPrefix(TF_Graph* g, const char* prefix,
                                              TF_Output* y, int ny,
                                              TF_Output* x, int nx,
                                              TF_Output* dx, TF_Status* status,
                                              TF_Output* dy);

#ifdef __cplusplus
}  // extern "C"
#endif

#endif  // TENSORFLOW_C_TF_GRADIENTS_H_
