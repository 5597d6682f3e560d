// Placement among logical CPUs, which needs no GPU.

#include <gmock/gmock.h>

#include <memory>
#include <string>
#include <string_view>
#include <thread>
#include <vector>

#include "core/device_name.h"
#include "exec/device_set.h"
#include "tests/support/matchers.h"
#include "unified_api/autodiff.h"
#include "unified_api/control_flow.h"
#include "unified_api/function.h"
#include "unified_api/ops.h"
#include "unified_api/raw_op.h"
#include "unified_api/runtime.h"
#include "unified_api/trace.h"
#include "unified_api/variable.h"

namespace unified {
namespace {

using ::testing::ElementsAre;
using ::testing::EndsWith;
using ::testing::HasSubstr;

constexpr auto kInvalid = absl::StatusCode::kInvalidArgument;
constexpr std::string_view kSecondCpu =
    "/job:localhost/replica:0/task:0/device:CPU:1";

std::string DeviceOf(const Tensor& x) {
  return std::string(x.handle()->device_name());
}

TEST(DeviceNames, HaveOneLongForm) {
  for (const std::string_view text :
       {"GPU:1", "/gpu:1", "/device:GPU:1", "/job:*/device:GPU:1"}) {
    EXPECT_EQ(DeviceName::Parse(text)->text, "/device:GPU:1") << text;
  }
  for (const std::string_view text : {"GPU", "GPU:*", "/device:GPU"}) {
    EXPECT_EQ(DeviceName::Parse(text)->text, "/device:GPU:*") << text;
  }
  EXPECT_EQ(DeviceName::Parse("/task:2/CUSTOM:0/job:w")->text,
            "/job:w/task:2/device:CUSTOM:0");
  for (const std::string_view text :
       {"GPU:-1", "GPU:", "GPU:0:0", "tpu:0", "/task:x", "GPU:99999999999"}) {
    EXPECT_TRUE(FailsWith(DeviceName::Parse(text).status(), kInvalid, {text}));
  }
}

TEST(DeviceScopes, NestAndEnd) {
  EXPECT_EQ(DeviceScope::Current(), "");
  const DeviceScope outer("/job:localhost/device:CPU:1");
  {
    const DeviceScope inner("GPU");
    EXPECT_EQ(DeviceScope::Current(), "/job:localhost/device:GPU:*");
  }
  {
    const DeviceScope inner("CPU");
    EXPECT_EQ(DeviceScope::Current(), "/job:localhost/device:CPU:1");
    const DeviceScope none("");
    EXPECT_EQ(DeviceScope::Current(), "");
  }
  EXPECT_TRUE(FailsWith(Try([] { const DeviceScope bad("the fast one"); }),
                        kInvalid, {"'the fast one'"}));
  EXPECT_EQ(DeviceScope::Current(), "/job:localhost/device:CPU:1");
}

class PlacementTest : public ::testing::Test {
 protected:
  Runtime runtime_{{.gpu = "off", .cpu_devices = 2}};
  const Tensor x_ = Constant({1.0, 2.0});
  const Spec spec_{kFloat, {2}};
};

TEST_F(PlacementTest, AnOpRunsWhereItsScopeSays) {
  EXPECT_EQ(DeviceOf(x_ + x_), kCpuName);
  Tensor y;
  {
    const DeviceScope scope("CPU:1");
    y = x_ + x_;
  }
  EXPECT_EQ(DeviceOf(y), kSecondCpu);
  EXPECT_EQ(DeviceOf(y + y), kCpuName);
  EXPECT_THAT((y + y).ToVector<float>(), ElementsAre(4, 8));
}

TEST_F(PlacementTest, TheOptionGivesTheDefault) {
  const Runtime second({.device = "CPU:1", .cpu_devices = 2});
  EXPECT_EQ(DeviceOf(x_ + x_), kSecondCpu);
  const DeviceScope any_cpu("CPU:*");
  EXPECT_EQ(DeviceOf(x_ + x_), kSecondCpu);
}

TEST_F(PlacementTest, AMissingDeviceFailsEagerAndTraced) {
  const auto model = [](const Tensor& x) {
    const DeviceScope scope("GPU:0");
    return x + x;
  };
  const Function traced = Trace("f", model, {spec_});
  for (const absl::Status& status :
       {Try([&] { model(x_); }), Try([&] { traced(x_); })}) {
    EXPECT_TRUE(
        FailsWith(status, kInvalid,
                  {"AddV2", "no device '/device:GPU:0'", "0 GPUs", "off"}));
  }
  EXPECT_TRUE(FailsWith(EagerContext::Create({.device = "CPU:1"}).status(),
                        kInvalid, {"has 1 CPU device"}));
  EXPECT_TRUE(FailsWith(EagerContext::Create({.cpu_devices = 0}).status(),
                        kInvalid, {"CPU devices, not 0"}));

  const Runtime soft({.gpu = "off", .soft_placement = true});
  EXPECT_EQ(DeviceOf(model(x_)), kCpuName);
  EXPECT_THAT(Tensor(traced(x_)).ToVector<float>(), ElementsAre(2, 4));
  const DeviceScope remote("/job:worker/task:3");
  EXPECT_TRUE(FailsWith(Try([&] { Neg(x_); }), kInvalid, {"/job:worker"}));
}

TEST_F(PlacementTest, ATraceRecordsItsOwnScopesAndAFileOnlyWishes) {
  const DeviceScope around("CPU:1");
  const Function traced = Trace("f",
                                [](const Tensor& x) {
                                  const Tensor y = Exp(x);
                                  EXPECT_EQ(DeviceOf(y), "");
                                  const DeviceScope scope("GPU:3");
                                  Tensor z = y - y;
                                  EXPECT_EQ(DeviceOf(z), "/device:GPU:3");
                                  return z;
                                },
                                {spec_});
  const std::string bytes = traced.ToGraphDef();
  EXPECT_THAT(bytes, HasSubstr("/device:GPU:3"));
  EXPECT_THAT(bytes, ::testing::Not(HasSubstr("CPU:1")));
  const Tensor result = Function::FromGraphDef(bytes)(x_);
  EXPECT_THAT(result.ToVector<float>(), ElementsAre(0, 0));
  EXPECT_EQ(DeviceOf(result), kSecondCpu);
}

// Each device has its own variables by name, which shows where a node ran.
Tensor NamedVariable() {
  return RawOp("VarHandleOp")
      .Attr("dtype", kFloat)
      .Attr("shape", Shape{})
      .Attr("shared_name", "v")
      .Run();
}

TEST_F(PlacementTest, PlansHonourTheDevicesOfNodesCallsAndLoops) {
  const auto read = [] {
    return Variable::FromHandle(NamedVariable(), {kFloat, {}}).Read();
  };
  Variable::FromHandle(NamedVariable(), {kFloat, {}}).Assign(1.0);
  {
    const DeviceScope scope("CPU:1");
    Variable::FromHandle(NamedVariable(), {kFloat, {}}).Assign(10.0);
  }
  const Function callee = Trace("read", read, {});
  const auto model = [&] {
    Tensor sum = read();
    const DeviceScope scope("CPU:1");
    sum = sum + read() + Tensor(callee());
    return Tensor(While([](const Tensor& s) { return s < 40; },
                        [&](const Tensor& s) { return s + read(); }, sum));
  };
  EXPECT_EQ(model().item<float>(), 41);
  EXPECT_EQ(Tensor(Trace("f", model, {})()).item<float>(), 41);
}

TEST_F(PlacementTest, AGradientRunsWhereItsOpDid) {
  const Tensor gradient = Grad([](const Tensor& x) {
    const DeviceScope scope("CPU:1");
    return Sin(x);
  })(x_);
  EXPECT_EQ(DeviceOf(gradient), kSecondCpu);
  const DeviceScope around("CPU:1");
  EXPECT_EQ(DeviceOf(Grad([](const Tensor& x) {
              const DeviceScope scope("");
              return Sin(x);
            })(x_)),
            kCpuName);
}

TEST_F(PlacementTest, TheExplicitPolicyRefusesAllButCopiesAndShapes) {
  const Runtime strict(
      {.cpu_devices = 2, .copy_policy = CopyPolicy::kExplicit});
  const DeviceScope scope("CPU:1");
  EXPECT_TRUE(FailsWith(Try([&] { Neg(x_); }), kInvalid,
                        {"input 0 is on", "CPU:0", "runs on", "CPU:1"}));
  const Tensor copy(
      OrThrow(strict.context().CopyToDevice(x_.handle(), "CPU:1")));
  EXPECT_THAT(Reshape(copy * 2 + Identity(x_), {2, 1}).ToVector<float>(),
              ElementsAre(3, 6));
}

TEST_F(PlacementTest, APartOfANameIsCompletedByTheCall) {
  {
    const DeviceScope scope("CPU:1");
    Variable::FromHandle(NamedVariable(), {kFloat, {}}).Assign(10.0);
  }
  const Function callee =
      Trace("scale",
            [](const Tensor& x) {
              const DeviceScope scope("CPU");
              return x * Variable::FromHandle(NamedVariable(), {kFloat, {}});
            },
            {spec_});
  const auto model = [&](const Tensor& x) {
    const DeviceScope scope("CPU:1");
    return Tensor(callee(x));
  };
  EXPECT_THAT(Tensor(Trace("f", model, {spec_})(x_)).ToVector<float>(),
              ElementsAre(10, 20));
  EXPECT_THAT(Tensor(Grad(model)(x_)).ToVector<float>(), ElementsAre(10, 10));
}

TEST_F(PlacementTest, AThreadsPolicyEndsWithIt) {
  DeviceSet& devices = runtime_.context().devices();
  std::thread([&] {
    devices.SetCopyPolicyOfThread(CopyPolicy::kExplicit);
  }).join();
  std::thread([&] {
    EXPECT_EQ(devices.copy_policy(), CopyPolicy::kSilent);
  }).join();
}

TEST_F(PlacementTest, TheWarningPolicySaysWhatItCopies) {
  const Runtime warns({.cpu_devices = 2, .copy_policy = CopyPolicy::kWarn});
  const DeviceScope scope("CPU:1");
  ::testing::internal::CaptureStderr();
  const Tensor y = Neg(Neg(x_));
  EXPECT_THAT(
      ::testing::internal::GetCapturedStderr(),
      ::testing::MatchesRegex("[^\n]*Neg: input 0 is on [^\n]*copied\n"));
  EXPECT_THAT(y.ToVector<float>(), ElementsAre(1, 2));
}

TEST_F(PlacementTest, DevicesAreListed) {
  const std::vector<DeviceInfo> devices = runtime_.context().ListDevices();
  ASSERT_EQ(devices.size(), 2);
  EXPECT_THAT(devices[1].name, EndsWith("CPU:1"));
  EXPECT_THAT(runtime_.context().ExplainMissingGpus(),
              ElementsAre(HasSubstr("off")));
}

}  // namespace
}  // namespace unified
