// Eager contexts: their options, devices, functions and handles.

#include <array>
#include <string>
#include <thread>
#include <vector>

#include "tensorflow/c/c_api_experimental.h"
#include "tensorflow/c/eager/c_api_experimental.h"
#include "tests/c_api/client.h"
#include "unified_api/c_tracing.h"

namespace unified::client {
namespace {

constexpr const char* kCpu = "/job:localhost/replica:0/task:0/device:CPU:0";

Owned<TFE_Context> ContextWith(const std::string& config) {
  const auto options = Own(TFE_NewContextOptions());
  EXPECT_C_OK(TFE_ContextOptionsSetConfig(options, config.data(), config.size(),
                                          Status()));
  return Own(TFE_NewContext(options, Status()));
}

// Leaves the outcome in the status.
void NegateOn(TFE_Context* context, const char* device) {
  const auto op = NewOp(context, "Neg", {HandleOf(Floats({}, {1}))});
  EXPECT_C_OK(TFE_OpSetDevice(op, device, Status()));
  TryExecute(op);
}

TEST(CContext, HonoursTheThreadCountOfItsConfig) {
  constexpr int64_t kSize = 512;
  const auto x =
      HandleOf(Floats({kSize, kSize}, std::vector<float>(kSize * kSize)));
  std::vector<Owned<TFE_Context>> contexts;
  const auto threads_added_by = [&](char intra_op_threads) {
    const int before = CountThreads();
    contexts.push_back(ContextWith({0x10, intra_op_threads}));
    Execute(NewOp(contexts.back(), "MatMul", {x, x}));
    return CountThreads() - before;
  };
  EXPECT_LE(threads_added_by(1), 0);
  threads_added_by(2);  // A sanitizer may start a thread with the first one.
  EXPECT_EQ(threads_added_by(3), 2);
}

TEST(CContext, RefusesBadOptions) {
  const auto options = Own(TFE_NewContextOptions());
  EXPECT_C_INVALID("ConfigProto", TFE_ContextOptionsSetConfig(
                                      options, "\xff\xff", 2, Status()));
  TFE_ContextOptionsSetTfrt(options, true);
  EXPECT_C_FAILS(TF_UNIMPLEMENTED, "TFRT", TFE_NewContext(options, Status()));
}

TEST(CContext, WritesTheConfigThatTensorFlowWrites) {
  const std::string config = BytesOf(Own(TF_CreateConfig(1, 1, 2)));
  EXPECT_EQ(config,
            "\x0a\x07\x0a\x03"
            "CPU\x10\x02\x28\x01\x32\x02\x20\x01\x52\x04\x1a\x02\x28\x01");
  EXPECT_C_OK(ContextWith(config));
}

TEST(CContext, KeepsAPlacementPolicyForEachThread) {
  const auto options = Own(TFE_NewContextOptions());
  TFE_ContextOptionsSetDevicePlacementPolicy(options,
                                             TFE_DEVICE_PLACEMENT_WARN);
  const auto context = Own(TFE_NewContext(options, Status()));
  TFE_ContextSetThreadLocalDevicePlacementPolicy(context,
                                                 TFE_DEVICE_PLACEMENT_EXPLICIT);
  EXPECT_EQ(TFE_ContextGetDevicePlacementPolicy(context),
            TFE_DEVICE_PLACEMENT_EXPLICIT);
  std::thread([&] {
    EXPECT_EQ(TFE_ContextGetDevicePlacementPolicy(context),
              TFE_DEVICE_PLACEMENT_WARN);
  }).join();
}

TEST(CDevices, ListsTheCpu) {
  const auto list = Own(TFE_ContextListDevices(NewContext(), Status()));
  const auto other = Own(TFE_ContextListDevices(NewContext(), Status()));
  EXPECT_EQ(TF_DeviceListCount(list), 1);
  EXPECT_STREQ(TF_DeviceListName(list, 0, Status()), kCpu);
  EXPECT_STREQ(TF_DeviceListType(list, 0, Status()), "CPU");
  EXPECT_GT(TF_DeviceListMemoryBytes(list, 0, Status()), 0);
  EXPECT_NE(TF_DeviceListIncarnation(list, 0, Status()),
            TF_DeviceListIncarnation(other, 0, Status()));
  EXPECT_C_INVALID("no device 1",
                   EXPECT_EQ(TF_DeviceListMemoryBytes(list, 1, Status()), -1));
}

TEST(CDevices, KnowsTheCpuByEverySpelling) {
  const auto context = NewContext();
  const auto x = HandleOf(Floats({}, {1}));
  for (const char* name :
       {"", "/", "CPU:0", "cpu:0", "/cpu:0", "/cpu:*", "/device:CPU",
        "device:CPU:0", "/device:*:0", "/job:localhost", "/cpu:0/job:localhost",
        "/job:*/replica:*/task:*/CPU:0", kCpu}) {
    SCOPED_TRACE(name);
    EXPECT_C_OK(NegateOn(context, name));
    EXPECT_EQ(
        Show(Own(TFE_TensorHandleCopyToDevice(x, context, name, Status()))),
        "f32[] 1");
  }
}

TEST(CDevices, RefusesMalformedNames) {
  const auto op = NewOp(NewContext(), "Neg");
  for (const char* name : {"junk", "/cpu", "/cpu:x", "/cpu:-1", "//",
                           "/device:", "/task:99999999999", "/job:a b"}) {
    EXPECT_C_INVALID(name, TFE_OpSetDevice(op, name, Status()));
  }
}

TEST(CDevices, PlacesSoftlyOnlyWithinTheProcess) {
  const auto context = NewContext();
  EXPECT_C_INVALID("/device:GPU:0", NegateOn(context, "/gpu:0"));
  EXPECT_C_INVALID("CPU:1", NegateOn(context, "/cpu:1"));
  EXPECT_C_OK(TFE_ContextSetSoftDevicePlacement(context, 1, Status()));
  EXPECT_C_OK(NegateOn(context, "/gpu:0"));
  EXPECT_C_INVALID("worker", NegateOn(context, "/job:worker/cpu:0"));
  EXPECT_C_INVALID(
      "GPU", TFE_TensorHandleCopyToDevice(HandleOf(Floats({}, {1})), context,
                                          "GPU:0", Status()));
  EXPECT_C_OK(NegateOn(ContextWith("\x38\x01"), "/gpu:0"));
}

TEST(CDevices, AnOpNamesTheDeviceThatItAskedForAndThenGot) {
  const auto op = NewOp(NewContext(), "Neg", {HandleOf(Floats({}, {1}))});
  EXPECT_STREQ(TFE_OpGetDevice(op, Status()), "");
  TFE_OpSetDevice(op, "/cpu:*", Status());
  EXPECT_STREQ(TFE_OpGetDevice(op, Status()), "/device:CPU:*");
  Execute(op);
  EXPECT_STREQ(TFE_OpGetDevice(op, Status()), kCpu);
}

TEST(CContext, KeepsFunctionsByName) {
  const auto context = NewContext();
  const auto x = HandleOf(Floats({}, {3}));
  const auto square = Own(TFU_ToFunction(TraceUnary("f", "Square"), Status()));
  EXPECT_C_OK(TFE_ContextAddFunction(context, square, Status()));
  EXPECT_C_OK(TFE_ContextAddFunction(context, square, Status()));
  EXPECT_C_INVALID(
      "'f'", TFE_ContextAddFunction(
                 context, Own(TFU_ToFunction(TraceUnary("f", "Neg"), Status())),
                 Status()));
  EXPECT_STREQ(
      TF_FunctionName(Own(TFE_ContextGetFunction(context, "f", Status()))),
      "f");

  const auto definition = Own(TF_NewBuffer());
  EXPECT_C_OK(TFE_ContextGetFunctionDef(context, "f", definition, Status()));
  EXPECT_C_INVALID("must be empty", TFE_ContextGetFunctionDef(
                                        context, "f", definition, Status()));
  EXPECT_C_OK(TFE_ContextRemoveFunction(context, "f", Status()));
  EXPECT_FALSE(TFE_ContextHasFunction(context, "f"));
  EXPECT_C_INVALID("'f'", TFE_ContextRemoveFunction(context, "f", Status()));
  EXPECT_C_FAILS(TF_NOT_FOUND, "'f'",
                 TFE_ContextGetFunction(context, "f", Status()));

  const std::string bytes = BytesOf(definition);
  EXPECT_C_INVALID(
      "", TFE_ContextAddFunctionDef(context, bytes.data(), 9, Status()));
  EXPECT_C_OK(
      TFE_ContextAddFunctionDef(context, bytes.data(), bytes.size(), Status()));
  EXPECT_TRUE(TFE_ContextHasFunction(context, "f"));
  EXPECT_EQ(Show(Execute(NewOp(context, "f", {x}))), "f32[] 9");
}

TEST(CContext, IsSharedByThreads) {
  const auto context = NewContext();
  const auto one = HandleOf(Floats({}, {1}));
  std::vector<std::jthread> threads(4);
  for (std::jthread& thread : threads) {
    thread = std::jthread([&] {
      auto sum = HandleOf(Floats({}, {0}));
      for (int i = 0; i < 200; ++i) {
        sum = Execute(NewOp(context, "AddV2", {sum, one}));
        if (i % 50 == 0) TFE_ContextClearCaches(context);
      }
      EXPECT_EQ(Show(sum), "f32[] 200");
    });
  }
}

TEST(CContext, MayBeDeletedBeforeItsOpsAndHandles) {
  auto context = NewContext();
  const auto x = Execute(NewOp(context, "Neg", {HandleOf(Floats({}, {2}))}));
  const auto op = NewOp(context, "Square", {x});
  context.reset();
  EXPECT_EQ(Show(Execute(op)), "f32[] 4");
}

TEST(CHandle, DescribesItsValue) {
  const auto original = HandleOf(Ints({2, 1}, {4, 5}));
  const auto x = Own(TFE_TensorHandleCopySharingTensor(original, Status()));
  EXPECT_EQ(TFE_TensorHandleDataType(x), TF_INT32);
  EXPECT_EQ(TFE_TensorHandleNumDims(x, Status()), 2);
  EXPECT_EQ(TFE_TensorHandleDim(x, 1, Status()), 1);
  EXPECT_EQ(TFE_TensorHandleNumElements(x, Status()), 2);
  EXPECT_STREQ(TFE_TensorHandleDeviceName(x, Status()), kCpu);
  EXPECT_STREQ(TFE_TensorHandleBackingDeviceName(x, Status()), kCpu);
  EXPECT_STREQ(TFE_TensorHandleDeviceType(x, Status()), "CPU");
  EXPECT_EQ(TFE_TensorHandleDeviceID(x, Status()), 0);
  EXPECT_C_OK(TFE_TensorHandleGetStatus(x, Status()));
  EXPECT_C_INVALID("[2,1] has no axis 2",
                   EXPECT_EQ(TFE_TensorHandleDim(x, 2, Status()), -1));
}

TEST(CHandle, CopiesAScalar) {
  int64_t value = 7;
  const auto x =
      Own(TFE_NewTensorHandleFromScalar(TF_INT64, &value, 8, Status()));
  value = 0;
  EXPECT_EQ(Show(x), "i64[] 7");
  EXPECT_C_INVALID(
      "4 bytes", TFE_NewTensorHandleFromScalar(TF_INT64, &value, 4, Status()));
}

TEST(CHandle, SeesWhatTheCallerRefills) {
  const auto context = NewContext();
  const std::array<int64_t, 2> dims = {1, 1};
  const auto tensor =
      Own(TFE_AllocateHostTensor(context, TF_FLOAT, dims.data(), 2, Status()));
  const auto x = Own(TFE_NewTensorHandleFromTensor(context, tensor, Status()));
  for (const int value : {2, 3}) {
    *static_cast<float*>(TF_TensorData(tensor)) = static_cast<float>(value);
    EXPECT_EQ(Show(Execute(NewOp(context, "MatMul", {x, x}))),
              "f32[1,1] " + std::to_string(value * value));
  }
}

TEST(CHandle, GoesBackAndForthWithoutPilingUpOwners) {
  auto tensor = Floats({}, {5});
  for (int i = 0; i < 100'000; ++i) {
    tensor = Own(TFE_TensorHandleResolve(
        Own(TFE_NewTensorHandle(tensor, nullptr)), nullptr));
  }
  EXPECT_EQ(Show(tensor), "f32[] 5");
}

TEST(CContext, ReportsNullArguments) {
  const auto context = NewContext();
  EXPECT_C_OK(Own(TFE_NewContext(nullptr, Status())));
  EXPECT_C_INVALID("'context'", TFE_ContextListDevices(nullptr, Status()));
  EXPECT_C_INVALID("'function'",
                   TFE_ContextAddFunction(context, nullptr, Status()));
  EXPECT_C_INVALID("'name'",
                   TFE_ContextRemoveFunction(context, nullptr, Status()));
  EXPECT_C_INVALID("'tensor'", TFE_NewTensorHandle(nullptr, Status()));
  EXPECT_C_INVALID("'handle'", TFE_TensorHandleResolve(nullptr, Status()));
  EXPECT_C_INVALID("'list'", TF_DeviceListName(nullptr, 0, Status()));
  EXPECT_FALSE(TFE_ContextHasFunction(context, nullptr));
  EXPECT_EQ(TFE_TensorHandleDataType(nullptr), 0);
  TFE_ContextClearCaches(nullptr);
  TFE_DeleteContext(nullptr);
  TFE_DeleteTensorHandle(nullptr);
}

}  // namespace
}  // namespace unified::client
