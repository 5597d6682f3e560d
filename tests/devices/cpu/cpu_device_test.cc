#include "devices/cpu/cpu_device.h"

#include <cfenv>
#include <cstdint>
#include <cstdlib>
#include <latch>
#include <limits>
#include <optional>
#include <string>

#include "absl/strings/ascii.h"
#include "devices/cpu/core_count.h"
#include "tests/support/matchers.h"
#include "unified_api/eager_context.h"

namespace unified {
namespace {

// Gives UNIFIED_SIMD another value for the length of a scope.
class SimdVariable {
 public:
  explicit SimdVariable(const std::string& value) {
    if (const char* before = std::getenv(kName)) before_ = before;
    setenv(kName, value.c_str(), 1);
  }
  SimdVariable(const SimdVariable&) = delete;
  SimdVariable& operator=(const SimdVariable&) = delete;
  ~SimdVariable() { setenv(kName, before_.c_str(), 1); }

 private:
  static constexpr const char* kName = "UNIFIED_SIMD";

  std::string before_;
};

SimdTarget TargetFor(const RuntimeOptions& options) {
  return OrThrow(CpuDevice::Create(options))->target();
}

bool KeepsDenormals() {
  const volatile float smallest_normal = std::numeric_limits<float>::min();
  const volatile float half_of_it = smallest_normal / 2;
  return half_of_it * 2 == smallest_normal;
}

bool RoundsUpward() {
  const volatile float tiny = 1e-20F;
  return 1 + tiny > 1;
}

TEST(CpuDevice, DefaultsToAllCoresAndTheFastestTarget) {
  const SimdVariable unset("");
  const auto device = OrThrow(CpuDevice::Create({}));
  EXPECT_EQ(device->threads(), AvailableCores());
  EXPECT_EQ(device->target(), SupportedSimdTargets().back());
}

TEST(CpuDevice, TakesATargetFromTheOptionsOrElseTheEnvironment) {
  for (const SimdTarget target : SupportedSimdTargets()) {
    const std::string name(SimdTargetName(target));
    const SimdVariable named(name);
    EXPECT_EQ(TargetFor({}), target);
    const SimdVariable overruled("none");
    std::string plain = absl::AsciiStrToLower(name);
    std::erase(plain, '-');
    EXPECT_EQ(TargetFor({.simd = plain}), target);
  }
}

TEST(CpuDevice, RefusesOptionsThatCannotBeMet) {
  EXPECT_FAILS(CpuDevice::Create({.threads = -1}), kInvalidArgument, "threads",
               "-1");
  EXPECT_FAILS(CpuDevice::Create({.threads = 1 << 30}), kInvalidArgument,
               "1024");
  EXPECT_FAILS(CpuDevice::Create({.simd = "MMX"}), kInvalidArgument, "'MMX'",
               SimdTargetName(SupportedSimdTargets().back()));
  const SimdVariable wrong("3DNow");
  EXPECT_FAILS(CpuDevice::Create({}), kInvalidArgument, "UNIFIED_SIMD",
               "'3DNow'");
}

TEST(CpuDevice, SharesPlansAcrossThreadCountsButNotTargets) {
  EXPECT_EQ(CpuDevice(SimdTarget::kBaseline, 1).plan_key(),
            CpuDevice(SimdTarget::kBaseline, 4).plan_key());
  EXPECT_NE(CpuDevice(SimdTarget::kBaseline, 1).plan_key(),
            CpuDevice(SimdTarget::kAvx2, 1).plan_key());
}

TEST(CpuDevice, SetsTheFloatModeOnEveryThreadAndRestoresTheCallers) {
  CpuDevice device(SupportedSimdTargets().back(), 3);
  std::fesetround(FE_UPWARD);
  const uint64_t outer = device.Enter();
  device.Leave(device.Enter());
  std::latch all_here(3);
  device.ParallelFor(3, [&](int64_t /*task*/, int thread) {
    all_here.arrive_and_wait();
    EXPECT_FALSE(KeepsDenormals()) << thread;
    EXPECT_FALSE(RoundsUpward()) << thread;
  });
  device.Leave(outer);
  EXPECT_TRUE(KeepsDenormals());
  EXPECT_TRUE(RoundsUpward());
  std::fesetround(FE_TONEAREST);
}

TEST(CpuDevice, WorkersDoNotInheritTheModeOfWhoeverStartsThem) {
  CpuDevice device(SupportedSimdTargets().back(), 2);
  std::latch both_here(2);
  device.ParallelFor(2, [&](int64_t /*task*/, int thread) {
    both_here.arrive_and_wait();
    EXPECT_EQ(KeepsDenormals(), thread == 0);
  });
}

}  // namespace
}  // namespace unified
