#include "c_api/devices.h"

#include <algorithm>
#include <atomic>
#include <charconv>
#include <string>
#include <string_view>

#include "absl/strings/ascii.h"
#include "c_api/status.h"
#include "core/status.h"

namespace unified::c_api {
namespace {

// What TensorFlow reports for its CPU, where it is no limit either.
constexpr int64_t kNominalMemoryBytes = int64_t{256} << 20;

// Returns what comes before the first `separator`, and leaves what comes after.
std::string_view TakeUntil(char separator, std::string_view& text) {
  const std::string_view head = text.substr(0, text.find(separator));
  text.remove_prefix(std::min(head.size() + 1, text.size()));
  return head;
}

bool ReadNumber(std::string_view text, std::optional<int>& out) {
  if (text == "*") return true;
  const char* const end = text.data() + text.size();
  const auto [rest, error] = std::from_chars(text.data(), end, out.emplace());
  return error == std::errc() && rest == end && *out >= 0;
}

bool ReadWord(std::string_view text, std::optional<std::string>& out) {
  if (text == "*") return true;
  out = text;
  return !text.empty() && absl::ascii_isalpha(text[0]) &&
         std::ranges::all_of(
             text, [](char c) { return absl::ascii_isalnum(c) || c == '_'; });
}

bool ReadPart(std::string_view part, DeviceName& name) {
  const std::string_view key = TakeUntil(':', part);
  if (key == "job") return ReadWord(part, name.job);
  if (key == "replica") return ReadNumber(part, name.replica);
  if (key == "task") return ReadNumber(part, name.task);
  if (key == "device") {
    return ReadWord(TakeUntil(':', part), name.type) &&
           (part.empty() || ReadNumber(part, name.id));
  }
  name.type = absl::AsciiStrToUpper(std::string(key));
  return (name.type == "CPU" || name.type == "GPU") &&
         ReadNumber(part, name.id);
}

template <typename T>
T DeviceProperty(const TF_DeviceList* list, int index, TF_Status* status,
                 T value, T fallback) {
  const auto get = [&]() -> absl::StatusOr<T> {
    UNIFIED_REQUIRE_NON_NULL(list);
    if (index == 0) return value;
    return InvalidArgument("there is no device ", index, " in a list of 1");
  };
  return Guard(status, get, fallback);
}

}  // namespace

absl::StatusOr<DeviceName> DeviceName::Parse(std::string_view text) {
  DeviceName name;
  std::string_view rest = text.substr(text.starts_with('/') ? 1 : 0);
  while (!rest.empty()) {
    if (!ReadPart(TakeUntil('/', rest), name)) {
      return InvalidArgument(Quoted(text),
                             " is not the name of a device, such as "
                             "'/device:CPU:0'");
    }
  }
  return name;
}

std::string DeviceName::ToString() const {
  std::string text;
  if (job) text += "/job:" + *job;
  if (replica) text += "/replica:" + std::to_string(*replica);
  if (task) text += "/task:" + std::to_string(*task);
  if (type) text += "/device:" + *type + ":" + (id ? std::to_string(*id) : "*");
  return text;
}

absl::Status DeviceName::CheckPlaceable(bool soft_placement) const {
  const bool is_local = (!job || job == "localhost") &&
                        replica.value_or(0) == 0 && task.value_or(0) == 0;
  const bool is_cpu = !type || (type == kCpuType && id.value_or(0) == 0);
  if (is_local && (is_cpu || soft_placement)) return absl::OkStatus();
  return InvalidArgument("there is no device ", Quoted(ToString()),
                         "; the only one is ", Quoted(kCpuName));
}

uint64_t NewIncarnation() {
  static constinit std::atomic<uint64_t> last = 0;
  return ++last;
}

extern "C" {

void TF_DeleteDeviceList(TF_DeviceList* list) { delete list; }

int TF_DeviceListCount(const TF_DeviceList* list) {
  return list == nullptr ? 0 : 1;
}

const char* TF_DeviceListName(const TF_DeviceList* list, int index,
                              TF_Status* status) {
  return DeviceProperty<const char*>(list, index, status, kCpuName, nullptr);
}

const char* TF_DeviceListType(const TF_DeviceList* list, int index,
                              TF_Status* status) {
  return DeviceProperty<const char*>(list, index, status, kCpuType, nullptr);
}

int64_t TF_DeviceListMemoryBytes(const TF_DeviceList* list, int index,
                                 TF_Status* status) {
  return DeviceProperty<int64_t>(list, index, status, kNominalMemoryBytes, -1);
}

uint64_t TF_DeviceListIncarnation(const TF_DeviceList* list, int index,
                                  TF_Status* status) {
  return DeviceProperty<uint64_t>(list, index, status,
                                  list == nullptr ? 0 : list->incarnation, 0);
}

}  // extern "C"
}  // namespace unified::c_api
