// What goes where between the host and a GPU, and when it comes back.

#include <gmock/gmock.h>

#include <cstdint>
#include <optional>
#include <string>
#include <thread>
#include <tuple>
#include <vector>

#include "core/memory/device_memory.h"
#include "exec/plan/profile.h"
#include "tests/devices/gpu/gpu_runtime.h"
#include "tests/support/matchers.h"
#include "unified_api/control_flow.h"
#include "unified_api/ops.h"
#include "unified_api/raw_op.h"
#include "unified_api/testing.h"
#include "unified_api/trace.h"
#include "unified_api/variable.h"

namespace unified {
namespace {

using ::testing::Contains;
using ::testing::ElementsAre;
using ::testing::EndsWith;
using ::testing::HasSubstr;

bool IsOnGpu(const Tensor& x) {
  const DeviceBuffer* buffer = DeviceBuffer::Of(x.array());
  return buffer != nullptr && buffer->address() != nullptr;
}

std::vector<std::string> StepsOf(const Function& f, const Tensor& x) {
  const Profile profile;
  f(x);
  std::vector<std::string> steps;
  for (const Profile::PlanTotals& plan : profile.plans()) {
    for (const StepNote& step : plan.notes->steps) steps.push_back(step.work);
  }
  return steps;
}

class GpuPlansTest : public ::testing::Test {
 protected:
  Runtime gpu_{OnGpu()};
  const Tensor x_ = Identity(Constant({1.0, 2.0, 3.0}));
  const Spec spec_{kFloat, {3}};
};

TEST_F(GpuPlansTest, AValueIsFetchedOnceAndOnlyWhenItIsRead) {
  Tensor y;
  const DeviceStats cost = CostOf(gpu_, [&] { y = Reshape(x_ + x_, {3, 1}); });
  EXPECT_EQ(cost.launches, 1);
  EXPECT_EQ(cost.uploads + cost.downloads, 0);
  EXPECT_THAT(std::string(y.handle()->device_name()), EndsWith("GPU:0"));
  const auto read = [&] {
    EXPECT_THAT(y.ToVector<float>(), ElementsAre(2, 4, 6));
  };
  EXPECT_EQ(CostOf(gpu_, read).downloads, 1);
  EXPECT_EQ(CostOf(gpu_, read).downloads, 0);
}

TEST_F(GpuPlansTest, ShapesAndCountersStayOnTheHost) {
  const auto model = [](const Tensor& x) {
    const auto [turns, y] =
        While([&](const Tensor& i, const Tensor&) { return i < Dim(x, 0) * 2; },
              [](const Tensor& i, const Tensor& y) {
                return std::tuple(i + 1, y + y);
              },
              std::tuple(Constant(0), x));
    return Reshape(y, {Dim(y, 0) * turns / 6, 1});
  };
  const Function traced = Trace("f", model, {{kFloat, {kAny}}});
  for (const bool is_traced : {false, true}) {
    Tensor y;
    const DeviceStats cost =
        CostOf(gpu_, [&] { y = is_traced ? Tensor(traced(x_)) : model(x_); });
    EXPECT_EQ(cost.launches, 6);
    EXPECT_EQ(cost.uploads + cost.downloads, 0);
    EXPECT_THAT(y.ToVector<float>(), ElementsAre(64, 128, 192));
  }
}

TEST_F(GpuPlansTest, ALoopMayDependOnWhatTheGpuComputes) {
  const auto results = RunInAllModes(
      [](const Tensor& x) {
        return While([](const Tensor& y) { return Sum(y) < 1000; },
                     [](const Tensor& y) { return y + y; }, x);
      },
      {x_});
  ASSERT_OK(results);
  EXPECT_THAT(results->front().ToVector<float>(), ElementsAre(256, 512, 768));
}

TEST_F(GpuPlansTest, TheHostRunsWhatTheGpuCannotAndThePlanSaysSo) {
  const auto model = [](const Tensor& x) {
    const Tensor z = Cast(x + x, kComplex64);
    return Cast(z * z, kFloat) + x;
  };
  const std::vector<std::string> steps =
      StepsOf(Trace("f", model, {spec_}), x_);
  EXPECT_THAT(steps,
              Contains(EndsWith("on the host, after a copy from the GPU")));
  EXPECT_THAT(steps, Contains(HasSubstr("complex64[3] on the host")));
  EXPECT_THAT(steps.back(), EndsWith("float32[3], after a copy from the host"));
  const auto results = RunInAllModes(model, {x_});
  ASSERT_OK(results);
  EXPECT_THAT(results->front().ToVector<float>(), ElementsAre(5, 18, 39));
}

TEST_F(GpuPlansTest, AFunctionMaySpanDevices) {
  const auto model = [](const Tensor& x) {
    Tensor y = x + x;
    {
      const DeviceScope scope("GPU:0");
      y = y + x;
    }
    return y + y;
  };
  const Function traced = Trace("f", model, {spec_});
  const Runtime cpu(OnGpu(""));
  for (const bool is_traced : {false, true}) {
    Tensor y;
    const DeviceStats cost =
        CostOf(cpu, [&] { y = is_traced ? Tensor(traced(x_)) : model(x_); });
    EXPECT_EQ(cost.launches, 1);
    EXPECT_EQ(cost.downloads, 1);
    EXPECT_FALSE(IsOnGpu(y));
    EXPECT_THAT(y.ToVector<float>(), ElementsAre(6, 12, 18));
  }
}

TEST_F(GpuPlansTest, WeightsAreUploadedOnce) {
  const Variable variable(Constant({1.0, 1.0, 1.0}));
  const Tensor constant = Constant({2.0, 2.0, 2.0});
  const Function f =
      Trace("f", [&](const Tensor& x) { return x + variable + constant; },
            {Spec{kFloat}});
  EXPECT_EQ(CostOf(gpu_, [&] { f(x_); }).uploads, 2);
  const Tensor other_shape = Reshape(x_, {3, 1});
  EXPECT_EQ(CostOf(gpu_, [&] { f(other_shape); }).uploads, 0);
}

TEST_F(GpuPlansTest, ANumberIsUploadedOnceAndNeverWritten) {
  const Variable v(2.0);
  EXPECT_EQ(CostOf(gpu_, [&] { x_ + 2; }).uploads, 1);
  EXPECT_EQ(CostOf(gpu_, [&] { v += v.Read(); }).uploads, 0);
  v += 2;
  EXPECT_EQ(v.Read().item<float>(), 6);
  EXPECT_THAT((x_ + 2).ToVector<float>(), ElementsAre(3, 4, 5));
}

TEST_F(GpuPlansTest, ALookupMovesItsTableOnce) {
  const Variable table(Constant({{1.0, 2.0}, {3.0, 4.0}}));
  const Tensor indices(
      OrThrow(gpu_.context().CopyToDevice(Constant({1}).handle(), "GPU:0")));
  const auto look_up = [&] {
    RawOp("ResourceGather")
        .Input(table.handle())
        .Input(indices)
        .Attr("dtype", kFloat)
        .Run();
  };
  EXPECT_EQ(CostOf(gpu_, look_up).uploads, 1);
  EXPECT_EQ(CostOf(gpu_, look_up).uploads, 0);
}

TEST_F(GpuPlansTest, ALoopUploadsItsInputsAndAnUpdateItsConstantsOnce) {
  const Variable v(x_);
  const Tensor ones = Constant({1.0, 1.0, 1.0});
  const Function f =
      Trace("f",
            [&](const Tensor& x) {
              v += ones;
              return std::get<1>(
                  While([](const Tensor& i, const Tensor&) { return i < 5; },
                        [&](const Tensor& i, const Tensor& y) {
                          return std::tuple(i + 1, y + x);
                        },
                        std::tuple(Constant(0), x_)));
            },
            {spec_});
  f(ones);
  Tensor y;
  EXPECT_EQ(CostOf(gpu_, [&] { y = f(ones); }).uploads, 1);
  EXPECT_THAT(y.ToVector<float>(), ElementsAre(6, 7, 8));
  EXPECT_THAT(v.Read().ToVector<float>(), ElementsAre(3, 4, 5));
}

TEST_F(GpuPlansTest, AVariableIsUpdatedInPlaceOnEitherSide) {
  const Variable v(Constant({0.0, 0.0, 0.0}));
  v += x_;
  EXPECT_THAT(v.Read().ToVector<float>(), ElementsAre(1, 2, 3));
  const void* address = DeviceBuffer::Of(v.Read().array())->address();
  v += x_;
  EXPECT_EQ(DeviceBuffer::Of(v.Read().array())->address(), address);
  const Tensor held = v.Read();
  v += x_;
  {
    const DeviceScope scope("CPU:0");
    v += x_;
  }
  v += x_;
  EXPECT_THAT(held.ToVector<float>(), ElementsAre(2, 4, 6));
  EXPECT_THAT(v.Read().ToVector<float>(), ElementsAre(5, 10, 15));
}

TEST_F(GpuPlansTest, ABadIndexIsAStatusAndStopsLaterEffects) {
  const Variable v(x_);
  const auto model = [&](const Tensor& indices) {
    v += Gather(x_, indices);
    return v.Read();
  };
  const Function traced = Trace("f", model, {{kInt32, {3}}});
  const Tensor bad = Constant({0, 7, 9});
  for (const absl::Status& status :
       {Try([&] { model(bad); }), Try([&] { traced(bad); })}) {
    EXPECT_TRUE(FailsWith(status, absl::StatusCode::kInvalidArgument,
                          {"Gather", "7", "[0, 3)"}));
  }
  EXPECT_THAT(Tensor(traced(Constant({2, 1, 0}))).ToVector<float>(),
              ElementsAre(4, 4, 4));
}

TEST_F(GpuPlansTest, RunningOutOfMemoryIsAStatus) {
  RuntimeOptions options = OnGpu();
  options.limits.tensor_bytes = INT64_MAX;
  const Runtime unlimited(options);
  constexpr int64_t kMany = int64_t{1} << 40;
  EXPECT_TRUE(FailsWith(Try([&] { BroadcastTo(x_, {kMany, int64_t{3}}); }),
                        absl::StatusCode::kResourceExhausted,
                        {"out of memory on", "GPU:0"}));
  EXPECT_THAT((x_ + x_).ToVector<float>(), ElementsAre(2, 4, 6));
}

TEST_F(GpuPlansTest, CallsLeaveNoMemoryBehind) {
  const auto work = [&] {
    const Tensor weights = Constant({4.0, 5.0, 6.0});
    Trace("f", [&](const Tensor& x) { return Sum(x + weights) + x; },
          {spec_})(x_);
  };
  work();
  EXPECT_EQ(CostOf(gpu_, work).bytes_in_use, 0);
}

TEST_F(GpuPlansTest, TensorsVariablesAndFunctionsOutliveTheRuntime) {
  Tensor y;
  const Variable v(Constant({1.0, 1.0, 1.0}));
  const Function f =
      Trace("f", [&](const Tensor& x) { return x + v + 1; }, {spec_});
  {
    const Runtime brief(OnGpu());
    v += x_;
    y = f(x_);
    EXPECT_TRUE(IsOnGpu(y));
  }
  EXPECT_FALSE(IsOnGpu(y));
  EXPECT_EQ(DeviceBuffer::Of(y.array())->memory().counts().bytes_in_use, 0);
  EXPECT_EQ(DeviceBuffer::Of(y.array())->memory().driver(), nullptr);
  EXPECT_THAT(y.ToVector<float>(), ElementsAre(4, 6, 8));
  EXPECT_THAT(Tensor(f(y)).ToVector<float>(), ElementsAre(7, 10, 13));
}

TEST_F(GpuPlansTest, ThreadsShareAFunctionAndKeepTheirOwnErrors) {
  const Function f =
      Trace("f", [&](const Tensor& i) { return Gather(x_, i) + x_; },
            {{kInt32, {3}}});
  const auto call = [&](int index) {
    const ContextScope scope(gpu_.context());
    for (int i = 0; i < 50; ++i) {
      const absl::StatusOr<float> first = Try(
          [&] { return Tensor(f(Constant({index, 0, 0}))).at<float>({0}); });
      EXPECT_EQ(first.value_or(-1), index < 3 ? index + 2 : -1);
    }
  };
  std::vector<std::jthread> threads;
  for (const int index : {0, 1, 5}) threads.emplace_back(call, index);
}

}  // namespace
}  // namespace unified
