// Part of c_api.h: graphs, and how to add operations to them.

#ifndef TENSORFLOW_C_TF_GRAPH_H_
#define TENSORFLOW_C_TF_GRAPH_H_

#include <stddef.h>
#include <stdint.h>

#include "tensorflow/c/c_api_macros.h"
#include "tensorflow/c/tf_buffer.h"
#include "tensorflow/c/tf_datatype.h"
#include "tensorflow/c/tf_status.h"
#include "tensorflow/c/tf_tensor.h"

#ifdef __cplusplus
extern "C" {
#endif

// Any number of threads and sessions may share a graph. A call that fails
// leaves it as it was.
typedef struct TF_Graph TF_Graph;
// A node. It belongs to its graph, and lives as long.
typedef struct TF_Operation TF_Operation;
// A node that is still being described; one thread at a time may use it.
typedef struct TF_OperationDescription TF_OperationDescription;

// The ends of an edge. Lists of tensors are flattened before counting.
typedef struct TF_Input {
  TF_Operation* oper;
  int index;
} TF_Input;

typedef struct TF_Output {
  TF_Operation* oper;
  int index;
} TF_Output;

TF_CAPI_EXPORT TF_Graph* TF_NewGraph(void);
// Sessions keep their graph, and its operations, until they are deleted too.
TF_CAPI_EXPORT void TF_DeleteGraph(TF_Graph* graph);

// Null if there is no such operation.
TF_CAPI_EXPORT TF_Operation* TF_GraphOperationByName(TF_Graph* graph,
                                                     const char* oper_name);
// The operation at `*pos`, which starts as 0 and is advanced; null at the end.
TF_CAPI_EXPORT TF_Operation* TF_GraphNextOperation(TF_Graph* graph,
                                                   size_t* pos);

// Write a GraphDef, the OpDef of an op or of one of the graph's functions, and
// a VersionDef.
TF_CAPI_EXPORT void TF_GraphToGraphDef(TF_Graph* graph,
                                       TF_Buffer* output_graph_def,
                                       TF_Status* status);
TF_CAPI_EXPORT void TF_GraphGetOpDef(TF_Graph* graph, const char* op_name,
                                     TF_Buffer* output_op_def,
                                     TF_Status* status);
TF_CAPI_EXPORT void TF_GraphVersions(TF_Graph* graph,
                                     TF_Buffer* output_version_def,
                                     TF_Status* status);

// In a shape, -1 stands for an unknown size, or as `num_dims` an unknown rank.

// The rank that was inferred for `output`.
TF_CAPI_EXPORT int TF_GraphGetTensorNumDims(TF_Graph* graph, TF_Output output,
                                            TF_Status* status);
// Its sizes. `num_dims` must be its rank.
TF_CAPI_EXPORT void TF_GraphGetTensorShape(TF_Graph* graph, TF_Output output,
                                           int64_t* dims, int num_dims,
                                           TF_Status* status);
// Adds to what is known of the shape, for operations that are added later.
// Fails if the two contradict each other.
TF_CAPI_EXPORT void TF_GraphSetTensorShape(TF_Graph* graph, TF_Output output,
                                           const int64_t* dims, int num_dims,
                                           TF_Status* status);

// If `output` follows from constants and known shapes alone, stores its value
// in `*result` for the caller to delete, and returns 1. Otherwise returns 0,
// which is no error.
TF_CAPI_EXPORT unsigned char TF_TryEvaluateConstant(TF_Graph* graph,
                                                    TF_Output output,
                                                    TF_Tensor** result,
                                                    TF_Status* status);

// Makes `dst` read from `new_src`, whose dtype and shape must fit.
TF_CAPI_EXPORT void TF_UpdateEdge(TF_Graph* graph, TF_Output new_src,
                                  TF_Input dst, TF_Status* status);

// Starts to describe a use of an op, or of a function of the graph. Mistakes in
// the calls that have no status are reported by TF_FinishOperation.
TF_CAPI_EXPORT TF_OperationDescription* TF_NewOperation(TF_Graph* graph,
                                                        const char* op_type,
                                                        const char* oper_name);
// Adds the operation to the graph, or fails and returns null. Deletes `desc`
// either way.
TF_CAPI_EXPORT TF_Operation* TF_FinishOperation(TF_OperationDescription* desc,
                                                TF_Status* status);

// One call for each input of the op, in order.
TF_CAPI_EXPORT void TF_AddInput(TF_OperationDescription* desc, TF_Output input);
TF_CAPI_EXPORT void TF_AddInputList(TF_OperationDescription* desc,
                                    const TF_Output* inputs, int num_inputs);
// Makes the operation run after `input`.
TF_CAPI_EXPORT void TF_AddControlInput(TF_OperationDescription* desc,
                                       TF_Operation* input);

// Wishes for placement, which are kept in the graph.
TF_CAPI_EXPORT void TF_SetDevice(TF_OperationDescription* desc,
                                 const char* device);
TF_CAPI_EXPORT void TF_ColocateWith(TF_OperationDescription* desc,
                                    TF_Operation* op);

// Attributes that follow from the inputs, or have a default, need not be set.
TF_CAPI_EXPORT void TF_SetAttrString(TF_OperationDescription* desc,
                                     const char* attr_name, const void* value,
                                     size_t length);
TF_CAPI_EXPORT void TF_SetAttrStringList(TF_OperationDescription* desc,
                                         const char* attr_name,
                                         const void* const* values,
                                         const size_t* lengths, int num_values);
TF_CAPI_EXPORT void TF_SetAttrInt(TF_OperationDescription* desc,
                                  const char* attr_name, int64_t value);
TF_CAPI_EXPORT void TF_SetAttrIntList(TF_OperationDescription* desc,
                                      const char* attr_name,
                                      const int64_t* values, int num_values);
TF_CAPI_EXPORT void TF_SetAttrFloat(TF_OperationDescription* desc,
                                    const char* attr_name, float value);
TF_CAPI_EXPORT void TF_SetAttrFloatList(TF_OperationDescription* desc,
                                        const char* attr_name,
                                        const float* values, int num_values);
TF_CAPI_EXPORT void TF_SetAttrBool(TF_OperationDescription* desc,
                                   const char* attr_name, unsigned char value);
TF_CAPI_EXPORT void TF_SetAttrBoolList(TF_OperationDescription* desc,
                                       const char* attr_name,
                                       const unsigned char* values,
                                       int num_values);
TF_CAPI_EXPORT void TF_SetAttrType(TF_OperationDescription* desc,
                                   const char* attr_name, TF_DataType value);
TF_CAPI_EXPORT void TF_SetAttrTypeList(TF_OperationDescription* desc,
                                       const char* attr_name,
                                       const TF_DataType* values,
                                       int num_values);
TF_CAPI_EXPORT void TF_SetAttrShape(TF_OperationDescription* desc,
                                    const char* attr_name, const int64_t* dims,
                                    int num_dims);
TF_CAPI_EXPORT void TF_SetAttrShapeList(TF_OperationDescription* desc,
                                        const char* attr_name,
                                        const int64_t* const* dims,
                                        const int* num_dims, int num_shapes);
TF_CAPI_EXPORT void TF_SetAttrTensor(TF_OperationDescription* desc,
                                     const char* attr_name, TF_Tensor* value,
                                     TF_Status* status);
TF_CAPI_EXPORT void TF_SetAttrTensorList(TF_OperationDescription* desc,
                                         const char* attr_name,
                                         TF_Tensor* const* values,
                                         int num_values, TF_Status* status);
// Names a function, which the graph must have by the time the operation runs.
TF_CAPI_EXPORT void TF_SetAttrFuncName(TF_OperationDescription* desc,
                                       const char* attr_name, const char* value,
                                       size_t length);
// For the body of a function: the value is that of the function's attribute
// `placeholder`, which each call gives.
TF_CAPI_EXPORT void TF_SetAttrPlaceholder(TF_OperationDescription* desc,
                                          const char* attr_name,
                                          const char* placeholder);
// From TensorShapeProto messages, and from an AttrValue message.
TF_CAPI_EXPORT void TF_SetAttrTensorShapeProto(TF_OperationDescription* desc,
                                               const char* attr_name,
                                               const void* proto,
                                               size_t proto_len,
                                               TF_Status* status);
TF_CAPI_EXPORT void TF_SetAttrTensorShapeProtoList(
    TF_OperationDescription* desc, const char* attr_name,
    const void* const* protos, const size_t* proto_lens, int num_shapes,
    TF_Status* status);
TF_CAPI_EXPORT void TF_SetAttrValueProto(TF_OperationDescription* desc,
                                         const char* attr_name,
                                         const void* proto, size_t proto_len,
                                         TF_Status* status);

#ifdef __cplusplus
}  // extern "C"
#endif

#endif  // TENSORFLOW_C_TF_GRAPH_H_
