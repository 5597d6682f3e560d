// Part of c_api.h: what can be asked of an operation in a graph.
//
// Strings that are returned live as long as the graph. A function that fills an
// array writes no more than the given maximum. One without a status answers a
// null operation or an index out of range with 0, "" or a null operation.

#ifndef TENSORFLOW_C_TF_OPERATION_H_
#define TENSORFLOW_C_TF_OPERATION_H_

#include <stddef.h>
#include <stdint.h>

#include "tensorflow/c/c_api_macros.h"
#include "tensorflow/c/tf_attrtype.h"
#include "tensorflow/c/tf_buffer.h"
#include "tensorflow/c/tf_datatype.h"
#include "tensorflow/c/tf_graph.h"
#include "tensorflow/c/tf_status.h"
#include "tensorflow/c/tf_tensor.h"

#ifdef __cplusplus
extern "C" {
#endif

TF_CAPI_EXPORT const char* TF_OperationName(TF_Operation* oper);
TF_CAPI_EXPORT const char* TF_OperationOpType(TF_Operation* oper);
TF_CAPI_EXPORT const char* TF_OperationDevice(TF_Operation* oper);
TF_CAPI_EXPORT void TF_OperationToNodeDef(TF_Operation* oper,
                                          TF_Buffer* output_node_def,
                                          TF_Status* status);

TF_CAPI_EXPORT int TF_OperationNumInputs(TF_Operation* oper);
TF_CAPI_EXPORT int TF_OperationNumOutputs(TF_Operation* oper);
TF_CAPI_EXPORT TF_DataType TF_OperationInputType(TF_Input oper_in);
TF_CAPI_EXPORT TF_DataType TF_OperationOutputType(TF_Output oper_out);
// How many tensors the op's argument `arg_name` stands for; -1 on failure.
TF_CAPI_EXPORT int TF_OperationInputListLength(TF_Operation* oper,
                                               const char* arg_name,
                                               TF_Status* status);
TF_CAPI_EXPORT int TF_OperationOutputListLength(TF_Operation* oper,
                                                const char* arg_name,
                                                TF_Status* status);

// Where inputs come from.
TF_CAPI_EXPORT TF_Output TF_OperationInput(TF_Input oper_in);
TF_CAPI_EXPORT void TF_OperationAllInputs(TF_Operation* oper, TF_Output* inputs,
                                          int max_inputs);

// The inputs that read an output, the operations that `oper` waits for, and
// those that wait for it. All six return the full number, even if the array
// takes fewer.
TF_CAPI_EXPORT int TF_OperationOutputNumConsumers(TF_Output oper_out);
TF_CAPI_EXPORT int TF_OperationOutputConsumers(TF_Output oper_out,
                                               TF_Input* consumers,
                                               int max_consumers);
TF_CAPI_EXPORT int TF_OperationNumControlInputs(TF_Operation* oper);
TF_CAPI_EXPORT int TF_OperationGetControlInputs(TF_Operation* oper,
                                                TF_Operation** control_inputs,
                                                int max_control_inputs);
TF_CAPI_EXPORT int TF_OperationNumControlOutputs(TF_Operation* oper);
TF_CAPI_EXPORT int TF_OperationGetControlOutputs(TF_Operation* oper,
                                                 TF_Operation** control_outputs,
                                                 int max_control_outputs);

// Lists the attributes. The length of a name that is not there is -1, and names
// are written without a terminating zero.
TF_CAPI_EXPORT int TF_OperationGetNumAttrs(TF_Operation* oper);
TF_CAPI_EXPORT int TF_OperationGetAttrNameLength(TF_Operation* oper, int i);
TF_CAPI_EXPORT void TF_OperationGetAttrName(TF_Operation* oper, int i,
                                            char* output, TF_Status* status);

// How much room the value of an attribute needs.
typedef struct TF_AttrMetadata {
  unsigned char is_list;
  // The number of items, or -1 if it is no list.
  int64_t list_size;
  // The kind of the value, or of its items.
  TF_AttrType type;
  // The bytes of all its strings, or the dimensions of all its shapes. It is -1
  // for one shape of unknown rank, and for the other kinds.
  int64_t total_size;
} TF_AttrMetadata;

TF_CAPI_EXPORT TF_AttrMetadata TF_OperationGetAttrMetadata(
    TF_Operation* oper, const char* attr_name, TF_Status* status);

// The getters fail if the attribute is missing or of another kind.
TF_CAPI_EXPORT void TF_OperationGetAttrString(TF_Operation* oper,
                                              const char* attr_name,
                                              void* value, size_t max_length,
                                              TF_Status* status);
TF_CAPI_EXPORT void TF_OperationGetAttrInt(TF_Operation* oper,
                                           const char* attr_name,
                                           int64_t* value, TF_Status* status);
TF_CAPI_EXPORT void TF_OperationGetAttrIntList(TF_Operation* oper,
                                               const char* attr_name,
                                               int64_t* values, int max_values,
                                               TF_Status* status);
TF_CAPI_EXPORT void TF_OperationGetAttrFloat(TF_Operation* oper,
                                             const char* attr_name,
                                             float* value, TF_Status* status);
TF_CAPI_EXPORT void TF_OperationGetAttrFloatList(TF_Operation* oper,
                                                 const char* attr_name,
                                                 float* values, int max_values,
                                                 TF_Status* status);
TF_CAPI_EXPORT void TF_OperationGetAttrBool(TF_Operation* oper,
                                            const char* attr_name,
                                            unsigned char* value,
                                            TF_Status* status);
TF_CAPI_EXPORT void TF_OperationGetAttrBoolList(TF_Operation* oper,
                                                const char* attr_name,
                                                unsigned char* values,
                                                int max_values,
                                                TF_Status* status);
TF_CAPI_EXPORT void TF_OperationGetAttrType(TF_Operation* oper,
                                            const char* attr_name,
                                            TF_DataType* value,
                                            TF_Status* status);
TF_CAPI_EXPORT void TF_OperationGetAttrTypeList(TF_Operation* oper,
                                                const char* attr_name,
                                                TF_DataType* values,
                                                int max_values,
                                                TF_Status* status);
TF_CAPI_EXPORT void TF_OperationGetAttrShape(TF_Operation* oper,
                                             const char* attr_name,
                                             int64_t* value, int num_dims,
                                             TF_Status* status);

// These two lay the items out in `storage` and point into it. They fail if it
// is smaller than `total_size` asks.
TF_CAPI_EXPORT void TF_OperationGetAttrStringList(
    TF_Operation* oper, const char* attr_name, void** values, size_t* lengths,
    int max_values, void* storage, size_t storage_size, TF_Status* status);
TF_CAPI_EXPORT void TF_OperationGetAttrShapeList(
    TF_Operation* oper, const char* attr_name, int64_t** dims, int* num_dims,
    int num_shapes, int64_t* storage, int storage_size, TF_Status* status);

// These three create tensors or buffers, which the caller deletes.
TF_CAPI_EXPORT void TF_OperationGetAttrTensor(TF_Operation* oper,
                                              const char* attr_name,
                                              TF_Tensor** value,
                                              TF_Status* status);
TF_CAPI_EXPORT void TF_OperationGetAttrTensorList(TF_Operation* oper,
                                                  const char* attr_name,
                                                  TF_Tensor** values,
                                                  int max_values,
                                                  TF_Status* status);
TF_CAPI_EXPORT void TF_OperationGetAttrTensorShapeProtoList(
    TF_Operation* oper, const char* attr_name, TF_Buffer** values,
    int max_values, TF_Status* status);

// Write a TensorShapeProto, and an AttrValue of any kind.
TF_CAPI_EXPORT void TF_OperationGetAttrTensorShapeProto(TF_Operation* oper,
                                                        const char* attr_name,
                                                        TF_Buffer* value,
                                                        TF_Status* status);
TF_CAPI_EXPORT void TF_OperationGetAttrValueProto(TF_Operation* oper,
                                                  const char* attr_name,
                                                  TF_Buffer* output_attr_value,
                                                  TF_Status* status);

#ifdef __cplusplus
}  // extern "C"
#endif

#endif  // TENSORFLOW_C_TF_OPERATION_H_
