#include "core/system/log.h"

#include <atomic>
#include <cstdio>
#include <string>

#include "core/system/quiet_writes.h"
#include "unified_api/debugging.h"

namespace unified {
namespace {

// The list only grows, so no lock is held while a listener runs.
struct Entry {
  LogListener listener;
  std::atomic<Entry*> next = nullptr;
};

constinit std::atomic<Entry*> first_entry = nullptr;

}  // namespace

void AddLogListener(LogListener listener) {
  if (listener == nullptr) return;
  auto* added = new Entry{listener};
  std::atomic<Entry*>* link = &first_entry;
  Entry* found = nullptr;
  while (!link->compare_exchange_strong(found, added)) {
    link = &found->next;
    found = nullptr;
  }
}

bool TellLogListeners(const std::string& text) {
  const Entry* const first = first_entry;
  for (const Entry* entry = first; entry != nullptr; entry = entry->next) {
    entry->listener(text.c_str());
  }
  return first != nullptr;
}

void Log(const std::string& line) {
  const std::string text = line + '\n';
  if (TellLogListeners(text)) return;
  const QuietWrites quietly;
  std::fputs(text.c_str(), stderr);
}

}  // namespace unified
