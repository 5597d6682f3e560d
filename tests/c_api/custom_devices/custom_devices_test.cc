// A logging device in C, packing, device memory and sets of attributes.

#include <array>
#include <cstdint>
#include <map>
#include <string>
#include <thread>
#include <vector>

#include "tensorflow/c/eager/c_api_experimental.h"
#include "tests/c_api/client.h"
#include "unified/proto/graph.pb.h"

namespace unified::client {
namespace {

using ::testing::ElementsAre;

const std::string kPrefix = "/job:localhost/replica:0/task:0/device:";
const std::string kName = kPrefix + "CUSTOM:0";
const std::string kCpu0 = kPrefix + "CPU:0";
const std::string kCpu1 = kPrefix + "CPU:1";

// What the device has been asked to do.
struct Log {
  std::vector<std::string> calls;
  std::thread::id copier;
  bool is_deleted = false;
};

TFE_TensorHandle* AsHandle(void* data) {
  return static_cast<TFE_TensorHandle*>(data);
}

TFE_CustomDeviceTensorHandleMethods Methods() {
  TFE_CustomDeviceTensorHandleMethods methods;
  methods.num_dims = [](void* data, TF_Status* status) {
    return TFE_TensorHandleNumDims(AsHandle(data), status);
  };
  methods.dim = [](void* data, int axis, TF_Status* status) {
    return TFE_TensorHandleDim(AsHandle(data), axis, status);
  };
  methods.deallocator = [](void* data) {
    TFE_DeleteTensorHandle(AsHandle(data));
  };
  return methods;
}

// It takes `inner` over.
TFE_TensorHandle* Wrap(TFE_Context* context, TFE_TensorHandle* inner,
                       TF_Status* status) {
  return TFE_NewCustomDeviceTensorHandle(context, kName.c_str(),
                                         TFE_TensorHandleDataType(inner), inner,
                                         Methods(), status);
}

TFE_TensorHandle* Unwrapped(TFE_TensorHandle* tensor, TF_Status* status) {
  return TFE_TensorHandleDeviceName(tensor, status) == kName
             ? AsHandle(TFE_TensorHandleDevicePointer(tensor, status))
             : tensor;
}

void Forward(const TFE_Op* op, int* num_outputs, TFE_TensorHandle** outputs,
             TF_Status* status, void* info) {
  const std::string type = TFE_OpGetName(op, status);
  static_cast<Log*>(info)->calls.push_back(type + "@" +
                                           TFE_OpGetDevice(op, status));
  TFE_Context* context = TFE_OpGetContext(op, status);
  const Owned<TFE_Op> copy = Own(TFE_NewOp(context, type.c_str(), status));
  TFE_OpAddAttrs(copy, TFE_OpGetAttrs(op));
  for (int i = 0; i < TFE_OpGetFlatInputCount(op, status); ++i) {
    TFE_OpAddInput(copy, Unwrapped(TFE_OpGetFlatInput(op, i, status), status),
                   status);
  }
  TFE_Execute(copy, outputs, num_outputs, status);
  for (int i = 0; i < *num_outputs && TF_GetCode(status) == TF_OK; ++i) {
    outputs[i] = Wrap(context, outputs[i], status);
  }
}

TFE_CustomDevice LoggingDevice() {
  TFE_CustomDevice device;
  device.copy_tensor_to_device = [](TFE_Context* context,
                                    TFE_TensorHandle* tensor, TF_Status* status,
                                    void* info) {
    static_cast<Log*>(info)->calls.emplace_back("to");
    return Wrap(context, TFE_TensorHandleCopySharingTensor(tensor, status),
                status);
  };
  device.copy_tensor_from_device = [](TFE_Context*, TFE_TensorHandle* tensor,
                                      const char* target, TF_Status* status,
                                      void* info) {
    static_cast<Log*>(info)->calls.push_back(std::string("from@") + target);
    static_cast<Log*>(info)->copier = std::this_thread::get_id();
    return TFE_TensorHandleCopySharingTensor(Unwrapped(tensor, status), status);
  };
  device.execute = Forward;
  device.delete_device = [](void* info) {
    static_cast<Log*>(info)->is_deleted = true;
  };
  return device;
}

class CustomDevices : public ::testing::Test {
 protected:
  void Register(const TFE_CustomDevice& device = LoggingDevice()) {
    EXPECT_C_OK(TFE_RegisterCustomDevice(context, device, kName.c_str(), &log,
                                         Status()));
  }

