#include "c_api/devices.h"

#include <atomic>
#include <string>
#include <string_view>

#include "c_api/status.h"
#include "core/status.h"

namespace unified::c_api {
namespace {

// What TensorFlow reports for its CPU, where it is no limit either.
constexpr int64_t kNominalMemoryBytes = int64_t{256} << 20;

// The body of a function that gives `read(device)` for an item of a list.
template <typename T, typename Reader>
T DeviceProperty(const TF_DeviceList* list, int index, TF_Status* status,
                 T fallback, Reader read) {
  const auto get = [&]() -> absl::StatusOr<T> {
    UNIFIED_REQUIRE_NON_NULL(list);
    if (index >= 0 && index < std::ssize(list->devices))
      return read(list->devices[index]);
    return InvalidArgument("there is no device ", index, " in a list of ",
                           list->devices.size());
  };
  return Guard(status, get, fallback);
}

}  // namespace

uint64_t NewIncarnation() {
  static constinit std::atomic<uint64_t> last = 0;
  // Leaves room for the numbers of a list's devices.
  return (++last) << 16;
}

extern "C" {

void TF_DeleteDeviceList(TF_DeviceList* list) { delete list; }

int TF_DeviceListCount(const TF_DeviceList* list) {
  return list == nullptr ? 0 : static_cast<int>(list->devices.size());
}

const char* TF_DeviceListName(const TF_DeviceList* list, int index,
                              TF_Status* status) {
  return DeviceProperty<const char*>(
      list, index, status, nullptr,
      [](const DeviceInfo& device) { return device.name.c_str(); });
}

const char* TF_DeviceListType(const TF_DeviceList* list, int index,
                              TF_Status* status) {
  return DeviceProperty<const char*>(
      list, index, status, nullptr,
      [](const DeviceInfo& device) { return device.type.c_str(); });
}

int64_t TF_DeviceListMemoryBytes(const TF_DeviceList* list, int index,
                                 TF_Status* status) {
  return DeviceProperty<int64_t>(
      list, index, status, -1, [](const DeviceInfo& device) {
        return device.memory_bytes > 0 ? device.memory_bytes
                                       : kNominalMemoryBytes;
      });
}

uint64_t TF_DeviceListIncarnation(const TF_DeviceList* list, int index,
                                  TF_Status* status) {
  return DeviceProperty<uint64_t>(
      list, index, status, 0,
      [&](const DeviceInfo&) { return list->incarnation + index; });
}

}  // extern "C"
}  // namespace unified::c_api
