#include "core/device_name.h"

#include <algorithm>
#include <charconv>
#include <memory>
#include <mutex>
#include <optional>
#include <set>
#include <string>
#include <string_view>
#include <system_error>
#include <utility>

#include "absl/strings/ascii.h"
#include "core/status.h"

namespace unified {
namespace {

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
  const std::string upper = absl::AsciiStrToUpper(std::string(key));
  const bool is_known = upper == kCpuType || upper == kGpuType;
  // A custom device's type is told from a typing mistake by its capitals.
  return (is_known || upper == key) && ReadWord(upper, name.type) &&
         ReadNumber(part, name.id);
}

std::string LongForm(const DeviceName& name) {
  std::string text;
  if (name.job) text += "/job:" + *name.job;
  if (name.replica) text += Cat("/replica:", *name.replica);
  if (name.task) text += Cat("/task:", *name.task);
  if (name.type) {
    text += Cat("/device:", *name.type, ":", name.id ? Cat(*name.id) : "*");
  }
  return text;
}

}  // namespace

absl::StatusOr<DeviceName> DeviceName::Parse(std::string_view text) {
  DeviceName name;
  std::string_view rest = text.substr(text.starts_with('/') ? 1 : 0);
  if (text == kCpuType || text == kGpuType) name.type = std::exchange(rest, {});
  while (!rest.empty()) {
    if (!ReadPart(TakeUntil('/', rest), name)) {
      return InvalidArgument(Quoted(text),
                             " is not the name of a device, such as "
                             "'/device:CPU:0'");
    }
  }
  name.text = LongForm(name);
  return name;
}

absl::StatusOr<std::shared_ptr<const DeviceName>> DeviceName::ParseShared(
    std::string_view text) {
  UNIFIED_ASSIGN_OR_RETURN(DeviceName name, Parse(text));
  if (name.text.empty()) return nullptr;
  return std::make_shared<const DeviceName>(std::move(name));
}

const char* DeviceName::Kept(std::string_view text) {
  if (text == kCpuName) return kCpuName;
  static auto* const kMutex = new std::mutex;
  static auto* const kTexts = new std::set<std::string>;
  const std::lock_guard lock(*kMutex);
  return kTexts->emplace(text).first->c_str();
}

const char* DeviceName::OfLocal(std::string_view type, int id) {
  return Kept(Cat("/job:localhost/replica:0/task:0/device:", type, ":", id));
}

DeviceName DeviceName::Within(const DeviceName& outer) const {
  DeviceName name = *this;
  if (!job) name.job = outer.job;
  if (!replica) name.replica = outer.replica;
  if (!task) name.task = outer.task;
  if (!type) name.type = outer.type;
  if (!id && name.type == outer.type) name.id = outer.id;
  name.text = LongForm(name);
  return name;
}

bool DeviceName::is_local() const {
  return (!job || job == "localhost") && replica.value_or(0) == 0 &&
         task.value_or(0) == 0;
}

}  // namespace unified
