#include "formats/saved_model/table_nodes.h"

#include <functional>
#include <memory>
#include <utility>
#include <vector>

#include "core/status.h"
#include "graph/function_def.h"
#include "graph/new_nodes.h"

namespace unified {
namespace {

std::string_view HandleOp(TableKind kind) {
  switch (kind) {
    case TableKind::kImmutable:
      return "HashTableV2";
    case TableKind::kMutable:
      return "MutableHashTableV2";
    case TableKind::kMutableOfVectors:
      return "MutableHashTableOfTensorsV2";
    case TableKind::kDense:
      break;
  }
  return "MutableDenseHashTableV2";
}

FunctionBody TakingTable(std::string name) {
  FunctionBody body{.name = std::move(name)};
  body.parameters = {AddParameter(body.graph, {kResource, {}, "table"})};
  return body;
}

}  // namespace

absl::StatusOr<Node*> AddTableHandle(Graph& graph, const Table& table,
                                     const std::string& shared_name) {
  const TableSpec& spec = table.spec();
  NodeSpec node{.name = "table",
                .attrs = {{"shared_name", shared_name},
                          {"key_dtype", spec.key_dtype},
                          {"value_dtype", spec.value_dtype}}};
  if (spec.kind == TableKind::kMutableOfVectors ||
      spec.kind == TableKind::kDense) {
    node.attrs.Set("value_shape", spec.value_shape);
  }
  if (spec.kind == TableKind::kDense) {
    if (!spec.deleted_key.has_value()) {
      return Unimplemented("the ", table.Describe(),
                           " cannot be written: it has no deleted_key");
    }
    node.attrs.Set("initial_num_buckets", spec.initial_num_buckets);
    node.attrs.Set("max_load_factor", spec.max_load_factor);
    node.inputs = {
        {graph.AddConst(graph.UniqueName("empty_key"), spec.empty_key)},
        {graph.AddConst(graph.UniqueName("deleted_key"), spec.deleted_key)}};
  }
  return AddOp(graph, HandleOp(spec.kind), std::move(node));
}

absl::StatusOr<GraphFunctionPtr> TableFiller(const Table& table,
                                             std::string name) {
  FunctionBody body = TakingTable(std::move(name));
  if (table.is_initialised()) {
    UNIFIED_ASSIGN_OR_RETURN(const TableEntries entries, table.Export());
    Node* keys = body.graph.AddConst("keys", entries.keys);
    // TensorFlow's shape rule asks for a vector, but its dense table for rows.
    if (entries.keys.shape().rank() != 1) {
      UNIFIED_ASSIGN_OR_RETURN(keys,
                               AddOp(body.graph, "PlaceholderWithDefault",
                                     {.name = "keys_of_any_shape",
                                      .inputs = {{keys}},
                                      .attrs = {{"shape", Shape::Unknown()}}}));
    }
    const Ports inputs = {{body.parameters[0]},
                          {keys},
                          {body.graph.AddConst("values", entries.values)}};
    UNIFIED_RETURN_IF_ERROR(AddOp(body.graph, "LookupTableImportV2",
                                  {.name = "fill", .inputs = inputs})
                                .status());
  }
  return std::make_shared<const GraphFunction>(std::move(body));
}

absl::StatusOr<Node*> AddFilledTable(Graph& graph, const Table& table) {
  UNIFIED_ASSIGN_OR_RETURN(const auto filler, TableFiller(table, "fill_table"));
  // Graphs that run in one context share tables by name, so it has to tell the
  // entries.
  UNIFIED_ASSIGN_OR_RETURN(const auto bytes,
                           SerializeFunctionDef(filler->body()));
  UNIFIED_ASSIGN_OR_RETURN(
      Node* const handle, AddTableHandle(graph, table,
                                         Cat(graph.UniqueName("table"), '_',
                                             std::hash<std::string>()(bytes))));
  UNIFIED_ASSIGN_OR_RETURN(
      Node* const size,
      AddOp(graph, "LookupTableSizeV2",
            {.name = handle->name() + "/size", .inputs = {{handle}}}));
  const FunctionPtr keeper =
      std::make_shared<const GraphFunction>(TakingTable("keep_table"));
  UNIFIED_ASSIGN_OR_RETURN(
      Node* const fill,
      AddOp(graph, "If",
            {.name = handle->name() + "/fill",
             .inputs = {{size}, {handle}},
             .attrs = {{"Tout", std::vector<DType>()},
                       {"then_branch", keeper},
                       {"else_branch", FunctionPtr(filler)}}}));
  return AddOp(graph, "Identity",
               {.name = handle->name() + "/filled",
                .inputs = {{handle}},
                .control_inputs = {fill}});
}

}  // namespace unified
