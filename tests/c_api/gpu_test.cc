// Placement on a GPU: OpenCL on the CPU, unless UNIFIED_GPU names a driver.

#include <gmock/gmock.h>

#include <array>
#include <cstdlib>
#include <string>

#include "tensorflow/c/c_api.h"
#include "tensorflow/c/eager/c_api.h"
#include "tensorflow/c/eager/c_api_experimental.h"
#include "tests/c_api/client.h"

namespace unified::client {
namespace {

constexpr const char* kHostDevice =
    "/job:localhost/replica:0/task:0/device:CPU:0";
constexpr const char* kGpu = "/job:localhost/replica:0/task:0/device:GPU:0";

// Gives a variable a value, unless it has one, for the length of a scope.
class DefaultSetting {
 public:
  DefaultSetting(const char* name, const char* value)
      : name_(std::getenv(name) == nullptr ? name : nullptr) {
    setenv(name, value, /*replace=*/0);
  }
  DefaultSetting(const DefaultSetting&) = delete;
  DefaultSetting& operator=(const DefaultSetting&) = delete;
  ~DefaultSetting() {
    if (name_ != nullptr) unsetenv(name_);
  }

 private:
  const char* name_;
};

class GpuTest : public testing::Test {
 protected:
  Owned<TFE_TensorHandle> TryToNegateOn(const char* device,
                                        TFE_TensorHandle* x) {
    const Owned<TFE_Op> op = NewOp(context_, "Neg", {x});
    EXPECT_C_OK(TFE_OpSetDevice(op, device, Status()));
    return TryExecute(op);
  }

  DefaultSetting driver_{"UNIFIED_GPU", "opencl:cpu"};
  Owned<TFE_Context> context_ = NewContext();
  Owned<TFE_TensorHandle> x_ = HandleOf(Floats({2}, {1, 2}));
};

TEST_F(GpuTest, IsListedAfterTheCpu) {
  const Owned<TF_DeviceList> list =
      Own(TFE_ContextListDevices(context_, Status()));
  ASSERT_GE(TF_DeviceListCount(list), 2);
  EXPECT_STREQ(TF_DeviceListName(list, 1, Status()), kGpu);
  EXPECT_STREQ(TF_DeviceListType(list, 1, Status()), "GPU");
  EXPECT_GT(TF_DeviceListMemoryBytes(list, 1, Status()), 0);
  EXPECT_NE(TF_DeviceListIncarnation(list, 1, Status()),
            TF_DeviceListIncarnation(list, 0, Status()));
}

TEST_F(GpuTest, AnOpAndItsResultTellTheirDevice) {
  const Owned<TFE_Op> op = NewOp(context_, "Neg", {x_});
  EXPECT_C_OK(TFE_OpSetDevice(op, "GPU:*", Status()));
  const Owned<TFE_TensorHandle> y = Execute(op);
  EXPECT_STREQ(TFE_OpGetDevice(op, Status()), kGpu);
  EXPECT_STREQ(TFE_TensorHandleDeviceName(y, Status()), kGpu);
  EXPECT_STREQ(TFE_TensorHandleBackingDeviceName(y, Status()), kGpu);
  EXPECT_STREQ(TFE_TensorHandleDeviceType(y, Status()), "GPU");
  EXPECT_EQ(TFE_TensorHandleDeviceID(y, Status()), 0);
  EXPECT_EQ(Show(y), "f32[2] -1 -2");

  const Owned<TFE_Op> shape_op = NewOp(context_, "Shape", {y});
  EXPECT_C_OK(TFE_OpSetDevice(shape_op, "GPU:0", Status()));
  const Owned<TFE_TensorHandle> shape = Execute(shape_op);
  EXPECT_STREQ(TFE_TensorHandleDeviceName(shape, Status()), kGpu);
  EXPECT_STREQ(TFE_TensorHandleBackingDeviceName(shape, Status()), kHostDevice);
}

TEST_F(GpuTest, TheExplicitPolicyWantsACopy) {
  TFE_ContextSetThreadLocalDevicePlacementPolicy(context_,
                                                 TFE_DEVICE_PLACEMENT_EXPLICIT);
  EXPECT_C_INVALID("input 0 is on", TryToNegateOn("GPU:0", x_));
  const Owned<TFE_TensorHandle> there =
      Own(TFE_TensorHandleCopyToDevice(x_, context_, "GPU:0", Status()));
  const Owned<TFE_TensorHandle> y = TryToNegateOn("GPU:0", there);
  EXPECT_C_INVALID("input 0 is on", TryToNegateOn("", y));
  const Owned<TFE_TensorHandle> back =
      Own(TFE_TensorHandleCopyToDevice(y, context_, "CPU:0", Status()));
  EXPECT_STREQ(TFE_TensorHandleDeviceName(back, Status()), kHostDevice);
  EXPECT_EQ(Show(TryToNegateOn("", back)), "f32[2] 1 2");
}

TEST_F(GpuTest, RefusesMemoryThatAKernelWouldFaultOn) {
  std::array<float, 2> on_host = {};
  const auto wrap = [&](void* data) {
    return Own(TFE_NewTensorHandleFromDeviceMemory(
        context_, "GPU:0", TF_FLOAT, nullptr, 0, data, sizeof(float), nullptr,
        nullptr, Status()));
  };
  EXPECT_C_INVALID("not aligned",
                   wrap(reinterpret_cast<char*>(on_host.data()) + 1));
  EXPECT_EQ(wrap(on_host.data()).get(), nullptr);
}

TEST_F(GpuTest, AResultOutlivesItsContext) {
  const Owned<TFE_TensorHandle> y = TryToNegateOn("GPU:0", x_);
  context_.reset();
  EXPECT_STREQ(TFE_TensorHandleBackingDeviceName(y, Status()), kHostDevice);
  EXPECT_EQ(Show(y), "f32[2] -1 -2");
}

TEST_F(GpuTest, TheEnvironmentCanMakeItTheDefault) {
  const DefaultSetting device("UNIFIED_DEVICE", "GPU:0");
  context_ = NewContext();
  EXPECT_STREQ(TFE_TensorHandleDeviceName(TryToNegateOn("", x_), Status()),
               kGpu);
}

}  // namespace
}  // namespace unified::client
