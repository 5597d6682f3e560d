// The table whose buckets go into checkpoints as they lie. So its hashes, its
// probing and its growth are TensorFlow's.

#include <algorithm>
#include <bit>
#include <utility>

#include "core/memory/memory_charge.h"
#include "core/status.h"
#include "ops/host_arrays.h"
#include "ops/tables/table.h"
#include "ops/text/hashes.h"

namespace unified {
namespace {

// Both arrays have a row per bucket.
using Buckets = TableEntries;

uint64_t HashOfElement(const Array& keys, int64_t i) {
  if (keys.dtype() == kString) return MurmurHash(BytesOfElement(keys, i));
  return keys.dtype() == kInt32 ? static_cast<const int32_t*>(keys.data())[i]
                                : static_cast<const int64_t*>(keys.data())[i];
}

absl::Status CheckBucketCount(int64_t count) {
  if (count >= 4 && std::has_single_bit(static_cast<uint64_t>(count))) {
    return absl::OkStatus();
  }
  return InvalidArgument(
      "the number of buckets must be a power of two and at least 4, but is ",
      count);
}

absl::StatusOr<Buckets> EmptyBuckets(const TableSpec& spec, int64_t count) {
  const int64_t key_size = spec.empty_key.num_elements();
  UNIFIED_RETURN_IF_ERROR(CheckRoomFor(
      count,
      std::max(TextBytesOf(spec.empty_key), TextBytesOf(spec.deleted_key)),
      "the marks of a table's buckets"));
  UNIFIED_ASSIGN_OR_RETURN(Array keys,
                           Array::Allocate(spec.key_dtype, {count, key_size}));
  for (int64_t i = 0; i < count; ++i) {
    CopyElements(spec.empty_key, 0, key_size, keys, i * key_size);
  }
  UNIFIED_RETURN_IF_ERROR(CountCopiedText(keys, keys));
  UNIFIED_ASSIGN_OR_RETURN(
      Array values,
      ZeroArray(spec.value_dtype, {count, spec.value_shape.num_elements()}));
  return Buckets{std::move(keys), std::move(values)};
}

class DenseTable final : public Table {
 public:
  DenseTable(TableSpec table_spec, Buckets buckets)
      : Table(std::move(table_spec)),
        key_size_(key_shape().num_elements()),
        value_size_(spec().value_shape.num_elements()),
        buckets_(std::move(buckets)) {}

 private:
  // Where a key is, and else where it would go. Either may be -1.
  struct Place {
    int64_t found = -1;
    int64_t free = -1;
  };

  int64_t num_buckets() const { return buckets_.keys.shape()[0]; }
  int64_t NumEntries() const override { return num_entries_; }
  const Array& stored_values() const override { return buckets_.values; }

  bool SameKey(const Array& a, int64_t i, const Array& b, int64_t j) const {
    for (int64_t k = 0; k < key_size_; ++k) {
      if (BytesOfElement(a, i * key_size_ + k) !=
          BytesOfElement(b, j * key_size_ + k)) {
        return false;
      }
    }
    return true;
  }

  bool IsMark(const Array& keys, int64_t i) const {
    return SameKey(keys, i, spec().empty_key, 0) ||
           (spec().deleted_key.has_value() &&
            SameKey(keys, i, spec().deleted_key, 0));
  }

  absl::Status CheckNoMark(const Array& keys, int64_t i) const {
    if (!IsMark(keys, i)) return absl::OkStatus();
    return InvalidArgument(DescribeKey(keys, i * key_size_, key_size_),
                           " is the table's empty_key or deleted_key, and so "
                           "cannot be used as a key");
  }

  absl::StatusOr<int64_t> CountKeys(const Array& keys) const {
    const int64_t count = keys.num_elements() / key_size_;
    for (int64_t i = 0; i < count; ++i) {
      UNIFIED_RETURN_IF_ERROR(CheckNoMark(keys, i));
    }
    return count;
  }

  uint64_t HashOf(const Array& keys, int64_t i) const {
    if (key_size_ == 1) return HashOfElement(keys, i);
    uint64_t hash = 0;
    for (int64_t k = 0; k < key_size_; ++k) {
      hash ^= HashOfElement(keys, i * key_size_ + k) + 0x9E3779B97F4A7800U +
              (hash << 10U) + (hash >> 4U);
    }
    return hash;
  }

  // Steps of 1, 2, 3 and so on visit every bucket once.
  Place Probe(const Array& keys, int64_t i) const {
    const int64_t mask = num_buckets() - 1;
    Place place;
    auto bucket = static_cast<int64_t>(HashOf(keys, i) & mask);
    for (int64_t step = 1; step <= mask + 1; ++step) {
      if (SameKey(buckets_.keys, bucket, keys, i)) return {.found = bucket};
      if (place.free < 0 && IsMark(buckets_.keys, bucket)) place.free = bucket;
      if (SameKey(buckets_.keys, bucket, spec().empty_key, 0)) break;
      bucket = (bucket + step) & mask;
    }
    return place;
  }

  // There must be a free bucket.
  void Put(const Array& keys, const Array& values, int64_t i) {
    const Place place = Probe(keys, i);
    const int64_t bucket = place.found >= 0 ? place.found : place.free;
    if (place.found < 0) ++num_entries_;
    CopyElements(keys, i * key_size_, key_size_, buckets_.keys,
                 bucket * key_size_);
    CopyElements(values, i * value_size_, value_size_, buckets_.values,
                 bucket * value_size_);
  }

