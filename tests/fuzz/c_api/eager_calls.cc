// The TFE functions.

#include <string>
#include <vector>

#include "tensorflow/c/eager/dlpack.h"
#include "tests/fuzz/c_api/attributes.h"
#include "tests/fuzz/c_api/choices.h"
#include "tests/fuzz/c_api/world.h"

namespace unified::fuzz {
namespace {

// The room for outputs is `count` of at most 3.
void RunEagerOp(World& w, TFE_Op* op, int count) {
  std::vector<TFE_TensorHandle*> outputs(count < 0 ? 0 : count);
  TFE_Execute(op, outputs.data(), &count, w.status());
  for (int i = 0; w.ok() && i < count; ++i) w.AddHandle(w.Made(outputs[i]));
}

void Share(World& w, const Arguments& a) {
  w.AddHandle(w.Made(TFE_NewTensorHandle(w.values[a[0]], w.status())));
}

void Resolve(World& w, const Arguments& a) {
  w.AddValue(w.Made(TFE_TensorHandleResolve(w.EagerHandle(a[0]), w.status())));
}

void InspectTensor(World& w, const Arguments& a) {
  TFU_TensorType(w.tensors[a[0]]);
  TFU_TensorShape(w.tensors[a[0]]);
  TFE_TensorHandle* const handle = w.EagerHandle(a[0]);
  TFE_TensorHandleDim(handle, IntOf(a[1]), w.status());
  TFE_TensorHandleNumElements(handle, w.status());
  Touch(TFE_TensorHandleBackingDeviceName(handle, w.status()));
  Touch(TFE_TensorHandleDeviceType(handle, w.status()));
  TFE_TensorHandleDevicePointer(handle, w.status());
  TFE_TensorHandleDeviceMemorySize(handle, w.status());
  TFE_DeleteTensorDebugInfo(
      TFE_TensorHandleTensorDebugInfo(handle, w.status()));
}

// tensor, way, context, device.
void Copy(World& w, const Arguments& a) {
  TFE_TensorHandle* const handle = w.EagerHandle(a[0]);
  TFE_Context* const context = w.EagerContext(a[2]);
  if (a[1] % 4 == 0) {
    w.AddHandle(w.Made(TFE_TensorHandleCopyToDevice(
        handle, context, DeviceOf(a[3]), w.status())));
  } else if (a[1] % 4 == 1) {
    w.AddHandle(w.Made(TFE_TensorHandleCopySharingTensor(handle, w.status())));
  } else if (a[1] % 4 == 2) {
    void* const shared = w.Made(TFE_HandleToDLPack(handle, w.status()));
    w.AddHandle(w.Made(TFE_HandleFromDLPack(shared, w.status(), context)));
    if (!w.ok()) TFE_CallDLManagedTensorDeleter(shared);
  } else {
    TFE_TensorHandle* handles[] = {handle, w.EagerHandle(a[3]),
                                   w.EagerHandle(a[4])};
    int count = CountOf(a[5] + 2, 3);
    w.AddHandle(w.Made(
        TFE_CreatePackedTensorHandle(context, handles, &count, w.status())));
  }
}

void EagerOp(World& w, const Arguments& a) {
  TFE_Op* const op =
      w.Made(TFE_NewOp(w.EagerContext(a[0]), TypeOf(a[1]), w.status()));
  if (op != nullptr) w.eager_ops.Add({op, TypeOf(a[1])});
}

// As Apply.
void EagerApply(World& w, const Arguments& a) {
  EagerOp(w, a);
  if (!w.ok()) return;
  const auto [op, type] = w.eager_ops[0];
  const Recipe recipe = RecipeOf(type, (a[6] + 1) % 4, a[5]);
  for (size_t used = 0; const int length : recipe.inputs) {
    TFE_TensorHandle* inputs[3] = {};
    for (int i = 0; i < (length < 0 ? 1 : length); ++i)
      inputs[i] = w.EagerHandle(a[2 + used++ % 3]);
    length < 0 ? TFE_OpAddInput(op, inputs[0], w.status())
               : TFE_OpAddInputList(op, inputs, length, w.status());
  }
  for (const Attribute& attribute : recipe.attributes)
    SetAttribute(w, op, attribute);
  if (a[6] >= 128) TFE_OpSetDevice(op, DeviceOf(a[6] / 4), w.status());
  RunEagerOp(w, op, 3);
}

void EagerReset(World& w, const Arguments& a) {
  TFE_OpReset(w.eager_ops[a[0]].op, TypeOf(a[1]), DeviceOf(a[2]), w.status());
  if (w.ok()) w.eager_ops.Find(a[0])->type = TypeOf(a[1]);
}

void EagerDevice(World& w, const Arguments& a) {
  TFE_OpSetDevice(w.eager_ops[a[0]].op, DeviceOf(a[1]), w.status());
}

void EagerAttr(World& w, const Arguments& a) {
  const auto [op, type] = w.eager_ops[a[0]];
  SetAttribute(w, op, PickAttribute(type, a[1], a[2]));
}

void EagerInput(World& w, const Arguments& a) {
  TFE_OpAddInput(w.eager_ops[a[0]].op, w.EagerHandle(a[1]), w.status());
}

void EagerInputs(World& w, const Arguments& a) {
  TFE_TensorHandle* inputs[] = {w.EagerHandle(a[2]), w.EagerHandle(a[3]),
                                w.EagerHandle(a[4])};
  TFE_OpAddInputList(w.eager_ops[a[0]].op, inputs, CountOf(a[1], 3),
                     w.status());
}

void EagerExecute(World& w, const Arguments& a) {
  RunEagerOp(w, w.eager_ops[a[0]].op, CountOf(a[1] + 3, 3));
}

void InspectEagerOp(World& w, const Arguments& a) {
  const auto [op, type] = w.eager_ops[a[0]];
  Touch(TFE_OpGetName(op, w.status()));
  Touch(TFE_OpGetDevice(op, w.status()));
  TFE_TensorHandleDataType(TFE_OpGetFlatInput(op, IntOf(a[1]), w.status()));
  TFE_OpGetInputLength(op, NameOf(a[2]), w.status());
  TFE_OpGetOutputLength(op, NameOf(a[2]), w.status());
  unsigned char is_list = 0;
  TFE_OpGetAttrType(op, PickAttribute(type, a[3], 0).name, &is_list,
                    w.status());
  const OwnedBuffer buffer = NewBuffer();
  TFE_OpAttrsSerialize(TFE_OpGetAttrs(op), buffer.get(), w.status());
  w.AddMessage(buffer);
}

// op, count, three shapes, dtype, values.
void InferShapes(World& w, const Arguments& a) {
  const int count = CountOf(a[1], 3);
  TF_ShapeAndTypeList* const inputs = TF_NewShapeAndTypeList(count);
  TF_Tensor* values[3] = {};
  for (int i = 0; i < 3; ++i) {
    const TF_Shape shape = ShapeOf(a[2 + i]);
    TF_ShapeAndTypeListSetShape(inputs, i, shape.dim_sizes, shape.num_dims);
    if (a[5] >= 64)
      TF_ShapeAndTypeListSetDtype(inputs, i,
                                  DTypeOf(a[5] + i * (a[5] / 8 % 2)));
    if ((a[6] >> i & 1) != 0) values[i] = w.values[a[2 + i]];
  }
  TF_ShapeAndTypeList* outputs = nullptr;
  TFE_InferShapes(w.eager_ops[a[0]].op, inputs, values,
                  a[6] < 128 ? nullptr : inputs, nullptr, &outputs, nullptr,
                  w.status());
  TF_DeleteShapeAndTypeList(w.Made(outputs));
  TF_DeleteShapeAndTypeList(inputs);
}

void Cancel(World& w, const Arguments& a) {
  TFE_CancellationManager* const manager = TFE_NewCancellationManager();
  TFE_OpSetCancellationManager(w.eager_ops[a[0]].op,
                               a[1] < 128 ? manager : nullptr, w.status());
  if (a[2] >= 128) RunEagerOp(w, w.eager_ops[a[0]].op, 3);
  TFE_DeleteCancellationManager(manager);
}

void DeleteEagerOp(World& w, const Arguments& a) {
  TFE_DeleteOp(w.eager_ops.Take(a[0]).op);
}

void AddFunctionDef(World& w, const Arguments& a) {
  const std::string bytes = w.Message(a[1]);
  TFE_ContextAddFunctionDef(w.EagerContext(a[0]), bytes.data(), bytes.size(),
                            w.status());
}

void GetFunction(World& w, const Arguments& a) {
  TF_Function* const function = w.Made(
      TFE_ContextGetFunction(w.EagerContext(a[0]), NameOf(a[1]), w.status()));
  w.functions.Add(w.Made(TFU_ToAbstractFunction(function, w.status())));
  TF_DeleteFunction(function);
  TFE_ContextGetGraphDebugInfo(w.EagerContext(a[0]), NameOf(a[1]),
                               NewBuffer().get(), w.status());
}

void RemoveFunction(World& w, const Arguments& a) {
  TFE_ContextRemoveFunction(w.EagerContext(a[0]), NameOf(a[1]), w.status());
}

void ChangeContext(World& w, const Arguments& a) {
  TFE_Context* const context = w.EagerContext(a[0]);
  switch (a[1] % 8) {
    case 0:
      return TFE_ContextClearCaches(context);
    case 1:
      return TFE_ContextSetSoftDevicePlacement(context, a[2] % 2, w.status());
    case 2:
      return TFE_SetLogicalCpuDevices(context, IntOf(a[2]), nullptr,
                                      w.status());
    case 3:
      return TFE_ContextEnableRunMetadata(context);
    case 4:
      return TFE_ContextExportRunMetadata(context, NewBuffer().get(),
                                          w.status());
    case 5:
      return TFE_ContextSetExecutorForThread(context, w.executors[a[2]]);
    case 6:
      return w.executors.Add(TFE_ContextGetExecutorForThread(context));
    default:
      return TFE_ContextAsyncWait(context, w.status());
  }
}

void Executor(World& w, const Arguments& a) {
  w.executors.Add(TFE_NewExecutor(a[0] % 2 == 0, false, IntOf(a[1])));
}

void EndExecutor(World& w, const Arguments& a) {
  if (a[1] % 2 == 0) return TFE_DeleteExecutor(w.executors.Take(a[0]));
  TFE_ExecutorWaitForAllPendingNodes(w.executors[a[0]], w.status());
  TFE_ExecutorClearError(w.executors[a[0]]);
}

}  // namespace

std::vector<Call> EagerCalls() {
  return {
      {"Share", Share},
      {"Resolve", Resolve},
      {"InspectTensor", InspectTensor},
      {"Copy", Copy},
      {"EagerOp", EagerOp},
      {"EagerApply", EagerApply},
      {"EagerReset", EagerReset},
      {"EagerDevice", EagerDevice},
      {"EagerAttr", EagerAttr},
      {"EagerInput", EagerInput},
      {"EagerInputs", EagerInputs},
      {"EagerExecute", EagerExecute},
      {"InspectEagerOp", InspectEagerOp},
      {"InferShapes", InferShapes},
      {"Cancel", Cancel},
      {"DeleteEagerOp", DeleteEagerOp},
      {"AddFunctionDef", AddFunctionDef},
      {"GetFunction", GetFunction},
      {"RemoveFunction", RemoveFunction},
      {"ChangeContext", ChangeContext},
      {"Executor", Executor},
      {"EndExecutor", EndExecutor},
  };
}

}  // namespace unified::fuzz
