// Bounded caches of plans, and their keys.

#ifndef UNIFIED_API_SRC_EXEC_PLAN_CACHE_H_
#define UNIFIED_API_SRC_EXEC_PLAN_CACHE_H_

#include <cstddef>
#include <cstdint>
#include <memory>
#include <mutex>
#include <string_view>
#include <utility>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "absl/container/inlined_vector.h"
#include "absl/types/span.h"
#include "unified_api/array.h"
#include "unified_api/attr.h"

namespace unified {

// All that a plan depends on, as words. Each part says how long it is, so that
// different sequences of parts give different keys.
class PlanKey {
 public:
  // Keeps its memory.
  void Clear() { words_.erase(words_.begin(), words_.end()); }

  void Add(int64_t word) { words_.push_back(word); }
  void AddType(DType dtype, const Shape& shape) {
    Add(static_cast<int64_t>(dtype) << 32 |
        static_cast<uint32_t>(shape.rank()));
    for (const int64_t size : shape.dims()) Add(size);
  }
  void AddType(const Array& array) { AddType(array.dtype(), array.shape()); }
  // The elements of an array whose type is part of the key too.
  void AddValue(const Array& array);
  // Attributes whose number is part of the key too. Returns false if one is of
  // a kind that keys do not hold.
  bool AddAttrs(const AttrMap& attrs);

  absl::Span<const int64_t> words() const { return words_; }

 private:
  void AddBytes(std::string_view bytes);
  template <typename T>
  bool AddAttr(const T& value);

  absl::InlinedVector<int64_t, 32> words_;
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
  using Words = absl::Span<const int64_t>;
  struct Hash {
    using is_transparent = void;
    size_t operator()(Words words) const {
      uint64_t hash = 0;
      for (const int64_t word : words) {
        hash = (hash ^ word) * 0x9e37'79b9'7f4a'7c15;
        hash ^= hash >> 32;
      }
      return hash;
    }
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

}  // namespace unified

#endif  // UNIFIED_API_SRC_EXEC_PLAN_CACHE_H_