  absl::Status CountTextOf(const Array& keys, const Array& values) {
    UNIFIED_RETURN_IF_ERROR(CountCopiedText(keys, buckets_.keys));
    return CountCopiedText(values, buckets_.values);
  }

  absl::Status Reserve(int64_t entries) {
    // Beyond this, allocating fails anyway.
    constexpr int64_t kMostBuckets = int64_t{1} << 50;
    int64_t count = num_buckets();
    while (count<kMostBuckets&& static_cast<float>(entries)> static_cast<float>(
               count) *
           spec().max_load_factor) {
      count *= 2;
    }
    if (count == num_buckets()) return absl::OkStatus();
    UNIFIED_ASSIGN_OR_RETURN(Buckets old, EmptyBuckets(spec(), count));
    std::swap(old, buckets_);
    num_entries_ = 0;
    for (int64_t i = 0; i < old.keys.shape()[0]; ++i) {
      if (!IsMark(old.keys, i)) Put(old.keys, old.values, i);
    }
    return CountTextOf(old.keys, old.values);
  }

  absl::StatusOr<int64_t> RowOf(const Array& keys, int64_t i) const override {
    UNIFIED_RETURN_IF_ERROR(CheckNoMark(keys, i));
    return Probe(keys, i).found;
  }

  absl::Status Add(const Array& keys, const Array& values) override {
    UNIFIED_ASSIGN_OR_RETURN(const int64_t count, CountKeys(keys));
    UNIFIED_RETURN_IF_ERROR(Reserve(num_entries_ + count));
    for (int64_t i = 0; i < count; ++i) Put(keys, values, i);
    return CountTextOf(keys, values);
  }

  absl::Status Erase(const Array& keys) override {
    if (!spec().deleted_key.has_value()) {
      return Unimplemented("the ", Describe(), " has no deleted_key");
    }
    UNIFIED_ASSIGN_OR_RETURN(const int64_t count, CountKeys(keys));
    for (int64_t i = 0; i < count; ++i) {
      const int64_t bucket = Probe(keys, i).found;
      if (bucket < 0) continue;
      CopyElements(spec().deleted_key, 0, key_size_, buckets_.keys,
                   bucket * key_size_);
      --num_entries_;
    }
    return absl::OkStatus();
  }

  static absl::StatusOr<Buckets> Cloned(const Array& keys,
                                        const Array& values) {
    Buckets copy;
    UNIFIED_ASSIGN_OR_RETURN(copy.keys, keys.Clone());
    UNIFIED_ASSIGN_OR_RETURN(copy.values, values.Clone());
    return copy;
  }

  absl::StatusOr<TableEntries> Entries() const override {
    return Cloned(buckets_.keys, buckets_.values);
  }

  absl::Status Replace(const Array& keys, const Array& values) override {
    const int64_t count = keys.shape().rank() > 0 ? keys.shape()[0] : 0;
    if (keys.shape() != Shape{count, key_size_} ||
        values.shape() != Shape{count, value_size_}) {
      return InvalidArgument("the keys and values must be buckets, of shapes ",
                             Shape{kAny, key_size_}, " and ",
                             Shape{kAny, value_size_}, ", but have shapes ",
                             keys.shape(), " and ", values.shape());
    }
    UNIFIED_RETURN_IF_ERROR(CheckBucketCount(count));
    UNIFIED_ASSIGN_OR_RETURN(buckets_, Cloned(keys, values));
    num_entries_ = 0;
    for (int64_t i = 0; i < count; ++i) num_entries_ += IsMark(keys, i) ? 0 : 1;
    return absl::OkStatus();
  }

  const int64_t key_size_;
  const int64_t value_size_;
  Buckets buckets_;
  int64_t num_entries_ = 0;
};

absl::Status CheckMarks(const TableSpec& spec) {
  const Array& empty = spec.empty_key;
  const Array& deleted = spec.deleted_key;
  if (empty.dtype() != spec.key_dtype || empty.shape().rank() > 1 ||
      empty.num_elements() == 0) {
    return InvalidArgument("empty_key must be a scalar or a vector of ",
                           spec.key_dtype, " with some elements, but is ",
                           empty.dtype(), empty.shape());
  }
  if (!deleted.has_value()) return absl::OkStatus();
  if (deleted.dtype() != empty.dtype() || deleted.shape() != empty.shape()) {
    return InvalidArgument("deleted_key is ", deleted.dtype(), deleted.shape(),
                           ", but empty_key is ", empty.dtype(), empty.shape());
  }
  if (!SameBits(empty, deleted)) return absl::OkStatus();
  return InvalidArgument("empty_key and deleted_key must differ, but both are ",
                         DescribeKey(empty, 0, empty.num_elements()));
}

}  // namespace

absl::StatusOr<Ref<Table>> NewDenseTable(TableSpec spec) {
  if (!(spec.max_load_factor > 0 && spec.max_load_factor < 1)) {
    return InvalidArgument("max_load_factor must be between 0 and 1, but is ",
                           spec.max_load_factor);
  }
  UNIFIED_RETURN_IF_ERROR(CheckBucketCount(spec.initial_num_buckets));
  UNIFIED_RETURN_IF_ERROR(CheckMarks(spec));
  for (Array* mark : {&spec.empty_key, &spec.deleted_key}) {
    if (!mark->has_value()) continue;
    UNIFIED_ASSIGN_OR_RETURN(*mark, mark->Snapshot());
  }
  UNIFIED_ASSIGN_OR_RETURN(Buckets buckets,
                           EmptyBuckets(spec, spec.initial_num_buckets));
  return Ref<Table>(MakeRef<DenseTable>(std::move(spec), std::move(buckets)));
}

}  // namespace unified
