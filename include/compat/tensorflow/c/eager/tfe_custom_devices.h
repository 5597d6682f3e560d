// Devices of the caller's own, and what they need to pass ops on. TensorFlow
// declares these in eager/c_api_experimental.h, which includes this file.

#ifndef UNIFIED_API_INCLUDE_COMPAT_TENSORFLOW_C_EAGER_TFE_CUSTOM_DEVICES_H_
#define UNIFIED_API_INCLUDE_COMPAT_TENSORFLOW_C_EAGER_TFE_CUSTOM_DEVICES_H_

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "tensorflow/c/c_api.h"
#include "tensorflow/c/c_api_macros.h"
#include "tensorflow/c/eager/c_api.h"

#ifdef __cplusplus
#define TFU_BY_DEFAULT(value) = value  // NOLINT(bugprone-macro-parentheses)
extern "C" {
#else
#define TFU_BY_DEFAULT(value)
#endif

#define TFE_CUSTOM_DEVICE_VERSION 4

// Each function gets the `device_info` that it was registered with, and gives
// handles that the library then owns. Several threads may call them at once.
typedef struct TFE_CustomDevice {
  int version TFU_BY_DEFAULT(TFE_CUSTOM_DEVICE_VERSION);
  TFE_TensorHandle* (*copy_tensor_to_device)(TFE_Context* context,
                                             TFE_TensorHandle* tensor,
                                             TF_Status* status,
                                             void* device_info);
  TFE_TensorHandle* (*copy_tensor_from_device)(TFE_Context* context,
                                               TFE_TensorHandle* tensor,
                                               const char* target_device_name,
                                               TF_Status* status,
                                               void* device_info);
  // `*num_outputs` is how many the op has. TFE_OpGetDevice(op) is what it asked
  // for, which may be nothing. A call of a function that has captures comes as
  // a StatefulPartitionedCall, with those among its inputs.
  void (*execute)(const TFE_Op* op, int* num_outputs,
                  TFE_TensorHandle** outputs, TF_Status* status,
                  void* device_info);
  void (*delete_device)(void* device_info);
  // Optional. Does the work of TFE_CreatePackedTensorHandle.
  TFE_TensorHandle* (*pack)(TFE_Context* context, TFE_TensorHandle** handles,
                            int num_handles, TF_Status* status,
                            void* device_info)TFU_BY_DEFAULT(nullptr);
  // Optional. Whether it wants an op that takes its tensors but does not name
  // it. If it is null or fails, the op goes where its first resource is; or
  // else to the device that it names; or else here.
  bool (*shall_pin_to_this_device)(const TFE_Op* op, TF_Status* status)
      TFU_BY_DEFAULT(nullptr);
} TFE_CustomDevice;

// `device_name` is full, as "/job:localhost/replica:0/task:0/device:CUSTOM:0",
// and not taken. `delete_device` is called when the context ends, or at once if
// this fails.
TF_CAPI_EXPORT void TFE_RegisterCustomDevice(TFE_Context* context,
                                             TFE_CustomDevice device,
                                             const char* device_name,
                                             void* device_info,
                                             TF_Status* status);
// Whether a custom device has this full name.
TF_CAPI_EXPORT bool TFE_IsCustomDevice(TFE_Context* context,
                                       const char* device_name);

// Each function gets the handle's `data`. The shape is asked for when it is
// first needed.
typedef struct TFE_CustomDeviceTensorHandleMethods {
  int version TFU_BY_DEFAULT(TFE_CUSTOM_DEVICE_VERSION);
  int (*num_dims)(void* data, TF_Status* status);
  int64_t (*dim)(void* data, int axis, TF_Status* status);
  void (*deallocator)(void* data);
  // Optional. Text about the value, in a buffer that the library deletes.
  TF_Buffer* (*summarize)(void* data, TF_Status* status)TFU_BY_DEFAULT(nullptr);
} TFE_CustomDeviceTensorHandleMethods;
typedef TFE_CustomDeviceTensorHandleMethods TFE_CustomDeviceTensorHandle;

// A tensor of a registered custom device. `deallocator` is called when its last
// user is gone, or at once if this fails. TFE_TensorHandleResolve copies it to
// the CPU through the device.
TF_CAPI_EXPORT TFE_TensorHandle* TFE_NewCustomDeviceTensorHandle(
    TFE_Context* context, const char* device_name, TF_DataType dtype,
    void* data, TFE_CustomDeviceTensorHandleMethods methods, TF_Status* status);

// If a handle is on a custom device, the first such device packs them all.
// Otherwise they have one dtype, and the result is on the device COMPOSITE:0.
// An op that takes it gets their stack. A call, a copy, or an op that takes a
// packed resource gets the handle that is on its own device.
TF_CAPI_EXPORT TFE_TensorHandle* TFE_CreatePackedTensorHandle(
    TFE_Context* context, TFE_TensorHandle** handles, int* num_handles,
    TF_Status* status);

// A tensor of numbers in the caller's memory on a built-in device, without a
// copy. `deallocator` may be null; it is called when the last user is gone, or
// at once if this fails.
TF_CAPI_EXPORT TFE_TensorHandle* TFE_NewTensorHandleFromDeviceMemory(
    TFE_Context* context, const char* device_name, TF_DataType dtype,
    const int64_t* dims, int num_dims, void* data, size_t length,
    void (*deallocator)(void* data, size_t length, void* arg),
    void* deallocator_arg, TF_Status* status);

// Where the numbers of a tensor are, on its backing device, once they have been
// computed; it is valid while the handle lives. For a custom device's tensor,
// the pointer is its `data`, and the size is an error.
TF_CAPI_EXPORT void* TFE_TensorHandleDevicePointer(TFE_TensorHandle* handle,
                                                   TF_Status* status);
TF_CAPI_EXPORT size_t TFE_TensorHandleDeviceMemorySize(TFE_TensorHandle* handle,
                                                       TF_Status* status);

// The attributes of an op, those that follow from its inputs included. It is
// valid while the op is.
typedef struct TFE_OpAttrs TFE_OpAttrs;
TF_CAPI_EXPORT const TFE_OpAttrs* TFE_OpGetAttrs(const TFE_Op* op);
// Gives `op` those that it has not been given yet.
TF_CAPI_EXPORT void TFE_OpAddAttrs(TFE_Op* op, const TFE_OpAttrs* attrs);
// Fills the empty `buffer` with a NameAttrList: the op's type, the attributes,
// and the defaults of the others.
TF_CAPI_EXPORT void TFE_OpAttrsSerialize(const TFE_OpAttrs* attrs,
                                         TF_Buffer* buffer, TF_Status* status);

// Makes the devices CPU:0 to CPU:`num_cpus` - 1 exist. `prefix` is null, empty,
// or "/job:localhost/replica:0/task:0".
TF_CAPI_EXPORT void TFE_SetLogicalCpuDevices(TFE_Context* context, int num_cpus,
                                             const char* prefix,
                                             TF_Status* status);

#ifdef __cplusplus
}  // extern "C"
#endif
#undef TFU_BY_DEFAULT

#endif  // UNIFIED_API_INCLUDE_COMPAT_TENSORFLOW_C_EAGER_TFE_CUSTOM_DEVICES_H_
