// The ops that make tables or find them by name.

#include "ops/tables/table_handles.h"

#include <memory>
#include <string>
#include <utility>

#include "core/resource_table.h"
#include "core/shape_inference.h"
#include "core/status.h"
#include "ops/host_arrays.h"
#include "ops/int_inputs.h"

namespace unified {
namespace {

constexpr std::string_view kOldSummary =
    "The op with the suffix V2, for a handle that is a container and a name.";

enum class HandleForm : uint8_t { kStrings, kResource, kAnonymous };

std::string KeyOf(const std::string& container, const std::string& name) {
  return "table/" + std::to_string(container.size()) + "/" + container + name;
}

TableSpec SpecOf(const OpContext& c, TableKind kind) {
  return {.kind = kind,
          .key_dtype = c.attr<DType>("key_dtype"),
          .value_dtype = c.attr<DType>("value_dtype"),
          .value_shape = c.attr<Shape>("value_shape"),
          .initial_num_buckets = c.attr<int64_t>("initial_num_buckets"),
          .max_load_factor = c.attr<float>("max_load_factor")};
}

absl::Status HandleShapes(ShapeContext& c, TableKind kind, HandleForm form) {
  const TableSpec spec = SpecOf(c, kind);
  if (form == HandleForm::kStrings) {
    c.set_output(0, {2});
  } else {
    c.set_output(0, {});
    c.output(0).contents = std::make_shared<const Spec>(TableContents(
        spec.value_dtype, c.num_inputs() > 0 ? c.shape(0) : Shape(),
        spec.value_shape));
  }
  return CheckTableTypes(spec);
}

absl::StatusOr<Array> NewTable(const KernelContext& c, TableKind kind,
                               const std::string& label) {
  TableSpec spec = SpecOf(c, kind);
  spec.label = label;
  if (!c.inputs().empty()) spec.empty_key = c.input(0);
  if (c.inputs().size() > 1) spec.deleted_key = c.input(1);
  UNIFIED_ASSIGN_OR_RETURN(const Ref<Table> table,
                           Table::Create(std::move(spec)));
  return table->AsArray();
}

// Without a name, a table belongs to its node. As in TensorFlow, such eager ops
// share one if their dtypes are equal.
std::string NameOf(const KernelContext& c, TableKind kind) {
  const auto& name = c.attr<std::string>("shared_name");
  if (!name.empty()) return name;
  const std::string_view site = c.site();
  if (c.attr<bool>("use_node_name_sharing") && !site.empty()) {
    return std::string(site.substr(site.find('/') + 1));
  }
  return Cat("_", site, "_", static_cast<int>(kind), "_",
             c.attr<DType>("key_dtype"), "_", c.attr<DType>("value_dtype"));
}

absl::Status FindOrMakeTable(KernelContext& c, TableKind kind,
                             HandleForm form) {
  if (form == HandleForm::kAnonymous) {
    return SetOutputs(c, {NewTable(c, kind, "")});
  }
  std::string container = c.attr<std::string>("container");
  if (container.empty()) container = "localhost";
  const std::string name = NameOf(c, kind);
  absl::Status failure;
  Array handle = c.host().resources().FindOrAdd(KeyOf(container, name), [&] {
    absl::StatusOr<Array> made = NewTable(c, kind, name);
    failure = made.status();
    return std::move(made).value_or(Array());
  });
  UNIFIED_RETURN_IF_ERROR(failure);
  const Table& table = *Object::In<Table>(handle);
  const TableSpec wanted = SpecOf(c, kind);
  if (table.spec().key_dtype != wanted.key_dtype ||
      table.spec().value_dtype != wanted.value_dtype ||
      table.spec().value_shape != wanted.value_shape) {
    return InvalidArgument("the name is taken by the ", table.Describe(),
                           table.spec().value_shape, ", but this one is from ",
                           wanted.key_dtype, " to ", wanted.value_dtype,
                           wanted.value_shape);
  }
  if (form == HandleForm::kStrings) {
    return SetOutputs(c, {StringVector({container, name})});
  }
  c.set_output(0, std::move(handle));
  return absl::OkStatus();
}

void AddMaker(OpBuilder op, TableKind kind, HandleForm form) {
  if (form != HandleForm::kAnonymous) {
    op.Attrs({"container: string = ''", "shared_name: string = ''",
              "use_node_name_sharing: bool = false"});
  }
  op.Attrs({"key_dtype: type", "value_dtype: type"});
  if (kind == TableKind::kMutableOfVectors || kind == TableKind::kDense) {
    op.Attrs({"value_shape: shape = []"});
  }
  if (kind == TableKind::kDense) {
    op.Attrs(
          {"initial_num_buckets: int = 131072", "max_load_factor: float = 0.8"})
        .Inputs({"empty_key: key_dtype"});
    if (form != HandleForm::kStrings) op.Inputs({"deleted_key: key_dtype"});
  }
  op.Outputs({form == HandleForm::kStrings ? "table_handle: string"
                                           : "table_handle: resource"})
      .Stateful()
      .Shapes([=](ShapeContext& c) { return HandleShapes(c, kind, form); })
      .Kernel([=](KernelContext& c) { return FindOrMakeTable(c, kind, form); });
}

void AddMakers(OpRegistry& ops, std::string_view name, TableKind kind,
               std::string_view summary) {
  AddMaker(ops.Add(name, kOldSummary), kind, HandleForm::kStrings);
  AddMaker(ops.Add(Cat(name, "V2"), summary), kind, HandleForm::kResource);
  AddMaker(
      ops.Add(Cat("Anonymous", name),
              "The op without this prefix, but each run makes a new table."),
      kind, HandleForm::kAnonymous);
}

const OpFamily kTableHandles([](OpRegistry& ops) {
  AddMakers(ops, "HashTable", TableKind::kImmutable,
            "The handle of a table that is filled once.");
  AddMakers(ops, "MutableHashTable", TableKind::kMutable,
            "The handle of a mutable table of scalars.");
  AddMakers(ops, "MutableHashTableOfTensors", TableKind::kMutableOfVectors,
            "The handle of a mutable table of vectors.");
  AddMakers(ops, "MutableDenseHashTable", TableKind::kDense,
            "The handle of a mutable table that exports its buckets.");
});

}  // namespace

absl::Status CheckTableHandle(ShapeContext& c) {
  if (c.dtype(0) != kString) return CheckScalar(c, 0, "table_handle");
  if (c.shape(0).IsCompatibleWith({2})) return absl::OkStatus();
  return InvalidArgument("table_handle must have shape [2], but has ",
                         c.shape(0));
}

absl::StatusOr<Table*> TableOf(const KernelContext& c) {
  const Array& handle = c.input(0);
  if (handle.dtype() != kString) {
    if (auto* table = Object::In<Table>(handle)) return table;
    return InvalidArgument("the handle is not that of a table, but of the ",
                           Object::In(handle)->Describe());
  }
  const absl::Span<const std::string> names = handle.values<std::string>();
  const Array found = c.host().resources().FindOrAdd(KeyOf(names[0], names[1]),
                                                     [] { return Array(); });
  if (auto* table = Object::In<Table>(found)) return table;
  return NotFound("the container ", Quoted(names[0]), " has no table ",
                  Quoted(names[1]));
}

absl::StatusOr<Table*> ImmutableTableOf(const KernelContext& c) {
  UNIFIED_ASSIGN_OR_RETURN(Table * table, TableOf(c));
  if (table->spec().kind == TableKind::kImmutable) return table;
  return InvalidArgument("the ", table->Describe(),
                         " is mutable, so it is filled by LookupTableImportV2");
}

void AddTableOp(OpRegistry& ops, std::string_view name,
                std::string_view summary, OpBuilder::Specs attrs,
                absl::FunctionRef<void(OpBuilder&)> finish) {
  OpBuilder old_op = ops.Add(name, kOldSummary);
  finish(old_op.Attrs(attrs).Inputs({"table_handle: string"}).Stateful());
  OpBuilder op = ops.Add(Cat(name, "V2"), summary);
  finish(op.Attrs(attrs).Inputs({"table_handle: resource"}).Stateful());
}

}  // namespace unified
