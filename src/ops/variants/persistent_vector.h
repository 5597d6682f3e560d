// A vector of arrays whose old versions stay as they were.

#ifndef UNIFIED_API_SRC_OPS_VARIANTS_PERSISTENT_VECTOR_H_
#define UNIFIED_API_SRC_OPS_VARIANTS_PERSISTENT_VECTOR_H_

#include <cstddef>
#include <cstdint>
#include <vector>

#include "ops/variants/variant.h"
#include "unified_api/array.h"
#include "unified_api/ref.h"

namespace unified {

// A loop's turn still holds the list that it changes, so copying on write would
// copy every time. Instead the version last used has the items, and each other
// one is a change away from a neighbour. Versions that drift apart by about
// their size get items of their own. So reads and writes take amortised
// constant time, and a version keeps about twice its items alive at most.
//
// An item that was never set is an Array without a value. Thread-safe. It
// throws Error where it would pass memory_bytes.
class PersistentVector {
 public:
  explicit PersistentVector(std::vector<Array> items = {});
  PersistentVector(PersistentVector&& other) noexcept;
  PersistentVector& operator=(PersistentVector&& other) noexcept;
  ~PersistentVector();

  size_t size() const { return size_; }
  // Covers all the items that it keeps alive.
  Variant::Nesting nesting() const { return nesting_; }

  // `index` must be less than the size.
  Array operator[](size_t index) const;
  std::vector<Array> ToVector() const;

  // Grows if `index` is beyond the end.
  PersistentVector With(size_t index, Array item) const;
  // The vector must not be empty.
  PersistentVector WithoutLast() const;
  PersistentVector Resized(size_t size) const;

 private:
  struct Lock;
  struct Store;
  struct Version;

  PersistentVector(const PersistentVector& source, Ref<Version> version,
                   size_t size);

  PersistentVector Changed(size_t index, Array item, size_t size) const;
  // The first `count` items, but for unset ones at the end.
  std::vector<Array> Head(size_t count) const;

  // These need the lock.
  Store& TakeStore() const;
  size_t Allowance(const Store& store) const;
  void Separate() const;

  // Guards `version_`, and all the versions that it is linked with.
  Ref<Lock> lock_;
  mutable Ref<Version> version_;
  size_t size_;
  Variant::Nesting nesting_;
};

}  // namespace unified

#endif  // UNIFIED_API_SRC_OPS_VARIANTS_PERSISTENT_VECTOR_H_
