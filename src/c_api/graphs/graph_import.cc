// TF_GraphImportGraphDef, with its options and results.

#include <algorithm>
#include <map>
#include <memory>
#include <string>
#include <utility>
#include <vector>

#include "c_api/buffer.h"
#include "c_api/graphs/graph.h"
#include "c_api/messages.h"
#include "c_api/status.h"
#include "graph/merge.h"
#include "tensorflow/c/c_api_experimental.h"

struct TF_ImportGraphDefOptions {
  // Without the nodes below, which cannot be checked until the graph is known.
  unified::MergeOptions merge;
  std::map<unified::PortName, TF_Output> input_map;
  std::vector<TF_Operation*> control_dependencies;
  // The first mistake of a setter, for the import to report.
  absl::Status status;
};

struct TF_ImportGraphDefResults {
  std::vector<TF_Output> outputs;
  std::vector<TF_Operation*> operations;
  std::vector<unified::PortName> missing;
  std::vector<const char*> missing_names;
  std::vector<int> missing_indexes;
};

namespace unified::c_api {
namespace {

// The body of a setter that takes the string `text`.
template <typename Change>
void Set(TF_ImportGraphDefOptions* opts, const char* text, Change change) {
  if (opts == nullptr) return;
  GuardInto(opts->status, [&]() -> absl::Status {
    if (text == nullptr) {
      return InvalidArgument("a name in the import options is null");
    }
    change();
    return absl::OkStatus();
  });
}

absl::StatusOr<MergeOptions> ToMergeOptions(
    const TF_Graph* graph, const TF_ImportGraphDefOptions& options) {
  UNIFIED_RETURN_IF_ERROR(options.status);
  MergeOptions merge = options.merge;
  for (const auto& [name, output] : options.input_map) {
    UNIFIED_ASSIGN_OR_RETURN(merge.input_map[name], ToPort(graph, output));
  }
  for (const TF_Operation* oper : options.control_dependencies) {
    UNIFIED_ASSIGN_OR_RETURN(merge.control_dependencies.emplace_back(),
                             ToNode(graph, oper));
  }
  return merge;
}

absl::StatusOr<std::unique_ptr<TF_ImportGraphDefResults>> Import(
    TF_Graph* graph, const TF_Buffer* graph_def,
    const TF_ImportGraphDefOptions* options) {
  UNIFIED_REQUIRE_NON_NULL(graph, graph_def, options);
  UNIFIED_ASSIGN_OR_RETURN(const auto bytes, BytesOf(graph_def));
  UNIFIED_ASSIGN_OR_RETURN(const auto merge, ToMergeOptions(graph, *options));
  UNIFIED_ASSIGN_OR_RETURN(const auto file, ParseGraphDefToMerge(bytes, merge));

  const auto lock = graph->LockToWrite();
  UNIFIED_ASSIGN_OR_RETURN(auto merged, graph->editable.Import(file, merge));
  graph->AddOperations();
  auto results = std::make_unique<TF_ImportGraphDefResults>();
  for (const Port& port : merged.outputs) {
    results->outputs.push_back(graph->OutputOf(port));
  }
  for (const Node* node : merged.nodes) {
    results->operations.push_back(graph->OperationOf(node));
  }
  results->missing = std::move(merged.missing_mappings);
  for (const PortName& name : results->missing) {
    results->missing_names.push_back(name.node.c_str());
    results->missing_indexes.push_back(name.index);
  }
  return results;
}

template <typename T>
void Expose(TF_ImportGraphDefResults* results,
            std::vector<T> TF_ImportGraphDefResults::* member, int* count,
            T** items) {
  if (count != nullptr) {
    *count =
        results == nullptr ? 0 : static_cast<int>((results->*member).size());
  }
  if (items != nullptr) {
    *items = results == nullptr ? nullptr : (results->*member).data();
  }
}

}  // namespace

extern "C" {

TF_ImportGraphDefOptions* TF_NewImportGraphDefOptions() {
  return NewOrNull<TF_ImportGraphDefOptions>();
}

void TF_DeleteImportGraphDefOptions(TF_ImportGraphDefOptions* opts) {
  delete opts;
}

void TF_ImportGraphDefOptionsSetPrefix(TF_ImportGraphDefOptions* opts,
                                       const char* prefix) {
  Set(opts, prefix, [&] { opts->merge.prefix = prefix; });
}

void TF_ImportGraphDefOptionsSetDefaultDevice(TF_ImportGraphDefOptions* opts,
                                              const char* device) {
  Set(opts, device, [&] { opts->merge.default_device = device; });
}

void TF_ImportGraphDefOptionsSetUniquifyNames(TF_ImportGraphDefOptions* opts,
                                              unsigned char uniquify_names) {
  if (opts != nullptr) opts->merge.uniquify_names = uniquify_names != 0;
}

void TF_ImportGraphDefOptionsSetUniquifyPrefix(TF_ImportGraphDefOptions* opts,
                                               unsigned char uniquify_prefix) {
  if (opts != nullptr) opts->merge.uniquify_prefix = uniquify_prefix != 0;
}

void TF_ImportGraphDefOptionsSetValidateColocationConstraints(
    TF_ImportGraphDefOptions* opts, unsigned char enable) {
  if (opts != nullptr) opts->merge.check_colocation = enable != 0;
}

void TF_ImportGraphDefOptionsAddInputMapping(TF_ImportGraphDefOptions* opts,
                                             const char* src_name,
                                             int src_index, TF_Output dst) {
  Set(opts, src_name, [&] { opts->input_map[{src_name, src_index}] = dst; });
}

void TF_ImportGraphDefOptionsRemapControlDependency(
    TF_ImportGraphDefOptions* opts, const char* src_name, TF_Operation* dst) {
  TF_ImportGraphDefOptionsAddInputMapping(opts, src_name, kControlIndex,
                                          {dst, kControlIndex});
}

void TF_ImportGraphDefOptionsAddControlDependency(
    TF_ImportGraphDefOptions* opts, TF_Operation* oper) {
  Set(opts, TF_OperationName(oper),
      [&] { opts->control_dependencies.push_back(oper); });
}

void TF_ImportGraphDefOptionsAddReturnOutput(TF_ImportGraphDefOptions* opts,
                                             const char* oper_name, int index) {
  Set(opts, oper_name,
      [&] { opts->merge.return_outputs.push_back({oper_name, index}); });
}

void TF_ImportGraphDefOptionsAddReturnOperation(TF_ImportGraphDefOptions* opts,
                                                const char* oper_name) {
  Set(opts, oper_name,
      [&] { opts->merge.return_nodes.emplace_back(oper_name); });
}

int TF_ImportGraphDefOptionsNumReturnOutputs(
    const TF_ImportGraphDefOptions* opts) {
  if (opts == nullptr) return 0;
  return static_cast<int>(opts->merge.return_outputs.size());
}

int TF_ImportGraphDefOptionsNumReturnOperations(
    const TF_ImportGraphDefOptions* opts) {
  if (opts == nullptr) return 0;
  return static_cast<int>(opts->merge.return_nodes.size());
}

void TF_GraphImportGraphDef(TF_Graph* graph, const TF_Buffer* graph_def,
                            const TF_ImportGraphDefOptions* options,
                            TF_Status* status) {
  Guard(status, [&] { return Import(graph, graph_def, options).status(); });
}

void TF_GraphImportGraphDefWithReturnOutputs(
    TF_Graph* graph, const TF_Buffer* graph_def,
    const TF_ImportGraphDefOptions* options, TF_Output* return_outputs,
    int num_return_outputs, TF_Status* status) {
  Guard(status, [&]() -> absl::Status {
    UNIFIED_REQUIRE_ARRAY(return_outputs, num_return_outputs);
    const int asked = TF_ImportGraphDefOptionsNumReturnOutputs(options);
    if (num_return_outputs != asked) {
      return InvalidArgument("the options ask for ", Count(asked, "output"),
                             ", but there is room for ", num_return_outputs);
    }
    UNIFIED_ASSIGN_OR_RETURN(const auto results,
                             Import(graph, graph_def, options));
    std::ranges::copy(results->outputs, return_outputs);
    return absl::OkStatus();
  });
}

TF_ImportGraphDefResults* TF_GraphImportGraphDefWithResults(
    TF_Graph* graph, const TF_Buffer* graph_def,
    const TF_ImportGraphDefOptions* options, TF_Status* status) {
  return Guard(status, [&]() -> absl::StatusOr<TF_ImportGraphDefResults*> {
    UNIFIED_ASSIGN_OR_RETURN(auto results, Import(graph, graph_def, options));
    return results.release();
  });
}

TF_ImportGraphDefResults* TF_GraphImportGraphDefWithResultsNoSerialization(
    TF_Graph* graph, const TF_Buffer* graph_def,
    const TF_ImportGraphDefOptions* options, TF_Status* status) {
  return Guard(status, [&]() -> absl::StatusOr<TF_ImportGraphDefResults*> {
    UNIFIED_REQUIRE_NON_NULL(graph_def);
    UNIFIED_REQUIRE_NON_NULL(graph_def->data);
    UNIFIED_ASSIGN_OR_RETURN(const std::string bytes,
                             SerializeGraphDefObject(graph_def->data));
    const TF_Buffer buffer{bytes.data(), bytes.size(), nullptr};
    UNIFIED_ASSIGN_OR_RETURN(auto results, Import(graph, &buffer, options));
    return results.release();
  });
}

void TF_DeleteImportGraphDefResults(TF_ImportGraphDefResults* results) {
  delete results;
}

void TF_ImportGraphDefResultsReturnOutputs(TF_ImportGraphDefResults* results,
                                           int* num_outputs,
                                           TF_Output** outputs) {
  Expose(results, &TF_ImportGraphDefResults::outputs, num_outputs, outputs);
}

void TF_ImportGraphDefResultsReturnOperations(TF_ImportGraphDefResults* results,
                                              int* num_opers,
                                              TF_Operation*** opers) {
  Expose(results, &TF_ImportGraphDefResults::operations, num_opers, opers);
}

void TF_ImportGraphDefResultsMissingUnusedInputMappings(
    TF_ImportGraphDefResults* results, int* num_missing_unused_input_mappings,
    const char*** src_names, int** src_indexes) {
  Expose(results, &TF_ImportGraphDefResults::missing_names,
         num_missing_unused_input_mappings, src_names);
  Expose(results, &TF_ImportGraphDefResults::missing_indexes, nullptr,
         src_indexes);
}

}  // extern "C"
}  // namespace unified::c_api
