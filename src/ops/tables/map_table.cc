// The tables whose layout nobody sees: a hash map from the bytes of a key to a
// row of values.

#include <algorithm>
#include <cstring>
#include <string>
#include <utility>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "absl/strings/string_view.h"
#include "core/memory/hash_room.h"
#include "core/memory/memory_charge.h"
#include "core/memory/text_memory.h"
#include "core/status.h"
#include "ops/host_arrays.h"
#include "ops/shape_rules.h"
#include "ops/tables/table.h"

namespace unified {
namespace {

absl::string_view KeyAt(const Array& keys, int64_t i) {
  const std::string_view bytes = BytesOfElement(keys, i);
  return {bytes.data(), bytes.size()};
}

class MapTable final : public Table {
 public:
  MapTable(TableSpec spec, Array no_values)
      : Table(std::move(spec)), values_(std::move(no_values)) {}

 private:
  using Rows = absl::flat_hash_map<std::string, int64_t>;

  // As try_emplace, but running out of memory leaves `rows` sound.
  static std::pair<Rows::iterator, bool> Enter(absl::string_view key,
                                               int64_t row, Rows& rows) {
    std::string own(key);
    MakeRoomFor(1, rows);
    return rows.try_emplace(std::move(own), row);
  }

  // With the room that the map keeps to grow.
  static constexpr int64_t kBytesPerKey = 2 * sizeof(Rows::value_type);

  static int64_t BytesOfKey(absl::string_view key) {
    return kBytesPerKey + TextBytes(key.size());
  }
  static absl::Status ChargeFor(const Array& keys, MemoryCharge& charge) {
    return charge.Add(keys.num_elements() * kBytesPerKey + TextBytesOf(keys), 1,
                      "a table's keys");
  }

  int64_t width() const { return spec().value_shape.num_elements(); }
  Shape ShapeFor(int64_t rows) const {
    return Chained({{rows}, spec().value_shape});
  }

  int64_t NumEntries() const override { return std::ssize(rows_); }
  const Array& stored_values() const override { return values_; }

  absl::StatusOr<int64_t> RowOf(const Array& keys, int64_t i) const override {
    const auto found = rows_.find(KeyAt(keys, i));
    return found == rows_.end() ? -1 : found->second;
  }

  absl::Status Reserve(int64_t rows) {
    const int64_t capacity = values_.shape()[0];
    if (rows <= capacity) return absl::OkStatus();
    UNIFIED_ASSIGN_OR_RETURN(
        Array larger,
        ZeroArray(values_.dtype(), ShapeFor(std::max(rows, 2 * capacity))));
    CopyElements(values_, 0, values_.num_elements(), larger, 0);
    UNIFIED_RETURN_IF_ERROR(CountCopiedText(values_, larger));
    values_ = std::move(larger);
    return absl::OkStatus();
  }

  absl::Status Add(const Array& keys, const Array& values) override {
    const int64_t count = keys.num_elements();
    UNIFIED_RETURN_IF_ERROR(Reserve(NumEntries() + count));
    UNIFIED_RETURN_IF_ERROR(ChargeFor(keys, charge_));
    for (int64_t i = 0; i < count; ++i) {
      const int64_t free_row =
          freed_rows_.empty() ? NumEntries() : freed_rows_.back();
      const auto [entry, is_new] = Enter(KeyAt(keys, i), free_row, rows_);
      if (!is_new) charge_.Remove(BytesOfKey(entry->first));
      if (is_new && !freed_rows_.empty()) freed_rows_.pop_back();
      CopyElements(values, i * width(), width(), values_,
                   entry->second * width());
    }
    return CountCopiedText(values, values_);
  }

  absl::Status Erase(const Array& keys) override {
    for (int64_t i = 0, count = keys.num_elements(); i < count; ++i) {
      const auto found = rows_.find(KeyAt(keys, i));
      if (found == rows_.end()) continue;
      freed_rows_.push_back(found->second);
      charge_.Remove(BytesOfKey(found->first));
      rows_.erase(found);
    }
    return absl::OkStatus();
  }

  // In the order of the rows, since that of the map differs between processes.
  absl::StatusOr<TableEntries> Entries() const override {
    std::vector<const std::string*> key_of(rows_.size() + freed_rows_.size());
    for (const auto& [key, row] : rows_) key_of[row] = &key;
    UNIFIED_ASSIGN_OR_RETURN(Array keys,
                             Array::Allocate(spec().key_dtype, {NumEntries()}));
    std::vector<int64_t> rows;
    for (int64_t row = 0; row < std::ssize(key_of); ++row) {
      const std::string* key = key_of[row];
      if (key == nullptr) continue;
      if (keys.dtype() == kString) {
        keys.mutable_values<std::string>()[rows.size()] = *key;
      } else {
        std::ranges::copy(*key, static_cast<char*>(keys.mutable_data()) +
                                    rows.size() * key->size());
      }
      rows.push_back(row);
    }
    UNIFIED_ASSIGN_OR_RETURN(Array values,
                             TakeRows(values_, rows, ShapeFor(NumEntries())));
    return TableEntries{std::move(keys), std::move(values)};
  }

  absl::Status Replace(const Array& keys, const Array& values) override {
    const int64_t count = keys.num_elements();
    MemoryCharge charge;
    UNIFIED_RETURN_IF_ERROR(ChargeFor(keys, charge));
    Rows rows;
    MakeRoomFor(count, rows);
    std::vector<int64_t> sources;
    for (int64_t i = 0; i < count; ++i) {
      const auto [entry, is_new] =
          Enter(KeyAt(keys, i), std::ssize(sources), rows);
      if (is_new) sources.push_back(i);
      const int64_t earlier = std::exchange(sources[entry->second], i);
      if (!is_new && spec().kind == TableKind::kImmutable &&
          BytesOfElement(values, earlier) != BytesOfElement(values, i)) {
        return FailedPrecondition("the key ", DescribeKey(keys, i),
                                  " has different values at positions ",
                                  earlier, " and ", i);
      }
    }
    UNIFIED_ASSIGN_OR_RETURN(
        values_, TakeRows(values, sources, ShapeFor(std::ssize(sources))));
    rows_ = std::move(rows);
    charge_ = std::move(charge);
    freed_rows_.clear();
    return CountCopiedText(values_, values_);
  }

  Rows rows_;
  MemoryCharge charge_;
  // Together with those in use, these are all rows up to some number.
  std::vector<int64_t> freed_rows_;
  Array values_;
};

}  // namespace

absl::StatusOr<Ref<Table>> NewMapTable(TableSpec spec) {
  UNIFIED_ASSIGN_OR_RETURN(Array no_values,
                           Array::Allocate(spec.value_dtype, {0}));
  return Ref<Table>(MakeRef<MapTable>(std::move(spec), std::move(no_values)));
}

}  // namespace unified
