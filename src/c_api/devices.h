// TensorFlow's names of devices, and the one device that there is.

#ifndef UNIFIED_API_SRC_C_API_DEVICES_H_
#define UNIFIED_API_SRC_C_API_DEVICES_H_

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "tensorflow/c/c_api.h"

// Every list holds the CPU alone.
struct TF_DeviceList {
  // Tells the devices of different contexts and sessions apart.
  uint64_t incarnation;
};

namespace unified::c_api {

inline constexpr const char* kCpuName =
    "/job:localhost/replica:0/task:0/device:CPU:0";
inline constexpr const char* kCpuType = "CPU";

// A pattern for devices: the parts that are absent match anything.
struct DeviceName {
  // Reads "/job:j/replica:0/task:0/device:CPU:0", any of its parts in any
  // order, "*" for a value, and the short forms "/cpu:0" and "CPU:0".
  static absl::StatusOr<DeviceName> Parse(std::string_view text);

  // The parts that are present, in their long form and usual order.
  std::string ToString() const;

  // Whether an op that asks for this device may run on the CPU. With soft
  // placement it may ask for any device of this process.
  absl::Status CheckPlaceable(bool soft_placement) const;

  std::optional<std::string> job;
  std::optional<int> replica;
  std::optional<int> task;
  std::optional<std::string> type;
  std::optional<int> id;
};

// A number for TF_DeviceList::incarnation that has not been given out yet.
uint64_t NewIncarnation();

}  // namespace unified::c_api

#endif  // UNIFIED_API_SRC_C_API_DEVICES_H_
