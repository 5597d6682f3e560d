#include "ops/tables/table.h"

#include <mutex>
#include <vector>

#include "core/memory/text_memory.h"
#include "core/shapes.h"
#include "core/status.h"
#include "ops/host_arrays.h"
#include "ops/shape_rules.h"

namespace unified {

absl::Status CheckTableTypes(const TableSpec& spec) {
  if (spec.key_dtype != kInt32 && spec.key_dtype != kInt64 &&
      spec.key_dtype != kString) {
    return InvalidArgument("the keys must be int32, int64 or string, but are ",
                           spec.key_dtype);
  }
  if (ElementSize(spec.value_dtype) == 0) {
    return InvalidArgument("a table cannot hold values of ", spec.value_dtype);
  }
  const Shape& shape = spec.value_shape;
  const int least_rank = spec.kind == TableKind::kMutableOfVectors ? 1 : 0;
  const int most_rank = spec.kind == TableKind::kDense ? 1 : least_rank;
  if (!shape.is_full() || shape.rank() < least_rank ||
      shape.rank() > most_rank) {
    return InvalidArgument("value_shape must be that of a ",
                           least_rank == 1  ? "vector"
                           : most_rank == 1 ? "scalar or a vector"
                                            : "scalar",
                           ", but is ", shape);
  }
  return CheckShape(shape);
}

Spec TableContents(DType value_dtype, const Shape& key_shape,
                   const Shape& value_shape) {
  return {value_dtype, key_shape.rank() == 0 ? value_shape : Shape::Unknown(),
          std::string(kTableContents)};
}

std::string DescribeKey(const Array& keys, int64_t first, int64_t count) {
  std::vector<std::string> parts;
  for (int64_t i = first; i < first + count; ++i) {
    parts.push_back(keys.dtype() == kString  ? Quoted(BytesOfElement(keys, i))
                    : keys.dtype() == kInt32 ? Cat(keys.values<int32_t>()[i])
                                             : Cat(keys.values<int64_t>()[i]));
  }
  return count == 1 ? parts[0] : Cat("[", Join(parts), "]");
}

absl::StatusOr<Ref<Table>> Table::Create(TableSpec spec) {
  UNIFIED_RETURN_IF_ERROR(CheckTableTypes(spec));
  return spec.kind == TableKind::kDense ? NewDenseTable(std::move(spec))
                                        : NewMapTable(std::move(spec));
}

bool Table::is_initialised() const {
  const std::shared_lock lock(mutex_);
  return CheckInitialised().ok();
}

int64_t Table::size() const {
  const std::shared_lock lock(mutex_);
  return NumEntries();
}

absl::StatusOr<Array> Table::Find(const Array& keys,
                                  const Array& fallback) const {
  UNIFIED_RETURN_IF_ERROR(CheckTypes(keys.dtype(), fallback.dtype()));
  UNIFIED_ASSIGN_OR_RETURN(const Shape batch, BatchOf(keys));
  Shape shape = Chained({batch, spec_.value_shape});
  Array used_fallback = fallback;
  if (fallback.shape() != spec_.value_shape) {
    if (fallback.shape() != shape) {
      return InvalidArgument("the default value must have shape ",
                             spec_.value_shape, " or ", shape, ", but has ",
                             fallback.shape());
    }
    // As in TensorFlow, these two kinds give the first default for every key.
    if (fallback.num_elements() > 0 && (spec_.kind == TableKind::kImmutable ||
                                        spec_.kind == TableKind::kDense)) {
      UNIFIED_ASSIGN_OR_RETURN(used_fallback,
                               TakeRows(fallback, {0}, spec_.value_shape));
    }
  }
  std::vector<int64_t> rows(batch.num_elements());
  const std::shared_lock lock(mutex_);
  UNIFIED_RETURN_IF_ERROR(CheckInitialised());
  for (int64_t i = 0; i < std::ssize(rows); ++i) {
    UNIFIED_ASSIGN_OR_RETURN(rows[i], RowOf(keys, i));
  }
  return TakeRows(stored_values(), rows, std::move(shape), used_fallback);
}

int64_t TextBytesOf(const Array& array) {
  int64_t bytes = 0;
  for (const std::string& text : array.values<std::string>()) {
    bytes += TextBytes(text.size());
  }
  return bytes;
}

absl::Status CountCopiedText(const Array& source, Array& stored) {
  const int64_t bytes = TextBytesOf(source);
  return bytes == 0 ? absl::OkStatus() : AddText(stored.mutable_data(), bytes);
}

absl::Status Table::Insert(const Array& keys, const Array& values) {
  UNIFIED_RETURN_IF_ERROR(CheckMutable());
  UNIFIED_RETURN_IF_ERROR(CheckTypes(keys.dtype(), values.dtype()));
  UNIFIED_RETURN_IF_ERROR(CheckEntries(keys, values));
  const std::lock_guard lock(mutex_);
  return Add(keys, values);
}

absl::Status Table::Remove(const Array& keys) {
  UNIFIED_RETURN_IF_ERROR(CheckMutable());
  UNIFIED_RETURN_IF_ERROR(CheckTypes(keys.dtype(), spec_.value_dtype));
  UNIFIED_RETURN_IF_ERROR(BatchOf(keys).status());
  const std::lock_guard lock(mutex_);
  return Erase(keys);
}

absl::StatusOr<TableEntries> Table::Export() const {
  const std::shared_lock lock(mutex_);
  UNIFIED_RETURN_IF_ERROR(CheckInitialised());
  return Entries();
}

absl::Status Table::Import(const Array& keys, const Array& values) {
  UNIFIED_RETURN_IF_ERROR(CheckTypes(keys.dtype(), values.dtype()));
  if (spec_.kind != TableKind::kDense) {
    UNIFIED_RETURN_IF_ERROR(CheckEntries(keys, values));
  }
  const std::lock_guard lock(mutex_);
  if (spec_.kind == TableKind::kImmutable && imported_ >= 0) {
    // Comparing only the number, as TensorFlow does, keeps it cheap to fill a
    // table on every run.
    const int64_t given = keys.num_elements();
    if (given == imported_ || given == NumEntries()) return absl::OkStatus();
    return FailedPrecondition("the ", Describe(), " has been initialised with ",
                              NumEntries(), " keys already, and is now given ",
                              given);
  }
  UNIFIED_RETURN_IF_ERROR(Replace(keys, values));
  imported_ = keys.num_elements();
  return absl::OkStatus();
}

Spec Table::contents() const {
  return TableContents(spec_.value_dtype, key_shape(), spec_.value_shape);
}

std::string Table::Describe() const {
  return Cat("table ", spec_.label.empty() ? "" : Quoted(spec_.label) + " ",
             "from ", spec_.key_dtype, " to ", spec_.value_dtype);
}

absl::StatusOr<Shape> Table::BatchOf(const Array& keys) const {
  const int batch_rank = keys.shape().rank() - key_shape().rank();
  if (batch_rank < 0 || AxesOf(keys.shape(), batch_rank) != key_shape()) {
    return InvalidArgument("the shape of the keys, ", keys.shape(),
                           ", must end with that of one key, ", key_shape());
  }
  return AxesOf(keys.shape(), 0, batch_rank);
}

absl::Status Table::CheckTypes(DType keys, DType values) const {
  if (keys == spec_.key_dtype && values == spec_.value_dtype) {
    return absl::OkStatus();
  }
  return InvalidArgument("the ", Describe(), " is used with keys of ", keys,
                         " and values of ", values);
}

absl::Status Table::CheckEntries(const Array& keys, const Array& values) const {
  UNIFIED_ASSIGN_OR_RETURN(const Shape batch, BatchOf(keys));
  const Shape wanted = Chained({batch, spec_.value_shape});
  if (values.shape() == wanted) return absl::OkStatus();
  return InvalidArgument("for keys of shape ", keys.shape(),
                         " the values must have shape ", wanted, ", but have ",
                         values.shape());
}

absl::Status Table::CheckMutable() const {
  if (spec_.kind != TableKind::kImmutable) return absl::OkStatus();
  return Unimplemented("the ", Describe(), " is immutable");
}

absl::Status Table::CheckInitialised() const {
  if (imported_ >= 0 || spec_.kind != TableKind::kImmutable) {
    return absl::OkStatus();
  }
  return FailedPrecondition("the ", Describe(),
                            " has not been initialised; run the model's table "
                            "initialiser first");
}

}  // namespace unified
