// TensorFlow's names of devices.

#ifndef UNIFIED_API_SRC_CORE_DEVICE_NAME_H_
#define UNIFIED_API_SRC_CORE_DEVICE_NAME_H_

#include <memory>
#include <optional>
#include <string>
#include <string_view>

#include "absl/status/statusor.h"

namespace unified {

inline constexpr const char* kCpuName =
    "/job:localhost/replica:0/task:0/device:CPU:0";
inline constexpr const char* kCpuType = "CPU";
inline constexpr const char* kGpuType = "GPU";

// A pattern for devices: the parts that are absent match anything.
struct DeviceName {
  // Reads "/job:j/replica:0/task:0/device:CPU:0", any of its parts in any
  // order, "*" for a value, and the short forms "/cpu:0", "CPU:0" and "CPU".
  static absl::StatusOr<DeviceName> Parse(std::string_view text);
  // The same; null if `text` has no parts.
  static absl::StatusOr<std::shared_ptr<const DeviceName>> ParseShared(
      std::string_view text);

  // A copy of a name or a type, with a terminating zero, which is never freed.
  static const char* Kept(std::string_view text);
  // The full name of a device of this process, which is never freed.
  static const char* OfLocal(std::string_view type, int id);

  // With the parts that it lacks taken from `outer`. A number goes with its
  // type.
  DeviceName Within(const DeviceName& outer) const;

  // Whether it could be a device of this process.
  bool is_local() const;

  std::optional<std::string> job;
  std::optional<int> replica;
  std::optional<int> task;
  std::optional<std::string> type;
  std::optional<int> id;
  // The parts that are present, in their long form and usual order.
  std::string text;
  // Whether any other device will do if there is none of this name.
  bool is_wish = false;
};

}  // namespace unified

#endif  // UNIFIED_API_SRC_CORE_DEVICE_NAME_H_
