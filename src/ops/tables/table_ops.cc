// The ops that read and change tables.

#include "core/op_record.h"
#include "core/shape_inference.h"
#include "core/shapes.h"
#include "core/status.h"
#include "ops/host_arrays.h"
#include "ops/int_inputs.h"
#include "ops/shape_rules.h"
#include "ops/tables/table_handles.h"

namespace unified {
namespace {

absl::Status FindShapes(ShapeContext& c) {
  const Spec* contents = c.input(0).contents.get();
  if (contents != nullptr && contents->name == kTableContents) {
    c.set_output(0, Chained({c.shape(1), contents->shape}));
  }
  return CheckTableHandle(c);
}

absl::Status Find(KernelContext& c) {
  UNIFIED_ASSIGN_OR_RETURN(const Table* table, TableOf(c));
  return SetOutputs(c, {table->Find(c.input(1), c.input(2))});
}

absl::Status SizeShapes(ShapeContext& c) {
  c.set_output(0, {});
  return CheckTableHandle(c);
}

absl::Status Size(KernelContext& c) {
  UNIFIED_ASSIGN_OR_RETURN(const Table* table, TableOf(c));
  return SetOutputs(c, {IntArray(kInt64, {table->size()}, {})});
}

absl::Status Export(KernelContext& c) {
  UNIFIED_ASSIGN_OR_RETURN(const Table* table, TableOf(c));
  if (c.attr<DType>("Tkeys") != table->spec().key_dtype ||
      c.attr<DType>("Tvalues") != table->spec().value_dtype) {
    return InvalidArgument("the ", table->Describe(), " is asked for keys of ",
                           c.attr<DType>("Tkeys"), " and values of ",
                           c.attr<DType>("Tvalues"));
  }
  UNIFIED_ASSIGN_OR_RETURN(const TableEntries entries, table->Export());
  return SetOutputs(c, {entries.keys, entries.values});
}

absl::Status Import(KernelContext& c) {
  UNIFIED_ASSIGN_OR_RETURN(Table * table, TableOf(c));
  return table->Import(c.input(1), c.input(2));
}

absl::Status InitializeShapes(ShapeContext& c) {
  UNIFIED_RETURN_IF_ERROR(CheckVector(c, 1, "keys"));
  UNIFIED_RETURN_IF_ERROR(CheckVector(c, 2, "values"));
  UNIFIED_RETURN_IF_ERROR(MergeShapes(c.shape(1), c.shape(2)).status());
  return CheckTableHandle(c);
}

absl::Status Initialize(KernelContext& c) {
  UNIFIED_ASSIGN_OR_RETURN(Table * table, ImmutableTableOf(c));
  return table->Import(c.input(1), c.input(2));
}

absl::Status Insert(KernelContext& c) {
  UNIFIED_ASSIGN_OR_RETURN(Table * table, TableOf(c));
  return table->Insert(c.input(1), c.input(2));
}

absl::Status Remove(KernelContext& c) {
  UNIFIED_ASSIGN_OR_RETURN(Table * table, TableOf(c));
  return table->Remove(c.input(1));
}

const OpFamily kTableOps([](OpRegistry& ops) {
  AddTableOp(ops, "LookupTableFind",
             "The value of each key in a table, or else a default.",
             {"Tin: type", "Tout: type"}, [](OpBuilder& op) {
               op.Inputs({"keys: Tin", "default_value: Tout"})
                   .Outputs({"values: Tout"})
                   .Shapes(FindShapes)
                   .Kernel(Find)
                   .StopsGradient();
             });
  AddTableOp(ops, "LookupTableSize", "The number of keys in a table.", {},
             [](OpBuilder& op) {
               op.Outputs({"size: int64"}).Shapes(SizeShapes).Kernel(Size);
             });
  AddTableOp(ops, "LookupTableExport", "All keys and values of a table.",
             {"Tkeys: type", "Tvalues: type"}, [](OpBuilder& op) {
               op.Outputs({"keys: Tkeys", "values: Tvalues"})
                   .Shapes(CheckTableHandle)
                   .Kernel(Export)
                   .StopsGradient();
             });
  AddTableOp(ops, "LookupTableImport", "Replaces all that a table holds.",
             {"Tin: type", "Tout: type"}, [](OpBuilder& op) {
               op.Inputs({"keys: Tin", "values: Tout"})
                   .Shapes(CheckTableHandle)
                   .Kernel(Import);
             });
  AddTableOp(ops, "LookupTableInsert", "Sets the values of keys in a table.",
             {"Tin: type", "Tout: type"}, [](OpBuilder& op) {
               op.Inputs({"keys: Tin", "values: Tout"})
                   .Shapes(CheckTableHandle)
                   .Kernel(Insert);
             });
  AddTableOp(ops, "InitializeTable", "Fills an immutable table.",
             {"Tkey: type", "Tval: type"}, [](OpBuilder& op) {
               op.Inputs({"keys: Tkey", "values: Tval"})
                   .Shapes(InitializeShapes)
                   .Kernel(Initialize);
             });
  ops.Add("LookupTableRemoveV2", "Removes those keys that a table has.")
      .Attrs({"Tin: type"})
      .Inputs({"table_handle: resource", "keys: Tin"})
      .Stateful()
      .Shapes(CheckTableHandle)
      .Kernel(Remove);
});

}  // namespace
}  // namespace unified