  Owned<TFE_TensorHandle> On(const std::string& device,
                             const std::vector<float>& values = {1, 2}) {
    const auto plain =
        HandleOf(Floats({1, static_cast<int64_t>(values.size())}, values));
    auto copy = Own(
        TFE_TensorHandleCopyToDevice(plain, context, device.c_str(), Status()));
    EXPECT_TRUE(StatusIs(TF_OK));
    return copy;
  }

  Owned<TFE_TensorHandle> Negate(TFE_TensorHandle* x,
                                 const std::string& device) {
    const auto op = NewOp(context, "Neg", {x});
    TFE_OpSetDevice(op, device.c_str(), Status());
    return TryExecute(op);
  }

  Owned<TFE_TensorHandle> Pack(std::vector<TFE_TensorHandle*> handles) {
    int count = static_cast<int>(handles.size());
    return Own(TFE_CreatePackedTensorHandle(context, handles.data(), &count,
                                            Status()));
  }

  Log log;
  Owned<TFE_Context> context = NewContext();
};

TEST_F(CustomDevices, GetTheOpsThatTakeTheirTensorsOrNameThem) {
  Register();
  const auto x = On(kName);
  const auto product = NewOp(context, "MatMul", {x, x});
  TFE_OpSetAttrBool(product, "transpose_b", 1);
  const auto y = Execute(product);
  EXPECT_EQ(TFE_TensorHandleDeviceName(y, Status()), kName);
  EXPECT_EQ(TFE_TensorHandleNumDims(y, Status()), 2);
  EXPECT_EQ(TFE_TensorHandleDim(x, 1, Status()), 2);
  EXPECT_EQ(TFE_TensorHandleNumElements(x, Status()), 2);
  EXPECT_EQ(Show(y), "f32[1,1] 5");
  Negate(On(kCpu0), kName);
  Negate(x, kCpu0);
  EXPECT_THAT(log.calls, ElementsAre("to", "MatMul@", "from@" + kCpu0,
                                     "Neg@" + kName, "from@" + kCpu0));
  EXPECT_C_INVALID("", TryExecute(NewOp(context, "MatMul", {x, x})));
}

TEST_F(CustomDevices, CopyOnTheCallersThreadDespiteAnExecutor) {
  Register();
  const Owned<TFE_Executor> queue(TFE_NewExecutor(true, true, 0),
                                  TFE_DeleteExecutor);
  TFE_ContextSetExecutorForThread(context, queue);
  EXPECT_EQ(Show(Negate(On(kName), kCpu0)), "f32[1,2] -1 -2");
  EXPECT_EQ(log.copier, std::this_thread::get_id());
}

TEST_F(CustomDevices, MayDecideWhichOpsTheyGet) {
  TFE_CustomDevice device = LoggingDevice();
  device.shall_pin_to_this_device = [](const TFE_Op* op, TF_Status* status) {
    return *TFE_OpGetDevice(op, status) != '\0';
  };
  Register(device);
  const auto x = On(kName);
  Negate(x, "");
  Negate(x, kCpu0);
  EXPECT_THAT(log.calls, ElementsAre("to", "from@" + kCpu0, "Neg@" + kCpu0));
}

TEST_F(CustomDevices, NeedAFullNameThatIsFree) {
  Register();
  EXPECT_TRUE(TFE_IsCustomDevice(context, kName.c_str()));
  EXPECT_FALSE(TFE_IsCustomDevice(context, "CUSTOM:0"));
  EXPECT_FALSE(TFE_IsCustomDevice(context, kCpu0.c_str()));
  for (const auto& [name, code] :
       std::map<std::string, TF_Code>{{"CUSTOM:1", TF_INVALID_ARGUMENT},
                                      {kName, TF_ALREADY_EXISTS},
                                      {kCpu0, TF_ALREADY_EXISTS}}) {
    Log refused;
    EXPECT_C_FAILS(code, "",
                   TFE_RegisterCustomDevice(context, LoggingDevice(),
                                            name.c_str(), &refused, Status()));
    EXPECT_TRUE(refused.is_deleted);
  }
  EXPECT_FALSE(log.is_deleted);
  context.reset();
  EXPECT_TRUE(log.is_deleted);
}

TEST_F(CustomDevices, TensorsAskForTheirShapeLateAndAreReleased) {
  Register();
  TFE_CustomDeviceTensorHandleMethods methods = Methods();
  methods.num_dims = [](void*, TF_Status* status) {
    TF_SetStatus(status, TF_DATA_LOSS, "no shape");
    return -1;
  };
  methods.deallocator = [](void* count) { ++*static_cast<int*>(count); };
  int released = 0;
  const auto make = [&](const std::string& device) {
    return Own(TFE_NewCustomDeviceTensorHandle(
        context, device.c_str(), TF_FLOAT, &released, methods, Status()));
  };
  auto tensor = make(kName);
  EXPECT_TRUE(StatusIs(TF_OK));
  EXPECT_C_FAILS(TF_DATA_LOSS, "no shape",
                 TFE_TensorHandleNumDims(tensor, Status()));
  EXPECT_C_INVALID("", make(kCpu0));
  EXPECT_EQ(released, 1);
  tensor.reset();
  EXPECT_EQ(released, 2);
}

TEST_F(CustomDevices, PackTheirOwnTensors) {
  TFE_CustomDevice device = LoggingDevice();
  device.pack = [](TFE_Context*, TFE_TensorHandle** handles, int count,
                   TF_Status* status, void*) {
    return TFE_TensorHandleCopySharingTensor(handles[count - 1], status);
  };
  Register(device);
  EXPECT_EQ(Show(Pack({On(kCpu0), On(kName, {7})})), "f32[1,1] 7");
  context = NewContext();
  Register();
  EXPECT_C_FAILS(TF_UNIMPLEMENTED, "", Pack({On(kName)}));
}

TEST_F(CustomDevices, PackedTensorsAreStackedOrPickedByDevice) {
  EXPECT_C_OK(TFE_SetLogicalCpuDevices(context, 2, nullptr, Status()));
  const auto packed = Pack({On(kCpu0, {1}), On(kCpu1, {2})});
  EXPECT_EQ(TFE_TensorHandleDeviceName(packed, Status()),
            kPrefix + "COMPOSITE:0");
  EXPECT_EQ(TFE_TensorHandleNumDims(packed, Status()), 2);
  EXPECT_EQ(Show(Negate(packed, kCpu1)), "f32[2,1,1] -1 -2");
  EXPECT_EQ(Show(Own(TFE_TensorHandleCopyToDevice(packed, context,
                                                  kCpu1.c_str(), Status()))),
            "f32[1,1] 2");
  EXPECT_C_INVALID("no op runs", Negate(packed, "COMPOSITE:0"));
  EXPECT_C_INVALID("", Pack({}));
}

TEST_F(CustomDevices, HandlesShareTheCallersMemory) {
  alignas(64) std::array<float, 2> memory = {3, 4};
  int released = 0;
  const auto borrow = [&](const std::string& device, int64_t size) {
    return Own(TFE_NewTensorHandleFromDeviceMemory(
        context, device.c_str(), TF_FLOAT, &size, 1, memory.data(),
        sizeof memory,
        [](void*, size_t, void* count) { ++*static_cast<int*>(count); },
        &released, Status()));
  };
  auto tensor = borrow(kCpu0, 2);
  EXPECT_EQ(TFE_TensorHandleDevicePointer(tensor, Status()), memory.data());
  EXPECT_EQ(TFE_TensorHandleDeviceMemorySize(tensor, Status()), sizeof memory);
  EXPECT_EQ(Show(tensor), "f32[2] 3 4");
  EXPECT_EQ(released, 0);
  tensor.reset();
  EXPECT_C_INVALID("", borrow(kCpu1, 2));
  EXPECT_EQ(released, 2);
}

// The value of each attribute, as a number.
std::map<std::string, int64_t> Serialized(const TFE_Op* op) {
  const auto buffer = Own(TF_NewBuffer());
  EXPECT_C_OK(TFE_OpAttrsSerialize(TFE_OpGetAttrs(op), buffer, Status()));
  proto::NameAttrList list;
  EXPECT_TRUE(list.ParseFromString(BytesOf(buffer)));
  EXPECT_EQ(list.name(), TFE_OpGetName(op, Status()));
  std::map<std::string, int64_t> values;
  for (const auto& entry : list.attr()) {
    const proto::AttrValue& value = entry.value();
    values[entry.key()] = value.i() + value.type() + (value.b() ? 1 : 0);
  }
  return values;
}

TEST_F(CustomDevices, AttributesAreAddedButNotReplaced) {
  const auto source = NewOp(context, "MatMul", {On(kCpu0)});
  TFE_OpSetAttrBool(source, "transpose_a", 1);
  TFE_OpSetAttrBool(source, "transpose_b", 1);
  const auto target = NewOp(context, "MatMul");
  TFE_OpSetAttrBool(target, "transpose_b", 0);
  TFE_OpAddAttrs(target, TFE_OpGetAttrs(source));
  EXPECT_EQ(Serialized(target),
            (std::map<std::string, int64_t>{{"T", TF_FLOAT},
                                            {"grad_a", 0},
                                            {"grad_b", 0},
                                            {"transpose_a", 1},
                                            {"transpose_b", 0}}));
}

// TensorFlow crashes on most of these.
TEST_F(CustomDevices, MistakesAreErrors) {
  TFE_CustomDevice device = LoggingDevice();
  device.execute = nullptr;
  EXPECT_C_INVALID(
      "execute",
      TFE_RegisterCustomDevice(context, device, kName.c_str(), &log, Status()));
  device.execute = [](const TFE_Op*, int*, TFE_TensorHandle**, TF_Status*,
                      void*) {};
  Register(device);
  const auto x = On(kName);
  EXPECT_C_FAILS(TF_INTERNAL, "0 outputs", Negate(x, ""));
  EXPECT_C_INVALID("custom device",
                   TFE_TensorHandleDeviceMemorySize(x, Status()));
  EXPECT_C_INVALID("string", TFE_TensorHandleDevicePointer(
                                 HandleOf(Strings({"a"})), Status()));
  EXPECT_C_INVALID("null", Pack({nullptr}));
  EXPECT_C_INVALID("dtype", Pack({On(kCpu0), HandleOf(Ints({}, {1}))}));
  EXPECT_C_INVALID(
      "prefix", TFE_SetLogicalCpuDevices(context, 2, "/job:other", Status()));
  EXPECT_C_INVALID("not 0", TFE_SetLogicalCpuDevices(context, 0, "", Status()));
  float one = 0;
  const int64_t two = 2;
  EXPECT_C_INVALID("8 bytes",
                   TFE_NewTensorHandleFromDeviceMemory(
                       context, kCpu0.c_str(), TF_FLOAT, &two, 1, &one,
                       sizeof one, nullptr, nullptr, Status()));
  context.reset();
  EXPECT_C_FAILS(TF_FAILED_PRECONDITION, "has ended",
                 TFE_TensorHandleResolve(x, Status()));
}

}  // namespace
}  // namespace unified::client
