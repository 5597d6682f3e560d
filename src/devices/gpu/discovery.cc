#include "devices/gpu/discovery.h"

#include <cstdlib>
#include <string>

#include "core/status.h"
#include "devices/gpu/cuda/devices.h"
#include "devices/gpu/opencl/devices.h"

namespace unified::gpu {
namespace {

constexpr char kVariable[] = "UNIFIED_GPU";

std::string Choice(const RuntimeOptions& options) {
  if (!options.gpu.empty()) return options.gpu;
  const char* const value = std::getenv(kVariable);
  return value == nullptr ? "" : value;
}

const char* Chooser(const RuntimeOptions& options) {
  return options.gpu.empty() ? kVariable : "the option gpu";
}

}  // namespace

absl::Status CheckGpuOption(const RuntimeOptions& options) {
  const std::string choice = Choice(options);
  for (const char* known : {"", "cuda", "opencl", "opencl:cpu", "off"}) {
    if (choice == known) return absl::OkStatus();
  }
  return InvalidArgument(Chooser(options), " is ", Quoted(choice),
                         ", but must be cuda, opencl, opencl:cpu or off");
}

Discovery FindGpus(const RuntimeOptions& options) {
  const std::string choice = Choice(options);
  Discovery found;
  if (choice == "off") {
    found.reasons.push_back(Cat(Chooser(options), " is off"));
  }
  if (choice.empty() || choice == "cuda") {
    cuda::FindDevices(options.allow_tf32, found);
  }
  if (choice == "opencl:cpu") {
    opencl::FindDevices(opencl::Kind::kCpu, found);
  } else if (choice == "opencl" || (choice.empty() && found.gpus.empty())) {
    opencl::FindDevices(opencl::Kind::kGpu, found);
  }
  return found;
}

}  // namespace unified::gpu
