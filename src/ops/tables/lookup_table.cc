#include "unified_api/lookup_table.h"

#include <string>

#include "expr/current_trace.h"
#include "ops/tables/table.h"
#include "unified_api/raw_op.h"

namespace unified {
namespace {

Tensor NewHandle(const TableSpec& spec) {
  if (CurrentTrace() == nullptr)
    return Tensor(OrThrow(Table::Create(spec))->AsArray());
  const bool has_vectors = spec.kind == TableKind::kMutableOfVectors;
  RawOp op(spec.kind == TableKind::kImmutable ? "AnonymousHashTable"
           : has_vectors ? "AnonymousMutableHashTableOfTensors"
                         : "AnonymousMutableHashTable");
  if (has_vectors) op.Attr("value_shape", spec.value_shape);
  return op.Attr("key_dtype", spec.key_dtype)
      .Attr("value_dtype", spec.value_dtype)
      .Run();
}

RawOp OpOn(std::string_view type, const LookupTable& table,
           const Operand& keys) {
  RawOp op(type);
  op.At(keys.location()).Input(table.handle()).Input(keys, table.key_dtype());
  return op;
}

}  // namespace

LookupTable::LookupTable(std::string_view name, const Operand& keys,
                         const Operand& values) {
  const Tensor key_tensor = keys.ToTensor();
  const Tensor value_tensor = values.ToTensor();
  key_dtype_ = key_tensor.dtype();
  value_dtype_ = value_tensor.dtype();
  handle_ = NewHandle({.key_dtype = key_dtype_,
                       .value_dtype = value_dtype_,
                       .label = std::string(name)});
  if (CurrentTrace() == nullptr) {
    OrThrow(Object::In<Table>(handle_.array())
                ->Import(key_tensor.array(), value_tensor.array()));
  } else {
    OpOn("LookupTableImportV2", *this, keys).Input(value_tensor).RunAll();
  }
}

LookupTable LookupTable::Mutable(std::string_view name, DType key_dtype,
                                 DType value_dtype, const Shape& value_shape) {
  const TableKind kind = value_shape.rank() == 0 ? TableKind::kMutable
                                                 : TableKind::kMutableOfVectors;
  return {
      NewHandle({kind, key_dtype, value_dtype, value_shape, std::string(name)}),
      key_dtype, value_dtype};
}

Tensor LookupTable::Find(const Operand& keys, const Operand& fallback) const {
  return OpOn("LookupTableFindV2", *this, keys)
      .Input(fallback, value_dtype_)
      .Run();
}

Tensor LookupTable::Size() const {
  return RawOp("LookupTableSizeV2").Input(handle_).Run();
}

LookupTable::Entries LookupTable::Export() const {
  const Outputs entries = RawOp("LookupTableExportV2")
                              .Input(handle_)
                              .Attr("Tkeys", key_dtype_)
                              .Attr("Tvalues", value_dtype_)
                              .RunAll();
  return {entries[0], entries[1]};
}

void LookupTable::Insert(const Operand& keys, const Operand& values) const {
  OpOn("LookupTableInsertV2", *this, keys).Input(values, value_dtype_).RunAll();
}

void LookupTable::Remove(const Operand& keys) const {
  OpOn("LookupTableRemoveV2", *this, keys).RunAll();
}

}  // namespace unified
