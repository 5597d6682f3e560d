// Functions that TensorFlow keeps apart from c_api.h.

#ifndef UNIFIED_API_INCLUDE_COMPAT_TENSORFLOW_C_C_API_EXPERIMENTAL_H_
#define UNIFIED_API_INCLUDE_COMPAT_TENSORFLOW_C_C_API_EXPERIMENTAL_H_

#include <stddef.h>
#include <stdint.h>

#include "tensorflow/c/c_api.h"
#include "tensorflow/c/c_api_macros.h"
#include "tensorflow/c/eager/c_api.h"

#ifdef __cplusplus
extern "C" {
#endif

// A ConfigProto with these settings, which the caller deletes. This library has
// no XLA, no GPU and one CPU device, whatever the message says.
TF_CAPI_EXPORT TF_Buffer* TF_CreateConfig(unsigned char enable_xla_compilation,
                                          unsigned char gpu_memory_allow_growth,
                                          unsigned int num_cpu_devices);

// A RunOptions message that asks for a full trace or for none. The caller
// deletes it.
TF_CAPI_EXPORT TF_Buffer* TF_CreateRunOptions(unsigned char enable_full_trace);

// Text for people to read, with its length in `*len`. Pass it to free().
TF_CAPI_EXPORT const char* TF_GraphDebugString(TF_Graph* graph, size_t* len);
TF_CAPI_EXPORT char* TF_FunctionDebugString(TF_Function* func, size_t* len);

// Fails if the graph has no such function.
TF_CAPI_EXPORT void TF_GraphRemoveFunction(TF_Graph* g, const char* func_name,
                                           TF_Status* status);

// Whether an import fails for a node that asks to share a device with a node
// that does not exist. It does by default.
TF_CAPI_EXPORT void TF_ImportGraphDefOptionsSetValidateColocationConstraints(
    TF_ImportGraphDefOptions* opts, unsigned char enable);

// The attribute that holds the length of an op's list input, such as "N"; null
// on failure. The text lasts as long as the library.
TF_CAPI_EXPORT const char* TF_GetNumberAttrForOpListInput(const char* op_name,
                                                          int input_index,
                                                          TF_Status* status);

// 1 if the op has an effect or a state, else 0.
TF_CAPI_EXPORT int TF_OpIsStateful(const char* op_type, TF_Status* status);

// A handle to a copy of one number, whose size must be `length`.
TF_CAPI_EXPORT TFE_TensorHandle* TFE_NewTensorHandleFromScalar(
    TF_DataType dtype, void* data, size_t length, TF_Status* status);

// An open checkpoint. Threads may share it.
typedef struct TF_CheckpointReader TF_CheckpointReader;

// Takes the prefix of a checkpoint, one of its files, or its folder. Null on
// failure, which is TF_NOT_FOUND if there is none.
TF_CAPI_EXPORT TF_CheckpointReader* TF_NewCheckpointReader(const char* filename,
                                                           TF_Status* status);
TF_CAPI_EXPORT void TF_DeleteCheckpointReader(TF_CheckpointReader* reader);

// How many tensors it has, and their names in sorted order. A name lasts as
// long as the reader, and is null for an index that is out of range.
TF_CAPI_EXPORT int TF_CheckpointReaderSize(TF_CheckpointReader* reader);
TF_CAPI_EXPORT const char* TF_CheckpointReaderGetVariable(
    TF_CheckpointReader* reader, int index);

TF_CAPI_EXPORT int TF_CheckpointReaderHasTensor(TF_CheckpointReader* reader,
                                                const char* name);
// 0 if there is no such tensor.
TF_CAPI_EXPORT TF_DataType TF_CheckpointReaderGetVariableDataType(
    TF_CheckpointReader* reader, const char* name);
// -1 if there is no such tensor.
TF_CAPI_EXPORT int TF_CheckpointReaderGetVariableNumDims(
    TF_CheckpointReader* reader, const char* name);
// `num_dims` must be the tensor's rank.
TF_CAPI_EXPORT void TF_CheckpointReaderGetVariableShape(
    TF_CheckpointReader* reader, const char* name, int64_t* dims, int num_dims,
    TF_Status* status);

// Reads a tensor, which the caller deletes. Null on failure.
TF_CAPI_EXPORT TF_Tensor* TF_CheckpointReaderGetTensor(
    TF_CheckpointReader* reader, const char* name, TF_Status* status);

typedef struct TF_ShapeAndType {
  int num_dims;       // -1 if the rank is unknown.
  int64_t* dims;      // -1 for a size that is unknown.
  TF_DataType dtype;  // 0 if it is unknown.
} TF_ShapeAndType;

typedef struct TF_ShapeAndTypeList {
  int num_items;
  TF_ShapeAndType* items;
} TF_ShapeAndTypeList;

// Null for more than 2^22 items. They start as scalars of unknown dtype. The
// setters copy, and ignore an index that is out of range.
TF_CAPI_EXPORT TF_ShapeAndTypeList* TF_NewShapeAndTypeList(int num_items);
TF_CAPI_EXPORT void TF_ShapeAndTypeListSetShape(TF_ShapeAndTypeList* list,
                                                int index, const int64_t* dims,
                                                int num_dims);
TF_CAPI_EXPORT void TF_ShapeAndTypeListSetUnknownShape(
    TF_ShapeAndTypeList* list, int index);
TF_CAPI_EXPORT void TF_ShapeAndTypeListSetDtype(TF_ShapeAndTypeList* list,
                                                int index, TF_DataType dtype);
TF_CAPI_EXPORT void TF_DeleteShapeAndTypeList(TF_ShapeAndTypeList* list);
// Deletes each list, and then the array, which came from `new[]`.
TF_CAPI_EXPORT void TF_DeleteShapeAndTypeListArray(TF_ShapeAndTypeList** lists,
                                                   int num_lists);

// Infers the outputs of `op` from its attributes and from `input_shapes`, whose
// dtypes may be unknown. The inputs that were added to `op` play no part.
//
// `input_tensors` is null, or has for each input its value or null.
// `input_tensors_as_shapes` is null, or gives the elements of integer vectors,
// as far as they are known, in the form of shapes. The caller deletes
// `*output_shapes`, which has dtypes where they follow from what was given. No
// op takes or gives resources, so the other two arguments may be null.
TF_CAPI_EXPORT void TFE_InferShapes(
    TFE_Op* op, TF_ShapeAndTypeList* input_shapes, TF_Tensor** input_tensors,
    TF_ShapeAndTypeList* input_tensors_as_shapes,
    TF_ShapeAndTypeList** input_resource_shapes_and_types,
    TF_ShapeAndTypeList** output_shapes,
    TF_ShapeAndTypeList*** output_resource_shapes_and_types, TF_Status* status);

#ifdef __cplusplus
}  // extern "C"
#endif

#endif  // UNIFIED_API_INCLUDE_COMPAT_TENSORFLOW_C_C_API_EXPERIMENTAL_H_
