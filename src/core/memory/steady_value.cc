#include "core/memory/steady_value.h"

#include <pthread.h>

#include <algorithm>
#include <atomic>
#include <cstddef>
#include <cstdint>
#include <iterator>
#include <map>
#include <memory>
#include <mutex>
#include <utility>

#include "core/limits.h"
#include "core/memory/repeated_buffer.h"
#include "core/monitoring/tallies.h"

namespace unified {
namespace {

// Packing costs as much as several products gain. So it waits for more reads
// than a step of training makes, and then for as many uses of the same view.
constexpr int kReadsUntilSteady = 4;
constexpr int kUsesUntilPacked = 4;

// A value's copies have room for it and its transpose, with their padding.
constexpr int64_t kMostCopiesOfValue = 3;
constexpr size_t kMostViewsOfValue = 256;

}  // namespace

// The list's mutex guards it.
struct SteadyValue::Entry {
  struct View {
    int uses = 0;
    Array packed;
  };

  uintptr_t begin = 0;
  uintptr_t end = 0;
  int64_t bytes_left = 0;
  std::map<std::pair<uintptr_t, Layout>, View> views;
};

struct SteadyValue::List {
  static List& Global() {
    static List* const list = [] {
      auto* made = new List;
      const auto unlock = [] { Global().mutex.unlock(); };
      pthread_atfork([] { Global().mutex.lock(); }, unlock, unlock);
      return made;
    }();
    return *list;
  }

  // Null if no value has that address. Needs the lock.
  std::shared_ptr<Entry> Find(uintptr_t address) const {
    const auto after = entries.upper_bound(address);
    if (after == entries.begin()) return nullptr;
    const std::shared_ptr<Entry>& entry = std::prev(after)->second;
    return address < entry->end ? entry : nullptr;
  }

  // Spares the lock to programs that have no steady values.
  static inline std::atomic<bool> has_entries = false;

  std::mutex mutex;
  // By where they begin. Two variables may hold the same memory.
  std::multimap<uintptr_t, std::shared_ptr<Entry>> entries;
};

void SteadyValue::Count(const Array& value) {
  if (!IsFloating(value.dtype()) || value.buffer()->is_on_device() ||
      RepeatedBuffer::OfUnread(value) != nullptr ||
      ++reads_ < kReadsUntilSteady) {
    return;
  }
  auto entry = std::make_shared<Entry>();
  entry->begin = reinterpret_cast<uintptr_t>(value.data());
  entry->end = entry->begin + value.byte_size();
  entry->bytes_left =
      kMostCopiesOfValue * static_cast<int64_t>(value.byte_size());
  List& list = List::Global();
  const std::lock_guard lock(list.mutex);
  list.entries.emplace(entry->begin, entry);
  List::has_entries = true;
  entry_ = std::move(entry);
}

void SteadyValue::Unlist() {
  // The copies are freed after the lock has been released.
  const std::shared_ptr<Entry> entry = std::exchange(entry_, nullptr);
  List& list = List::Global();
  const std::lock_guard lock(list.mutex);
  auto listed = list.entries.lower_bound(entry->begin);
  while (listed->second != entry) ++listed;
  list.entries.erase(listed);
  List::has_entries = !list.entries.empty();
}

void SteadyValue::DropCopies() {
  if (!List::has_entries) return;
  List& list = List::Global();
  const std::lock_guard lock(list.mutex);
  for (const auto& [begin, entry] : list.entries) {
    for (auto& [key, view] : entry->views) {
      if (!view.packed.has_value()) continue;
      entry->bytes_left += static_cast<int64_t>(view.packed.byte_size());
      view = {};
    }
  }
}

Array SteadyValue::FindPacked(const void* address, const Layout& layout,
                              int64_t bytes,
                              absl::FunctionRef<void(std::byte*)> pack) {
  if (!List::has_entries) return {};
  const std::pair key(reinterpret_cast<uintptr_t>(address), layout);
  List& list = List::Global();
  std::unique_lock lock(list.mutex);
  const std::shared_ptr<Entry> entry = list.Find(key.first);
  if (entry == nullptr || (entry->views.size() >= kMostViewsOfValue &&
                           !entry->views.contains(key))) {
    return {};
  }
  Entry::View& view = entry->views[key];
  if (view.uses == kUsesUntilPacked || ++view.uses < kUsesUntilPacked) {
    return view.packed;
  }
  // Half of the limit stays free, so that copies are seldom dropped for room.
  const int64_t room =
      (LimitsScope::InForce().memory_bytes / 2) - Tallies::RoughLiveBytes();
  if (bytes > std::min(entry->bytes_left, room)) return {};
  entry->bytes_left -= bytes;

  // Only this thread gets here for this view. Others go on without the copy.
  lock.unlock();
  Array packed = Array::Allocate(kUInt8, {bytes}).value_or(Array());
  if (!packed.has_value()) return {};
  pack(static_cast<std::byte*>(packed.mutable_data()));
  lock.lock();
  view.packed = packed;
  lock.unlock();
  return packed;
}

}  // namespace unified
