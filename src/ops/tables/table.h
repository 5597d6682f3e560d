// What the handle of a lookup table refers to.

#ifndef UNIFIED_API_SRC_OPS_TABLES_TABLE_H_
#define UNIFIED_API_SRC_OPS_TABLES_TABLE_H_

#include <cstdint>
#include <shared_mutex>
#include <string>
#include <string_view>
#include <utility>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "core/object.h"

namespace unified {

enum class TableKind : uint8_t {
  // Filled once: HashTableV2.
  kImmutable,
  // MutableHashTableV2.
  kMutable,
  // A vector per key: MutableHashTableOfTensorsV2.
  kMutableOfVectors,
  // Exports and imports its buckets as they lie: MutableDenseHashTableV2.
  kDense,
};

// The attributes and inputs of the op that made a table.
struct TableSpec {
  TableKind kind = TableKind::kImmutable;
  DType key_dtype = DType::kInvalid;
  DType value_dtype = DType::kInvalid;
  Shape value_shape = {};
  // For messages.
  std::string label = {};

  // The rest is for kDense. These two mark buckets, and have the shape of a
  // key. Without a `deleted_key` nothing can be removed.
  Array empty_key = {};
  Array deleted_key = {};
  int64_t initial_num_buckets = 0;
  float max_load_factor = 0;
};

// Fails unless a table can have the dtypes and the value shape of `spec`.
absl::Status CheckTableTypes(const TableSpec& spec);

struct TableEntries {
  Array keys;
  Array values;
};

// The name in a table's Object::contents, which has the dtype and the shape of
// one value. That shape is unknown if the keys are not scalars.
inline constexpr std::string_view kTableContents = "<table>";
Spec TableContents(DType value_dtype, const Shape& key_shape,
                   const Shape& value_shape);

// Each method checks its arguments. Lookups may run side by side.
class Table : public Object {
 public:
  // An empty table.
  static absl::StatusOr<Ref<Table>> Create(TableSpec spec);

  const TableSpec& spec() const { return spec_; }
  const Shape& key_shape() const { return spec_.empty_key.shape(); }

  // False for an immutable table that has yet to be filled.
  bool is_initialised() const;
  int64_t size() const;

  // `fallback` is one value or, for the two plain mutable kinds, one per key.
  absl::StatusOr<Array> Find(const Array& keys, const Array& fallback) const;
  absl::Status Insert(const Array& keys, const Array& values);
  absl::Status Remove(const Array& keys);

  // A copy, from which Import makes an equal table. The same calls give the
  // same order.
  absl::StatusOr<TableEntries> Export() const;
  // Replaces all entries. An immutable table keeps those that it has, and fails
  // unless it is given as many again.
  absl::Status Import(const Array& keys, const Array& values);

  Spec contents() const override;
  std::string Describe() const override;

 protected:
  explicit Table(TableSpec spec)
      : Object(DType::kResource), spec_(std::move(spec)) {}

  // These are called under the lock, with checked dtypes and shapes.
  virtual int64_t NumEntries() const = 0;
  // The row of `stored_values` for the key numbered `i`, or -1.
  virtual absl::StatusOr<int64_t> RowOf(const Array& keys, int64_t i) const = 0;
  virtual const Array& stored_values() const = 0;
  virtual absl::Status Add(const Array& keys, const Array& values) = 0;
  virtual absl::Status Erase(const Array& keys) = 0;
  virtual absl::StatusOr<TableEntries> Entries() const = 0;
  // Only the dtypes have been checked for kDense. A failure changes nothing.
  virtual absl::Status Replace(const Array& keys, const Array& values) = 0;

 private:
  // The axes of `keys` before those of one key.
  absl::StatusOr<Shape> BatchOf(const Array& keys) const;
  absl::Status CheckTypes(DType keys, DType values) const;
  absl::Status CheckEntries(const Array& keys, const Array& values) const;
  absl::Status CheckMutable() const;
  absl::Status CheckInitialised() const;

  const TableSpec spec_;
  mutable std::shared_mutex mutex_;
  // How many keys the last import had, equal ones included.
  int64_t imported_ = -1;
};

// What Table::Create chooses from, once it has checked the types.
absl::StatusOr<Ref<Table>> NewMapTable(TableSpec spec);
absl::StatusOr<Ref<Table>> NewDenseTable(TableSpec spec);

// What the text of `array` takes, if it has strings.
int64_t TextBytesOf(const Array& array);
// Counts text that has been copied from `source` to `stored` as in use.
absl::Status CountCopiedText(const Array& source, Array& stored);

// A key for messages: the elements of `keys` from `first` on, `count` of them.
std::string DescribeKey(const Array& keys, int64_t first, int64_t count = 1);

}  // namespace unified

#endif  // UNIFIED_API_SRC_OPS_TABLES_TABLE_H_
