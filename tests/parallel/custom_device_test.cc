// A custom device's tensors, wherever eager ones may go.

#include "unified_api/custom_device.h"

#include <memory>
#include <sstream>
#include <string>

#include "core/status.h"
#include "examples/logging_device.h"
#include "tests/formats/scratch.h"
#include "tests/support/matchers.h"
#include "unified_api/checkpoint.h"
#include "unified_api/unified_api.h"

namespace unified {
namespace {

using examples::LoggingDevice;
using ::testing::HasSubstr;

class CustomDeviceTest : public ::testing::Test {
 protected:
  CustomDeviceTest() {
    OrThrow(runtime.context().RegisterCustomDevice(
        LoggingDevice::kName, std::make_shared<LoggingDevice>(log)));
  }

  Tensor CopyTo(const char* device, const Tensor& x) {
    return Tensor(OrThrow(runtime.context().CopyToDevice(x.handle(), device)));
  }
  Tensor On(const Literal& value) { return CopyTo("LOG:0", Constant(value)); }
  Tensor Off(const Tensor& x) {
    EXPECT_EQ(x.handle()->device_name(), LoggingDevice::kName);
    return CopyTo("CPU:0", x);
  }

  std::ostringstream log;
  Runtime runtime;
};

TEST_F(CustomDeviceTest, TensorsPrintButCannotBeRead) {
  const Tensor x = On({1, 2}) + 1;
  EXPECT_EQ(log.str(), "AddV2 int32[2] int32[]\n");
  EXPECT_EQ(Cat(x), Cat("{", Constant({2, 3}), "} on LOG:0"));
  EXPECT_THROWS(x.array(), kFailedPrecondition, "int32[2]", "LOG:0", "copy it");
}

TEST_F(CustomDeviceTest, TapesFollowItsTensors) {
  const auto cube = [](const Tensor& x) { return x * x * x; };
  EXPECT_IDENTICAL(Off(Grad(Grad(cube))(On(2.0))), Constant(12.0));
  const Function traced = Trace("cube", cube, {{kFloat, {}}});
  EXPECT_IDENTICAL(Off(Grad(traced)(On(2.0))), Constant(12.0));
}

TEST_F(CustomDeviceTest, TracesCaptureItsTensorsByReference) {
  const Tensor scale = On({2.0, 3.0});
  const Function f =
      Trace("f", [&](const Tensor& x) { return x * scale; }, {{kFloat, {}}});
  ASSERT_EQ(f.get()->captures().size(), 1);
  EXPECT_IDENTICAL(Off(f(2)), Constant({4.0, 6.0}));
  EXPECT_EQ(log.str(), "f float32[]\n");
  const Function outer = Trace("outer", [&] { return f(1) + f(2); });
  EXPECT_IDENTICAL(Off(outer()), Constant({6.0, 9.0}));
  EXPECT_THROWS(f(1, 2), kInvalidArgument, "takes 1 input", "got 2");

  const DeviceScope cpu("CPU:0");
  EXPECT_IDENTICAL(f(2), Constant({4.0, 6.0}));
}

TEST_F(CustomDeviceTest, VariablesLiveOnItAndAreTrainedAndSaved) {
  const Variable w = [] {
    const DeviceScope scope("LOG:0");
    return Variable("w", Constant({1.0, -2.0}));
  }();
  const Variable twin("w", Constant({1.0, -2.0}));
  for (const Variable& variable : {w, twin}) {
    const Adam adam({variable}, {.rate = 0.5});
    const auto step = [&] {
      EXPECT_EQ(variable.Read().shape(), Shape{2});
      return adam.Minimize([&] { return Sum(Square(variable)); });
    };
    step();
    Trace("step", step)();
  }
  EXPECT_THAT(log.str(), HasSubstr("ResourceApplyAdam"));
  EXPECT_IDENTICAL(Off(w), twin);

  const Scratch scratch;
  SaveVariables(scratch.Path("saved"), {w});
  w.Assign(Zeros({2}));
  RestoreVariables(scratch.Path("saved"), {w});
  EXPECT_IDENTICAL(Off(w), twin);
}

TEST_F(CustomDeviceTest, EagerBranchesAndLoopsTakeItsTensors) {
  Tensor x = On(3.0);
  EXPECT_IDENTICAL(Off(Cond(
                       x > 0, [&] { return x * 2; }, [&] { return x; })),
                   Constant(6.0));
  const auto grow = [](const Tensor& start) -> Tensor {
    return While([](const Tensor& y) { return y < 50; },
                 [](const Tensor& y) { return y * y; }, start);
  };
  EXPECT_IDENTICAL(Off(grow(x)), Constant(81.0));
  EXPECT_IDENTICAL(Off(Grad(grow)(x)), Constant(108.0));
}

TEST_F(CustomDeviceTest, AReplayChecksItsInputs) {
  const auto op = runtime.context().CreateOperation();
  EXPECT_FAILS(ReplayOn("CPU:0", *op, {}), kFailedPrecondition, "no op type");
  ASSERT_OK(op->Reset("Neg"));
  ASSERT_OK(op->AddInput(Constant(1).handle()));
  EXPECT_FAILS(ReplayOn("CPU:0", *op, {}), kInvalidArgument, "takes 1 input");
}

}  // namespace
}  // namespace unified
