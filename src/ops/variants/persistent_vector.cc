#include "ops/variants/persistent_vector.h"

#include <algorithm>
#include <memory>
#include <mutex>
#include <ranges>
#include <utility>

#include "absl/container/inlined_vector.h"
#include "core/memory/in_host_memory.h"
#include "core/memory/memory_charge.h"
#include "ops/variants/variant.h"
#include "unified_api/error.h"

namespace unified {

struct PersistentVector::Lock : RefCounted {
  std::mutex mutex;
};

struct PersistentVector::Store {
  explicit Store(std::vector<Array> given) : items(std::move(given)) {
    // The list, its lock and its version are about as large as a few items.
    OrThrow(charge.Add(items.size() + 4, sizeof(Array), "a list"));
  }

  // Asking for each item also stops a list of many small arrays.
  void GrowTo(size_t size) {
    OrThrow(charge.Add(size - items.size(), 2 * sizeof(Array), "a list"));
    items.resize(size);
  }

  MemoryCharge charge;
  // Unset items at the end may be left out, and none beyond the size is set.
  std::vector<Array> items;
  // How often it has been handed on for the sake of another version's reader.
  size_t moves = 0;
};

// Has the store, or else is `next` with `item` at `index`.
struct PersistentVector::Version : RefCounted, InHostMemory {
  Version() = default;
  explicit Version(std::vector<Array> items)
      : store(std::make_unique<Store>(std::move(items))) {}
  ~Version() override {
    while (next && next->is_unique()) next = std::move(next->next);
  }

  // Gives the store to `heir`, whose item at `position` is `heirs_item`.
  void HandOn(Version& heir, size_t position, Array heirs_item) {
    index = position;
    item = std::exchange(store->items[position], std::move(heirs_item));
    heir.store = std::move(store);
    next = Ref<Version>::Share(&heir);
  }

  std::unique_ptr<Store> store;
  Ref<Version> next;
  size_t index = 0;
  Array item;
  // The writes that led here since the store was made.
  size_t age = 0;
};

PersistentVector::PersistentVector(std::vector<Array> items)
    : lock_(MakeRef<Lock>()),
      size_(items.size()),
      nesting_(Variant::NestingOf(items)) {
  version_ = MakeRef<Version>(std::move(items));
}

PersistentVector::PersistentVector(const PersistentVector& source,
                                   Ref<Version> version, size_t size)
    : lock_(source.lock_),
      version_(std::move(version)),
      size_(size),
      nesting_(source.nesting_) {}

PersistentVector::PersistentVector(PersistentVector&& other) noexcept = default;
PersistentVector& PersistentVector::operator=(
    PersistentVector&& other) noexcept = default;
PersistentVector::~PersistentVector() = default;

Array PersistentVector::operator[](size_t index) const {
  const std::lock_guard lock(lock_->mutex);
  const std::vector<Array>& items = TakeStore().items;
  return index < items.size() ? items[index] : Array();
}

std::vector<Array> PersistentVector::ToVector() const {
  std::vector<Array> items = Head(size_);
  items.resize(size_);
  return items;
}

PersistentVector PersistentVector::With(size_t index, Array item) const {
  const size_t size = std::max(size_, index + 1);
  if (nesting_.Covers(Variant::NestingOf({&item, 1}))) {
    return Changed(index, std::move(item), size);
  }
  // Such an item may hold one of our versions, and sharing would make a cycle.
  std::vector<Array> items = Head(size_);
  items.resize(std::max(items.size(), index + 1));
  items[index] = std::move(item);
  return PersistentVector(std::move(items)).Resized(size);
}

PersistentVector PersistentVector::WithoutLast() const {
  return Changed(size_ - 1, Array(), size_ - 1);
}

PersistentVector PersistentVector::Resized(size_t size) const {
  if (size < size_) return PersistentVector(Head(size)).Resized(size);
  const std::lock_guard lock(lock_->mutex);
  return {*this, version_, size};
}

PersistentVector PersistentVector::Changed(size_t index, Array item,
                                           size_t size) const {
  const std::lock_guard lock(lock_->mutex);
  if (const Store& store = TakeStore(); version_->age > Allowance(store)) {
    Separate();
  }
  if (Store& store = *version_->store; index >= store.items.size()) {
    if (!item.has_value()) return {*this, version_, size};
    store.GrowTo(index + 1);
  }
  Ref<Version> changed = MakeRef<Version>();
  changed->age = version_->age + 1;
  version_->HandOn(*changed, index, std::move(item));
  return {*this, std::move(changed), size};
}

std::vector<Array> PersistentVector::Head(size_t count) const {
  const std::lock_guard lock(lock_->mutex);
  const auto items = absl::MakeConstSpan(TakeStore().items).subspan(0, count);
  return {items.begin(), items.end()};
}

PersistentVector::Store& PersistentVector::TakeStore() const {
  if (version_->store != nullptr) return *version_->store;
  absl::InlinedVector<Version*, 4> path;
  for (Version* step = version_.get(); step->next; step = step->next.get()) {
    path.push_back(step);
  }
  for (Version* heir : std::views::reverse(path)) {
    const Ref<Version> owner = std::move(heir->next);
    owner->HandOn(*heir, heir->index, std::exchange(heir->item, Array()));
  }
  // Distant versions that are read in turn would hand it to and fro for ever.
  Store& store = *version_->store;
  store.moves += path.size();
  if (store.moves > Allowance(store)) {
    store.moves = 0;
    Separate();
  }
  return *version_->store;
}

// As many steps as pay for a copy.
size_t PersistentVector::Allowance(const Store& store) const {
  return std::min(size_, store.items.size()) + 4;
}

// Leaves the store, which it has, to the other versions.
void PersistentVector::Separate() const {
  const auto items =
      absl::MakeConstSpan(version_->store->items).subspan(0, size_);
  version_ = MakeRef<Version>(std::vector<Array>(items.begin(), items.end()));
}

}  // namespace unified
