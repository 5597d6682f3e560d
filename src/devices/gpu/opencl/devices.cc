#include "devices/gpu/opencl/devices.h"

#include <cstdint>
#include <cstdlib>
#include <map>
#include <memory>
#include <mutex>
#include <string>
#include <vector>

#include "core/status.h"
#include "devices/gpu/opencl/host_guard.h"
#include "devices/gpu/opencl/library.h"
#include "devices/gpu/opencl/opencl_driver.h"

namespace unified::gpu::opencl {
namespace {

// Some implementations cannot be started by two threads at once.
std::mutex start_mutex;

// 0 if the device does not say.
template <typename T>
T Number(cl_device_id device, cl_device_info name) {
  T value = 0;
  Cl().get_device_info(device, name, sizeof value, &value, nullptr);
  return value;
}

template <typename Query, typename Object>
std::string Text(Query query, Object object, cl_uint name) {
  size_t size = 0;
  if (query(object, name, 0, nullptr, &size) != CL_SUCCESS) return "";
  std::string text(size, '\0');
  query(object, name, size, text.data(), nullptr);
  return text.substr(0, text.find('\0'));
}

std::string Text(cl_device_id device, cl_device_info name) {
  return Text(Cl().get_device_info, device, name);
}

std::vector<cl_platform_id> Platforms() {
  cl_uint count = 0;
  if (Cl().get_platforms(0, nullptr, &count) != CL_SUCCESS) return {};
  std::vector<cl_platform_id> platforms(count);
  if (Cl().get_platforms(count, platforms.data(), nullptr) != CL_SUCCESS) {
    return {};
  }
  return platforms;
}

std::vector<cl_device_id> DevicesOf(cl_platform_id platform) {
  cl_uint count = 0;
  Cl().get_devices(platform, CL_DEVICE_TYPE_ALL, 0, nullptr, &count);
  std::vector<cl_device_id> devices(count);
  if (Cl().get_devices(platform, CL_DEVICE_TYPE_ALL, count, devices.data(),
                       nullptr) != CL_SUCCESS) {
    return {};
  }
  return devices;
}

bool HasType(cl_device_id device, cl_device_type type) {
  return (Number<cl_device_type>(device, CL_DEVICE_TYPE) & type) != 0;
}

// So is a simulator, which claims to be of all types.
bool IsCpu(cl_device_id device) { return HasType(device, CL_DEVICE_TYPE_CPU); }

// Empty if the device serves.
std::string Objection(cl_device_id device, Kind kind) {
  constexpr size_t kThreads = 256;
  if (kind == Kind::kCpu) {
    if (!IsCpu(device)) return "is no CPU, which opencl:cpu asks for";
  } else if (IsCpu(device)) {
    return "is a CPU, which only UNIFIED_GPU=opencl:cpu takes";
  } else if (!HasType(device, CL_DEVICE_TYPE_GPU)) {
    return "is no GPU";
  }
  if (!Number<cl_bool>(device, CL_DEVICE_AVAILABLE)) return "is not available";
  if (!Number<cl_bool>(device, CL_DEVICE_COMPILER_AVAILABLE)) {
    return "has no compiler";
  }
  const std::string version = Text(device, CL_DEVICE_VERSION);
  if (version.starts_with("OpenCL 1.0") || version.starts_with("OpenCL 1.1")) {
    return Cat("has ", version, ", but 1.2 is needed");
  }
  const auto threads = Number<size_t>(device, CL_DEVICE_MAX_WORK_GROUP_SIZE);
  if (threads < kThreads) {
    return Cat("has work-groups of up to ", threads, ", but ", kThreads,
               " are needed");
  }
  return "";
}

Target Describe(cl_platform_id platform, cl_device_id device) {
  const std::string description =
      Cat(Text(device, CL_DEVICE_NAME), ", OpenCL on ",
          Text(Cl().get_platform_info, platform, CL_PLATFORM_NAME), " ",
          Text(device, CL_DRIVER_VERSION));
  std::string options = "-cl-std=CL1.2 -w -cl-denorms-are-zero";
  if (Number<cl_device_fp_config>(device, CL_DEVICE_SINGLE_FP_CONFIG) &
      CL_FP_CORRECTLY_ROUNDED_DIVIDE_SQRT) {
    options += " -cl-fp32-correctly-rounded-divide-sqrt";
  }
  return {.info = {.api = Api::kOpenCl,
                   .description = description,
                   .memory_bytes =
                       Number<int64_t>(device, CL_DEVICE_GLOBAL_MEM_SIZE),
                   .has_double = Number<cl_device_fp_config>(
                                     device, CL_DEVICE_DOUBLE_FP_CONFIG) != 0},
          .device = device,
          .is_cpu = IsCpu(device),
          .max_block = Number<cl_ulong>(device, CL_DEVICE_MAX_MEM_ALLOC_SIZE),
          .options = options,
          .identity =
              Cat(description, "\n", Text(device, CL_DEVICE_VERSION), "\n",
                  Text(Cl().get_platform_info, platform, CL_PLATFORM_VERSION))};
}

// A device's context lasts as long as the process, since a new one takes tenths
// of a second to warm up.
absl::StatusOr<std::shared_ptr<Driver>> Open(Target target) {
  static auto& contexts = *new std::map<cl_device_id, cl_context>;
  const std::lock_guard lock(start_mutex);
  const HostGuard guard;
  cl_context& context = contexts[target.device];
  if (context == nullptr) {
    cl_int code = CL_SUCCESS;
    context = Cl().create_context(nullptr, 1, &target.device, nullptr, nullptr,
                                  &code);
    UNIFIED_RETURN_IF_ERROR(Check(code, "create a context"));
  }
  target.context = context;
  return OpenDriver(target);
}

}  // namespace

void FindDevices(Kind kind, Discovery& found) {
  const std::lock_guard lock(start_mutex);
  const HostGuard guard;
  // Or PoCL compiles a kernel up to three times: for its binary, for small
  // grids and for large ones. It has no other switch.
  if (kind == Kind::kCpu) {
    setenv("POCL_WORK_GROUP_SPECIALIZATION", "0", /*replace=*/0);
  }
  if (!Cl().status().ok()) {
    found.reasons.push_back(Cat("OpenCL: ", Cl().status().message()));
    return;
  }
  const std::vector<cl_platform_id> platforms = Platforms();
  bool has_device = false;
  for (cl_platform_id platform : platforms) {
    for (cl_device_id device : DevicesOf(platform)) {
      has_device = true;
      if (const std::string why = Objection(device, kind); !why.empty()) {
        found.reasons.push_back(
            Cat("OpenCL: ", Text(device, CL_DEVICE_NAME), " ", why));
        continue;
      }
      const Target target = Describe(platform, device);
      found.gpus.push_back({target.info, [target] { return Open(target); }});
    }
  }
  if (!has_device) {
    found.reasons.emplace_back(platforms.empty()
                                   ? "OpenCL: no platform is installed"
                                   : "OpenCL: no platform has a device");
  }
}

}  // namespace unified::gpu::opencl
