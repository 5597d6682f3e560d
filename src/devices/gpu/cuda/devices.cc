#include "devices/gpu/cuda/devices.h"

#include <array>
#include <cstddef>
#include <cstdint>
#include <utility>

#include "core/status.h"
#include "devices/gpu/cuda/compiler.h"
#include "devices/gpu/cuda/cuda_driver.h"
#include "devices/gpu/cuda/libraries.h"

namespace unified::gpu::cuda {
namespace {

struct Version {
  int major;
  int minor;
};

absl::StatusOr<Version> Start() {
  UNIFIED_RETURN_IF_ERROR(Cu().status());
  int number = 0;
  UNIFIED_RETURN_IF_ERROR(
      Cu().Check(Cu().get_version(&number), "tell its version"));
  const Version version = {number / 1000, number % 1000 / 10};
  if (version.major < 12) {
    return FailedPrecondition("NVIDIA's driver has CUDA ", version.major, ".",
                              version.minor, ", but 12.0 is needed");
  }
  UNIFIED_RETURN_IF_ERROR(Cu().Check(Cu().init(0), "start"));
  return version;
}

absl::StatusOr<Target> Describe(int ordinal, Version version, bool allow_tf32) {
  int device = 0;
  std::array<char, 256> name = {};
  size_t memory = 0;
  Code code = Cu().get_device(&device, ordinal);
  if (code == 0) code = Cu().get_name(name.data(), name.size() - 1, device);
  if (code == 0) code = Cu().get_memory(&memory, device);
  const auto attribute = [&](int which) {
    int value = 0;
    if (code == 0) code = Cu().get_attribute(&value, which, device);
    return value;
  };
  const int architecture = 10 * attribute(kMajor) + attribute(kMinor);
  const bool has_pools = attribute(kHasPools) != 0;
  UNIFIED_RETURN_IF_ERROR(Cu().Check(code, Cat("describe device ", ordinal)));
  if (!has_pools) {
    return FailedPrecondition(name.data(), " has no stream-ordered memory");
  }
  absl::StatusOr<CudaCompiler> compiler =
      CudaCompiler::Find(version.major, architecture);
  if (!compiler.ok()) return Annotate(compiler.status(), name.data());
  return Target{.info = {.api = Api::kCuda,
                         .description = Cat(name.data(), ", CUDA ",
                                            version.major, ".", version.minor),
                         .memory_bytes = static_cast<int64_t>(memory),
                         .has_double = true,
                         .ordinal = ordinal},
                .device = device,
                .major = version.major,
                .compiler = *std::move(compiler),
                .allow_tf32 = allow_tf32};
}

}  // namespace

void FindDevices(bool allow_tf32, Discovery& found) {
  const auto explain = [&](const absl::Status& why) {
    found.reasons.push_back(Cat("CUDA: ", why.message()));
  };
  const absl::StatusOr<Version> version = Start();
  if (!version.ok()) return explain(version.status());
  int count = 0;
  if (Cu().count_devices(&count) != 0 || count == 0) {
    return explain(NotFound("NVIDIA's driver has no device"));
  }
  for (int ordinal = 0; ordinal < count; ++ordinal) {
    const absl::StatusOr<Target> target =
        Describe(ordinal, *version, allow_tf32);
    if (target.ok()) {
      found.gpus.push_back(
          {target->info, [target] { return OpenDriver(*target); }});
    } else {
      explain(target.status());
    }
  }
}

}  // namespace unified::gpu::cuda
