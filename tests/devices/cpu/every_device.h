// Running one step on every SIMD target of this machine, at several numbers of
// threads.

#ifndef UNIFIED_API_TESTS_DEVICES_CPU_EVERY_DEVICE_H_
#define UNIFIED_API_TESTS_DEVICES_CPU_EVERY_DEVICE_H_

#include <cstdint>
#include <memory>
#include <vector>

#include "absl/functional/function_ref.h"
#include "absl/types/span.h"
#include "core/program/primitives.h"
#include "devices/cpu/cpu_device.h"
#include "tests/support/matchers.h"

namespace unified {

// Calls `check` with a device of each target on 1, 2 and 5 threads.
inline void ForEveryDevice(absl::FunctionRef<void(CpuDevice&)> check) {
  for (const SimdTarget target : SupportedSimdTargets()) {
    for (const int threads : {1, 2, 5}) {
      SCOPED_TRACE(::testing::Message()
                   << SimdTargetName(target) << ", threads: " << threads);
      CpuDevice device(target, threads);
      check(device);
    }
  }
}

// Compiles a step that has no constant inputs, and runs it.
inline void RunStep(CpuDevice& device, const Step& step,
                    absl::Span<void* const> operands) {
  const std::vector<const Array*> constants(step.inputs.size());
  const auto kernel = device.Compile(step, {.constants = constants});
  ASSERT_OK(kernel);
  const uint64_t token = device.Enter();
  EXPECT_OK((*kernel)->Run(device, operands.data()));
  device.Leave(token);
}

}  // namespace unified

#endif  // UNIFIED_API_TESTS_DEVICES_CPU_EVERY_DEVICE_H_
