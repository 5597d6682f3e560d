#include "core/system/log.h"

#include <cstdio>
#include <memory>
#include <mutex>
#include <string>
#include <utility>
#include <vector>

#include "core/system/quiet_writes.h"
#include "unified_api/debugging.h"
#include "unified_api/error.h"

namespace unified {

// A thread that is logging shares it, so it may outlive its listener.
struct internal::LogEntry {
  // Empty once that is gone.
  LogListener::Callback callback;
};

namespace {

struct LogEntries {
  // Held during every call, which may itself make the library log. With one for
  // each listener, two threads could take them in opposite orders.
  std::recursive_mutex calls;
  // Not the same lock, since a callback may wait for a thread that is making a
  // listener.
  std::mutex list_mutex;
  std::vector<std::shared_ptr<internal::LogEntry>> list;
};

// Never destroyed, since threads may log while the process exits.
LogEntries& AllLogEntries() {
  static auto* const entries = new LogEntries;
  return *entries;
}

// A copy, so that no callback runs under the list's lock.
std::vector<std::shared_ptr<internal::LogEntry>> PresentLogEntries() {
  LogEntries& entries = AllLogEntries();
  const std::lock_guard lock(entries.list_mutex);
  return entries.list;
}

}  // namespace

LogListener::LogListener(Callback callback)
    : entry_(std::make_shared<internal::LogEntry>()) {
  entry_->callback = std::move(callback);
  LogEntries& entries = AllLogEntries();
  const std::lock_guard lock(entries.list_mutex);
  entries.list.push_back(entry_);
}

LogListener::~LogListener() {
  {
    LogEntries& entries = AllLogEntries();
    const std::lock_guard lock(entries.list_mutex);
    std::erase(entries.list, entry_);
  }
  const std::lock_guard lock(AllLogEntries().calls);
  entry_->callback = nullptr;
}

bool TellLogListeners(const std::string& text) {
  bool told = false;
  for (const auto& entry : PresentLogEntries()) {
    const std::lock_guard lock(AllLogEntries().calls);
    if (!entry->callback) continue;
    // A listener's failure is not that of the op that happened to log.
    Try([&] { entry->callback(text); }).IgnoreError();
    told = true;
  }
  return told;
}

void Log(const std::string& line) {
  const std::string text = line + '\n';
  if (TellLogListeners(text)) return;
  const QuietWrites quietly;
  std::fputs(text.c_str(), stderr);
}

}  // namespace unified
