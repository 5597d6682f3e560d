// Bounded caches of plans, and their keys.

#ifndef UNIFIED_API_SRC_EXEC_PLAN_PLAN_CACHE_H_
#define UNIFIED_API_SRC_EXEC_PLAN_PLAN_CACHE_H_

#include <array>
#include <atomic>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <mutex>
#include <string_view>
#include <utility>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "absl/types/span.h"
#include "core/system/per_thread.h"
#include "unified_api/array.h"
#include "unified_api/attr.h"

namespace unified {

// All that a plan depends on, as words. Each part says how long it is, so that
// different sequences of parts give different keys.
class PlanKey {
 public:
  using Words = absl::Span<const int64_t>;

  PlanKey() = default;
  PlanKey(const PlanKey&) = delete;
  PlanKey& operator=(const PlanKey&) = delete;

  // Keeps its memory.
  void Clear() { end_ = begin_; }

  void Add(int64_t word) { *Extend(1) = word; }
  void AddType(DType dtype, const Shape& shape) {
    const Words dims = shape.dims();
    const int rank = shape.rank();
    int64_t* word = Extend(1 + dims.size());
    *word = static_cast<int64_t>(dtype) << 32 | static_cast<uint32_t>(rank);
    for (const int64_t size : dims) *++word = size;
  }
  void AddType(const Array& array) { AddType(array.dtype(), array.shape()); }
  // The elements of an array whose type is part of the key too.
  void AddValue(const Array& array);
  // Attributes whose number is part of the key too. Returns false if one is of
  // a kind that keys do not hold.
  bool AddAttrs(const AttrMap& attrs);

  Words words() const { return {begin_, static_cast<size_t>(end_ - begin_)}; }

  static size_t HashOf(Words words) {
    uint64_t hash = 0;
    for (const int64_t word : words) {
      hash = (hash ^ word) * 0x9e37'79b9'7f4a'7c15;
      hash ^= hash >> 32;
    }
    return hash;
  }

 private:
  // Appends words for the caller to fill.
  int64_t* Extend(size_t count) {
    if (count > static_cast<size_t>(limit_ - end_)) [[unlikely]]
      Grow(count);
    return std::exchange(end_, end_ + count);
  }
  void Grow(size_t count);
  void AddBytes(std::string_view bytes);
  template <typename T>
  bool AddAttr(const T& value);

  // absl::InlinedVector takes three times the instructions for each word.
  std::array<int64_t, 64> few_;
  std::vector<int64_t> many_;
  int64_t* begin_ = few_.data();
  int64_t* end_ = begin_;
  int64_t* limit_ = begin_ + few_.size();
};

// Holds at most twice `capacity` entries, and at least the `capacity` that were
// used last. Thread-safe.
template <typename T>
class PlanCache {
 public:
  explicit PlanCache(size_t capacity) : capacity_(capacity) {}

  // Null if there is no such entry.
  std::shared_ptr<const T> Find(const PlanKey& key) {
    const std::lock_guard lock(mutex_);
    if (const auto found = young_.find(key.words()); found != young_.end())
      return found->second;
    const auto found = old_.find(key.words());
    if (found == old_.end()) return nullptr;
    std::shared_ptr<const T> entry = std::move(found->second);
    old_.erase(found);
    InsertLocked(key, entry);
    return entry;
  }

  void Insert(const PlanKey& key, const std::shared_ptr<const T>& entry) {
    const std::lock_guard lock(mutex_);
    InsertLocked(key, entry);
  }

  void Clear() {
    const std::lock_guard lock(mutex_);
    young_.clear();
    old_.clear();
  }

 private:
  using Words = PlanKey::Words;
  struct Hash {
    using is_transparent = void;
    size_t operator()(Words words) const { return PlanKey::HashOf(words); }
  };
  struct Equal {
    using is_transparent = void;
    bool operator()(Words a, Words b) const { return a == b; }
  };
  using Generation = absl::flat_hash_map<std::vector<int64_t>,
                                         std::shared_ptr<const T>, Hash, Equal>;

  // Two generations approximate "least recently used" at no cost to a hit.
  void InsertLocked(const PlanKey& key, const std::shared_ptr<const T>& entry) {
    if (young_.size() >= capacity_) old_ = std::exchange(young_, {});
    young_.emplace(std::vector(key.words().begin(), key.words().end()), entry);
  }

  const size_t capacity_;
  std::mutex mutex_;
  Generation young_;
  Generation old_;
};

// Stands in front of a PlanCache, with up to `kSize` entries for each thread. A
// hit takes no lock, and writes nothing that another thread reads.
template <typename T, size_t kSize>
class RecentPlans {
 public:
  // Null if this thread has no such entry.
  std::shared_ptr<const T> Find(const PlanKey& key) {
    const Slot& slot = SlotFor(key);
    if (slot.era != era_.load(std::memory_order_relaxed) ||
        slot.key != key.words()) {
      return nullptr;
    }
    return slot.entry;
  }

  void Insert(const PlanKey& key, const std::shared_ptr<const T>& entry) {
    Slot& slot = SlotFor(key);
    slot.entry = nullptr;
    slot.key.assign(key.words().begin(), key.words().end());
    slot.entry = WithOwnCount(entry);
    slot.era = era_.load(std::memory_order_relaxed);
  }

  // The other threads' entries are no longer found, and go as they are
  // replaced.
  void Clear() {
    ++era_;
    slots_.Local().fill({});
  }

 private:
  struct Slot {
    std::vector<int64_t> key;
    std::shared_ptr<const T> entry;
    int64_t era = 0;
  };

  Slot& SlotFor(const PlanKey& key) {
    return slots_.Local()[PlanKey::HashOf(key.words()) % kSize];
  }

  PerThread<std::array<Slot, kSize>> slots_;
  std::atomic<int64_t> era_ = 0;
};

}  // namespace unified

#endif  // UNIFIED_API_SRC_EXEC_PLAN_PLAN_CACHE_H_
