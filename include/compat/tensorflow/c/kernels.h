// Registering kernels for the ops of ops.h, and what their functions may ask.

#ifndef TENSORFLOW_C_KERNELS_H_
#define TENSORFLOW_C_KERNELS_H_

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "tensorflow/c/c_api.h"
#include "tensorflow/c/c_api_macros.h"

#ifdef __cplusplus
extern "C" {
#endif

typedef struct TF_KernelBuilder TF_KernelBuilder;
// Each is valid until the function that gets it returns.
typedef struct TF_OpKernelConstruction TF_OpKernelConstruction;
typedef struct TF_OpKernelContext TF_OpKernelContext;

// A plugin may define this to register its ops and kernels. `unified --plugin`
// calls it unless loading has registered a kernel; TF_LoadLibrary does not.
__attribute__((visibility("default"))) void TF_InitKernel(void);

// Registering

// Kernels for the device "CPU" run, or where none fits those for "DEFAULT",
// also for an op that is placed on a GPU. Others are only listed.
//
// `create_func` is called for each node of each context or session, before its
// first run; eager uses with equal attributes count as one node. What it gives
// goes to `compute_func`, on any number of threads at once, and to
// `delete_func` when the context or session is deleted or creation has failed.
// A stateless op's kernel may be deleted and created anew in between.
// `create_func` and `delete_func` may be null.
TF_CAPI_EXPORT TF_KernelBuilder* TF_NewKernelBuilder(
    const char* op_name, const char* device_name,
    void* (*create_func)(TF_OpKernelConstruction*),
    void (*compute_func)(void*, TF_OpKernelContext*),
    void (*delete_func)(void*));

// Limits it to the nodes where that attribute, or each of its items, is `type`.
TF_CAPI_EXPORT void TF_KernelBuilder_TypeConstraint(
    TF_KernelBuilder* kernel_builder, const char* attr_name, TF_DataType type,
    TF_Status* status);
// Limits it to the nodes whose attribute `_kernel` is `label`. Kernels without
// a label do not serve those.
TF_CAPI_EXPORT void TF_KernelBuilder_Label(TF_KernelBuilder* kernel_builder,
                                           const char* label);
// Of the kernels that fit a node the highest is taken, and a tie is an error
// of its run. The default is 0.
TF_CAPI_EXPORT void TF_KernelBuilder_Priority(TF_KernelBuilder* kernel_builder,
                                              int32_t priority_number);
// Every tensor is in host memory; this only sets what the TF_IsHostMemory
// functions say.
TF_CAPI_EXPORT void TF_KernelBuilder_HostMemory(
    TF_KernelBuilder* kernel_builder, const char* arg_name);

// Adds the kernel for the rest of the process, and frees the builder either
// way. The op may be registered later. TF_ALREADY_EXISTS for a CPU kernel of
// one of the library's own ops. `kernel_name` appears in errors.
TF_CAPI_EXPORT void TF_RegisterKernelBuilder(const char* kernel_name,
                                             TF_KernelBuilder* builder,
                                             TF_Status* status);
// The same, but unless `serialized_kernel_def` is null, only the three
// functions come from the builder. The KernelDef ends at its first zero byte.
TF_CAPI_EXPORT void TF_RegisterKernelBuilderWithKernelDef(
    const char* serialized_kernel_def, const char* name,
    TF_KernelBuilder* builder, TF_Status* status);
// For one that is not registered.
TF_CAPI_EXPORT void TF_DeleteKernelBuilder(TF_KernelBuilder* builder);

// Creating

// Makes the run fail with a copy of `status`. The first failure counts.
TF_CAPI_EXPORT void TF_OpKernelConstruction_Failure(
    TF_OpKernelConstruction* ctx, TF_Status* status);

// The node's name, or for an eager op its type. It lasts as long as the kernel.
TF_CAPI_EXPORT TF_StringView
TF_OpKernelConstruction_GetName(TF_OpKernelConstruction* ctx);
// The caller deletes it.
TF_CAPI_EXPORT TF_Buffer* TF_OpKernelConstruction_GetNodeDef(
    TF_OpKernelConstruction* ctx, TF_Status* status);

TF_CAPI_EXPORT bool TF_OpKernelConstruction_HasAttr(
    TF_OpKernelConstruction* ctx, const char* attr_name, TF_Status* status);
// `list_size` is -1 unless it is a list. `total_size` counts the bytes of
// strings or the axes of shapes, and else is -1.
TF_CAPI_EXPORT void TF_OpKernelConstruction_GetAttrSize(
    TF_OpKernelConstruction* ctx, const char* attr_name, int32_t* list_size,
    int32_t* total_size, TF_Status* status);

// The getters fail if the attribute is absent, of another kind, or out of the
// range of their type. Those of lists and strings give as much as has room.
TF_CAPI_EXPORT void TF_OpKernelConstruction_GetAttrType(
    TF_OpKernelConstruction* ctx, const char* attr_name, TF_DataType* val,
    TF_Status* status);
TF_CAPI_EXPORT void TF_OpKernelConstruction_GetAttrInt32(
    TF_OpKernelConstruction* ctx, const char* attr_name, int32_t* val,
    TF_Status* status);
TF_CAPI_EXPORT void TF_OpKernelConstruction_GetAttrInt64(
    TF_OpKernelConstruction* ctx, const char* attr_name, int64_t* val,
    TF_Status* status);
TF_CAPI_EXPORT void TF_OpKernelConstruction_GetAttrFloat(
    TF_OpKernelConstruction* ctx, const char* attr_name, float* val,
    TF_Status* status);
TF_CAPI_EXPORT void TF_OpKernelConstruction_GetAttrBool(
    TF_OpKernelConstruction* ctx, const char* attr_name, TF_Bool* val,
    TF_Status* status);
// It adds no zero byte.
TF_CAPI_EXPORT void TF_OpKernelConstruction_GetAttrString(
    TF_OpKernelConstruction* ctx, const char* attr_name, char* val,
    size_t max_length, TF_Status* status);
// A copy, for the caller to delete.
TF_CAPI_EXPORT void TF_OpKernelConstruction_GetAttrTensor(
    TF_OpKernelConstruction* ctx, const char* attr_name, TF_Tensor** val,
    TF_Status* status);
// A NameAttrList, for the caller to delete.
TF_CAPI_EXPORT TF_Buffer* TF_OpKernelConstruction_GetAttrFunction(
    TF_OpKernelConstruction* ctx, const char* attr_name, TF_Status* status);

TF_CAPI_EXPORT void TF_OpKernelConstruction_GetAttrTypeList(
    TF_OpKernelConstruction* ctx, const char* attr_name, TF_DataType* vals,
    int max_vals, TF_Status* status);
TF_CAPI_EXPORT void TF_OpKernelConstruction_GetAttrInt32List(
    TF_OpKernelConstruction* ctx, const char* attr_name, int32_t* vals,
    int max_vals, TF_Status* status);
TF_CAPI_EXPORT void TF_OpKernelConstruction_GetAttrInt64List(
    TF_OpKernelConstruction* ctx, const char* attr_name, int64_t* vals,
    int max_vals, TF_Status* status);
TF_CAPI_EXPORT void TF_OpKernelConstruction_GetAttrFloatList(
    TF_OpKernelConstruction* ctx, const char* attr_name, float* vals,
    int max_vals, TF_Status* status);
TF_CAPI_EXPORT void TF_OpKernelConstruction_GetAttrBoolList(
    TF_OpKernelConstruction* ctx, const char* attr_name, TF_Bool* vals,
    int max_vals, TF_Status* status);
// `values` point into `storage`, which must hold all their bytes.
TF_CAPI_EXPORT void TF_OpKernelConstruction_GetAttrStringList(
    TF_OpKernelConstruction* ctx, const char* attr_name, char** values,
    size_t* lengths, int max_values, void* storage, size_t storage_size,
    TF_Status* status);
// Copies, for the caller to delete.
TF_CAPI_EXPORT void TF_OpKernelConstruction_GetAttrTensorList(
    TF_OpKernelConstruction* ctx, const char* attr_name, TF_Tensor** vals,
    int max_values, TF_Status* status);

// Computing
//
// Inputs and outputs are numbered with lists flattened. An index that is not
// there is TF_OUT_OF_RANGE; in a function without a status it fails the run.
// The caller deletes every tensor that it is given.

// Makes the run fail with a copy of `status`. The first failure counts.
TF_CAPI_EXPORT void TF_OpKernelContext_Failure(TF_OpKernelContext* ctx,
                                               TF_Status* status);

TF_CAPI_EXPORT int TF_NumInputs(TF_OpKernelContext* ctx);
TF_CAPI_EXPORT int TF_NumOutputs(TF_OpKernelContext* ctx);
TF_CAPI_EXPORT TF_DataType TF_InputDatatype(TF_OpKernelContext* ctx, int index);
TF_CAPI_EXPORT TF_DataType TF_ExpectedOutputDataType(TF_OpKernelContext* ctx,
                                                     int i);
// True for strings, resources, and what TF_KernelBuilder_HostMemory has named.
TF_CAPI_EXPORT bool TF_IsHostMemoryInput(TF_OpKernelContext* ctx, int i,
                                         TF_Status* status);
TF_CAPI_EXPORT bool TF_IsHostMemoryOutput(TF_OpKernelContext* ctx, int i,
                                          TF_Status* status);

// Do not write to its elements. `*tensor` is left alone on failure.
TF_CAPI_EXPORT void TF_GetInput(TF_OpKernelContext* ctx, int i,
                                TF_Tensor** tensor, TF_Status* status);

typedef struct {
  size_t struct_size;
  void* priv;
  // The indices [start, stop) of the argument, or -1 if there is none.
  int start;
  int stop;
  TF_Status* status;
} TF_InputRange_Args;
#define TF_InputRange_Args_STRUCT_SIZE \
  TF_OFFSET_OF_END(TF_InputRange_Args, status)
TF_CAPI_EXPORT void TF_InputRange(TF_OpKernelContext* ctx, const char* name,
                                  TF_InputRange_Args* args);

// The kernel must give every output, in one of the next three ways. One that
// contradicts the signature or the shape function fails the run.

// A tensor to fill, whose size follows from its dtype and shape, not from
// `len`.
TF_CAPI_EXPORT TF_Tensor* TF_AllocateOutput(TF_OpKernelContext* context,
                                            int index, TF_DataType dtype,
                                            const int64_t* dims, int num_dims,
                                            size_t len, TF_Status* status);
// The same with the expected dtype. Inputs are never written over, so
// `*forwarded_input`, unless that is null, becomes -1.
TF_CAPI_EXPORT TF_Tensor* TF_ForwardInputOrAllocateOutput(
    TF_OpKernelContext* context, const int* candidate_input_indices,
    int num_candidate_input_indices, int output_index,
    const int64_t* output_dims, int output_num_dims, int* forwarded_input,
    TF_Status* status);
// Shares the elements of `tensor`, which stays the caller's to delete.
TF_CAPI_EXPORT void TF_SetOutput(TF_OpKernelContext* ctx, int i,
                                 const TF_Tensor* tensor, TF_Status* status);
// An output that has been given; else TF_FAILED_PRECONDITION.
TF_CAPI_EXPORT TF_Tensor* TF_GetMutableOutput(TF_OpKernelContext* ctx, int i,
                                              TF_Status* status);

typedef struct TF_AllocatorAttributes {
  size_t struct_size;
  TF_Bool on_host;
} TF_AllocatorAttributes;
#define TF_ALLOCATOR_ATTRIBUTES_STRUCT_SIZE \
  TF_OFFSET_OF_END(TF_AllocatorAttributes, on_host)
// Scratch memory, which may also become an output. `alloc_attrs` may be null.
TF_CAPI_EXPORT TF_Tensor* TF_AllocateTemp(TF_OpKernelContext* context,
                                          TF_DataType dtype,
                                          const int64_t* dims, int num_dims,
                                          TF_AllocatorAttributes* alloc_attrs,
                                          TF_Status* status);

// These texts last as long as the kernel.
TF_CAPI_EXPORT TF_StringView TF_GetOpKernelName(TF_OpKernelContext* ctx);
// "node" or "node:index"; for an eager op, the name of the argument.
TF_CAPI_EXPORT TF_StringView
TF_GetOpKernelRequestedInput(TF_OpKernelContext* ctx, size_t index);
// Of the device that the op is placed on.
TF_CAPI_EXPORT TF_StringView TF_GetDeviceName(TF_OpKernelContext* ctx);
TF_CAPI_EXPORT TF_StringView
TF_GetResourceMgrDefaultContainerName(TF_OpKernelContext* ctx);

TF_CAPI_EXPORT int TF_GetDeviceId(TF_OpKernelContext* ctx);
TF_CAPI_EXPORT int TF_GetGraphDefVersion(TF_OpKernelContext* ctx);
// Both give the number that the kernels of one session run, or of one outermost
// call of a function, share with no others. It is 0 for an eager op.
TF_CAPI_EXPORT int64_t TF_StepId(TF_OpKernelContext* ctx);
TF_CAPI_EXPORT int64_t TF_GetStepId(TF_OpKernelContext* ctx);
// Both are 0: a loop runs as a While op, whose body is in no frame.
TF_CAPI_EXPORT uint64_t TF_GetFrameId(TF_OpKernelContext* ctx);
TF_CAPI_EXPORT int64_t TF_GetIterId(TF_OpKernelContext* ctx);

// The functions that the node's attributes hold, and all that those call.
TF_CAPI_EXPORT void TF_GetSerializedFunctionDefLibrary(
    TF_OpKernelContext* ctx, TF_Buffer* serialized_function_def_library,
    TF_Status* status);
// The default ConfigProto, which is empty, whatever the session was given.
TF_CAPI_EXPORT void TF_GetSerializedConfigProto(
    TF_OpKernelContext* ctx, TF_Buffer* serialized_config_proto,
    TF_Status* status);
// Describes input `i`, which must be a resource.
TF_CAPI_EXPORT void TF_GetSerializedResourceHandleProto(
    TF_OpKernelContext* ctx, int i, TF_Buffer* serialized_resource_handle_proto,
    TF_Status* status);

#ifdef __cplusplus
}  // extern "C"
#endif

#endif  // TENSORFLOW_C_KERNELS_H_
