#include "formats/model_summary.h"

#include <algorithm>
#include <optional>
#include <set>
#include <string_view>

#include "core/status.h"
#include "formats/array_files.h"
#include "formats/file_kind.h"
#include "formats/folder.h"
#include "formats/saved_model/model_files.h"
#include "unified_api/checkpoint.h"

namespace unified {
namespace {

ModelTensors Named(absl::Span<const Spec> specs) {
  ModelTensors tensors;
  for (const Spec& spec : specs) tensors.push_back({spec, spec.name});
  return tensors;
}

void CountNode(const Node& node, const std::set<std::string_view>& functions,
               GraphSummary& summary) {
  // The call that closes a cycle has only the name of its function.
  const bool is_known = node.record() != nullptr ||
                        functions.contains(node.op()) ||
                        OpRegistry::Global().Find(node.op()) != nullptr;
  ++(is_known ? summary.ops : summary.unsupported_ops)[node.op()];
  const absl::Status& reason = node.extras().opaque_reason;
  if (!reason.ok()) summary.refused.emplace_back(node.name(), reason.message());
}

void AddContents(const GraphFile& file, GraphSummary& summary) {
  std::set<std::string_view> names;
  for (const GraphFunctionPtr& function : file.functions) {
    names.insert(function->name());
  }
  for (const auto& node : file.graph.nodes()) CountNode(*node, names, summary);
  for (const GraphFunctionPtr& function : file.functions) {
    summary.functions.push_back({function->name(), Named(function->inputs()),
                                 Named(function->outputs())});
    for (const auto& node : function->graph().nodes()) {
      // A function's parameters are nodes here, but not in its file.
      if (node->op() != "Placeholder") CountNode(*node, names, summary);
    }
  }
  std::ranges::sort(summary.functions, {}, &Interface::name);
}

GraphSummary OfMetaGraph(const Model& model) {
  const MetaGraph& meta = *model.meta();
  GraphSummary summary = {
      Cat("The ", meta.files->is_saved_model() ? "SavedModel " : "MetaGraph ",
          Quoted(model.path())),
      meta.tags, meta.writer_version};
  AddContents(meta.graph, summary);
  for (const SignatureInfo& signature : meta.signatures) {
    if (!model.signature().empty() && signature.name != model.signature())
      continue;
    const auto unsupported = UnsupportedOps(meta, &signature);
    summary.signatures.push_back(
        {signature.name, InputsOf(signature), OutputsOf(signature),
         unsupported.value_or(std::vector<std::string>())});
    if (!unsupported.ok()) {
      summary.refused.emplace_back(Cat("signature ", signature.name),
                                   unsupported.status().message());
    }
  }
  if (meta.signatures.empty())
    summary.interface = {"", InputsOf(meta), OutputsOf(meta)};
  for (const VariableInfo& variable : meta.variables)
    summary.variables.push_back(variable.spec);
  for (const AssetInfo& asset : meta.assets)
    summary.assets.push_back(asset.filename);
  return summary;
}

std::vector<Spec> VariablesOf(const GraphFile& file) {
  std::vector<Spec> variables;
  for (const Node* node : file.file_order) {
    const std::string& op = node->op();
    if (op != "VarHandleOp" && op != "VariableV2" && op != "Variable") continue;
    const OpContext attrs(node->attrs());
    variables.push_back(
        {attrs.attr<DType>("dtype"), attrs.attr<Shape>("shape"), node->name()});
  }
  return variables;
}

GraphSummary OfGraph(Model model) {
  GraphSummary summary = {Cat("The graph of ", Quoted(model.path()))};
  if (const Function* function = model.function()) {
    summary.title = Cat("The function ", Quoted(function->name()), " of ",
                        Quoted(model.path()));
    summary.interface.name = function->name();
  }
  Model graph = std::move(model).AsGraph();
  const GraphFile& file = *graph.graph();
  AddContents(file, summary);
  summary.interface.inputs = InputsOf(file);
  summary.variables = VariablesOf(file);
  // A file may hold nothing but a library.
  if (file.graph.size() == 0 && !file.functions.empty()) return summary;
  const bool is_empty = file.graph.size() == 0;
  const auto function = Try([&] { return std::move(graph).ToFunction(); });
  if (function.ok() || is_empty) {
    summary.interface.outputs = Named(OrThrow(function).outputs());
  } else {
    summary.refused.emplace_back("the whole graph",
                                 function.status().message());
  }
  return summary;
}

bool HoldsCheckpoint(const std::string& path) {
  if (HoldsMetaGraph(path)) return false;
  if (!Exists(path) || IsFolder(path)) {
    return Exists(path + ".index") || Checkpoint::Open(path).ok();
  }
  const FileKind kind = KindOfFile(path).value_or(FileKind::kUnknown);
  return kind == FileKind::kCheckpoint || kind == FileKind::kCheckpointState;
}

std::optional<FileSummary> OfArrays(const std::string& path) {
  if (HoldsCheckpoint(path)) {
    const Checkpoint checkpoint = OrThrow(Checkpoint::Open(path));
    return FileSummary{
        "checkpoint",
        {},
        {checkpoint.tensors().begin(), checkpoint.tensors().end()}};
  }
  const FileKind kind = KindOfFile(path).value_or(FileKind::kUnknown);
  if (kind != FileKind::kNpy && kind != FileKind::kNpz &&
      kind != FileKind::kSafetensors) {
    return std::nullopt;
  }
  FileSummary summary = {"arrays"};
  for (const auto& [name, array] : OrThrow(LoadArrays(path))) {
    summary.tensors.push_back({array.dtype(), array.shape(), name});
  }
  return summary;
}

}  // namespace

FileSummary Summarize(const ModelSource& source) {
  if (std::optional<FileSummary> arrays = OfArrays(source.path))
    return *std::move(arrays);
  FileSummary summary;
  for (Model& model : Model::OpenAll(source)) {
    if (const MetaGraph* meta = model.meta()) {
      summary.format =
          meta->files->is_saved_model() ? "SavedModel" : "MetaGraph";
      summary.graphs.push_back(OfMetaGraph(model));
    } else {
      summary.format = model.graph() != nullptr ? "GraphDef" : "function";
      summary.graphs.push_back(OfGraph(std::move(model)));
    }
  }
  return summary;
}

}  // namespace unified
