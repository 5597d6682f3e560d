// Compiles only while the C structs are laid out as this release's clients
// expect, on a 64-bit machine.

#include <assert.h>
#include <stddef.h>

#include "tensorflow/c/c_api.h"
#include "tensorflow/c/c_api_experimental.h"
#include "tensorflow/c/eager/c_api_unified_experimental.h"
#include "tensorflow/c/eager/tfe_cancellation.h"
#include "tensorflow/c/eager/tfe_custom_devices.h"
#include "tensorflow/c/kernels.h"
#include "tensorflow/c/tf_buffer.h"
#include "tensorflow/c/tf_graph.h"
#include "tensorflow/c/tf_operation.h"
#include "tensorflow/c/tf_while.h"
#include "tensorflow/core/platform/ctstring.h"

#define SIZE(type, bytes) static_assert(sizeof(type) == (bytes), #type)
#define FIELD(type, field, offset) \
  static_assert(offsetof(type, field) == (offset), #type "." #field)

SIZE(TF_Buffer, 24);
FIELD(TF_Buffer, data, 0);
FIELD(TF_Buffer, length, 8);
FIELD(TF_Buffer, data_deallocator, 16);

SIZE(TF_Input, 16);
FIELD(TF_Input, oper, 0);
FIELD(TF_Input, index, 8);

SIZE(TF_Output, 16);
FIELD(TF_Output, oper, 0);
FIELD(TF_Output, index, 8);

SIZE(TF_AttrMetadata, 32);
FIELD(TF_AttrMetadata, is_list, 0);
FIELD(TF_AttrMetadata, list_size, 8);
FIELD(TF_AttrMetadata, type, 16);
FIELD(TF_AttrMetadata, total_size, 24);

SIZE(TF_TString_Small, 24);
FIELD(TF_TString_Small, size, 0);
FIELD(TF_TString_Small, str, 1);

SIZE(TF_TString_Large, 24);
FIELD(TF_TString_Large, size, 0);
FIELD(TF_TString_Large, cap, 8);
FIELD(TF_TString_Large, ptr, 16);

SIZE(TF_TString_Offset, 12);
FIELD(TF_TString_Offset, size, 0);
FIELD(TF_TString_Offset, offset, 4);
FIELD(TF_TString_Offset, count, 8);

SIZE(TF_TString_View, 16);
FIELD(TF_TString_View, size, 0);
FIELD(TF_TString_View, ptr, 8);

SIZE(TF_TString_Raw, 24);
FIELD(TF_TString_Raw, raw, 0);

SIZE(TF_TString, 24);
FIELD(TF_TString, u, 0);

SIZE(TF_WhileParams, 72);
FIELD(TF_WhileParams, ninputs, 0);
FIELD(TF_WhileParams, cond_graph, 8);
FIELD(TF_WhileParams, cond_inputs, 16);
FIELD(TF_WhileParams, cond_output, 24);
FIELD(TF_WhileParams, body_graph, 40);
FIELD(TF_WhileParams, body_inputs, 48);
FIELD(TF_WhileParams, body_outputs, 56);
FIELD(TF_WhileParams, name, 64);

SIZE(TF_StringView, 16);
FIELD(TF_StringView, data, 0);
FIELD(TF_StringView, len, 8);

SIZE(TF_ShapeAndType, 24);
FIELD(TF_ShapeAndType, num_dims, 0);
FIELD(TF_ShapeAndType, dims, 8);
FIELD(TF_ShapeAndType, dtype, 16);

SIZE(TF_ShapeAndTypeList, 16);
FIELD(TF_ShapeAndTypeList, num_items, 0);
FIELD(TF_ShapeAndTypeList, items, 8);

SIZE(TF_Shape, 16);
FIELD(TF_Shape, num_dims, 0);
FIELD(TF_Shape, dim_sizes, 8);

SIZE(TFE_CancelCallback, 16);
FIELD(TFE_CancelCallback, callback, 0);
FIELD(TFE_CancelCallback, context, 8);

SIZE(TFE_CustomDevice, 56);
FIELD(TFE_CustomDevice, version, 0);
FIELD(TFE_CustomDevice, copy_tensor_to_device, 8);
FIELD(TFE_CustomDevice, copy_tensor_from_device, 16);
FIELD(TFE_CustomDevice, execute, 24);
FIELD(TFE_CustomDevice, delete_device, 32);
FIELD(TFE_CustomDevice, pack, 40);
FIELD(TFE_CustomDevice, shall_pin_to_this_device, 48);

SIZE(TFE_CustomDeviceTensorHandleMethods, 40);
FIELD(TFE_CustomDeviceTensorHandleMethods, version, 0);
FIELD(TFE_CustomDeviceTensorHandleMethods, num_dims, 8);
FIELD(TFE_CustomDeviceTensorHandleMethods, dim, 16);
FIELD(TFE_CustomDeviceTensorHandleMethods, deallocator, 24);
FIELD(TFE_CustomDeviceTensorHandleMethods, summarize, 32);

SIZE(TF_AllocatorAttributes, 16);
FIELD(TF_AllocatorAttributes, struct_size, 0);
FIELD(TF_AllocatorAttributes, on_host, 8);

int main(void) { return 0; }
