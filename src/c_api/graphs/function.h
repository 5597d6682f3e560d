// What a TF_Function is.

#ifndef UNIFIED_API_SRC_C_API_GRAPHS_FUNCTION_H_
#define UNIFIED_API_SRC_C_API_GRAPHS_FUNCTION_H_

#include "graph/graph_function.h"
#include "tensorflow/c/c_api.h"

// Functions are immutable, so changing one replaces the pointer, and the graphs
// and contexts that were given it keep what they have.
struct TF_Function {
  unified::GraphFunctionPtr function;
};

#endif  // UNIFIED_API_SRC_C_API_GRAPHS_FUNCTION_H_
