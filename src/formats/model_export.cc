#include "formats/model_export.h"

#include <algorithm>
#include <filesystem>
#include <memory>
#include <set>
#include <utility>
#include <vector>

#include "core/status.h"
#include "expr/signature_extras.h"
#include "formats/file.h"
#include "formats/graphviz.h"
#include "formats/model_part.h"
#include "formats/saved_model/freeze.h"
#include "formats/saved_model/model_files.h"
#include "graph/passes.h"
#include "graph/recursion.h"

namespace unified {
namespace {

Function Rewritten(const Function& function, const ExportRequest& request) {
  if (request.freeze) return OrThrow(Freeze(function));
  if (!request.inline_calls || LeadsToCycle(function.get().get())) {
    return function;
  }
  const GraphFunctionPtr graph = OrThrow(AsGraphFunction(function.get()));
  return Function(std::make_shared<const GraphFunction>(
      OrThrow(InlineCalls(graph->body()))));
}

std::set<const Buffer*> StateOf(const Function& function) {
  std::set<const Buffer*> state;
  for (const Handle& capture : function.get()->captures())
    state.insert(Tensor(capture).array().buffer().get());
  return state;
}

// What one signature changes must stay a variable in those that only read it.
NamedFunctions AllRewritten(NamedFunctions signatures,
                            const ExportRequest& request) {
  std::vector<Function> rewritten;
  std::set<const Buffer*> changed;
  for (const auto& [name, function] : signatures) {
    changed.merge(
        StateOf(rewritten.emplace_back(Rewritten(function, request))));
  }
  for (size_t i = 0; i < signatures.size(); ++i) {
    Function& function = signatures[i].second;
    const std::set<const Buffer*> kept = StateOf(rewritten[i]);
    if (std::ranges::none_of(StateOf(function), [&](const Buffer* state) {
          return changed.contains(state) && !kept.contains(state);
        })) {
      function = internal::WithExtras(rewritten[i].get(),
                                      internal::ExtrasOf(function));
    }
  }
  return signatures;
}

// One graph is saved, so the others would be lost.
void CheckKeepsAllGraphs(const Model& model, const std::string& destination) {
  std::error_code ignored;
  const ModelFiles& files = *model.meta()->files;
  if (std::filesystem::equivalent(files.folder(), destination, ignored) &&
      Model::OpenAll({files.path()}).size() > 1) {
    throw Error(WhileWriting(
        destination, InvalidArgument("it holds several graphs, and only one "
                                     "would be kept; choose another folder")));
  }
}

bool CutsOutAPart(const ExportRequest& request) {
  return !request.part.inputs.empty() || !request.part.outputs.empty();
}

Function WithDefaults(const ModelPart& part) {
  internal::SignatureExtras extras = internal::ExtrasOf(part.function);
  for (size_t i = 0; const Spec& spec : part.function.inputs()) {
    const Array& value = part.inputs[i++].default_value;
    if (value.has_value()) extras.defaults.emplace(spec.name, value);
  }
  return internal::WithExtras(part.function.get(), std::move(extras));
}

void Resave(Model model, const ExportRequest& request) {
  CheckKeepsAllGraphs(model, request.destination);
  const MetaGraph& meta = *model.meta();
  SaveOptions options;
  if (!meta.tags.empty()) options.tags = meta.tags;
  const std::string chosen = model.signature();
  NamedFunctions signatures;
  if (meta.signatures.empty() || CutsOutAPart(request)) {
    signatures.emplace_back(
        chosen.empty() ? kDefaultSignature : chosen,
        WithDefaults(SelectPart(std::move(model), request.part)));
  } else {
    const SavedModel started = std::move(model).Start();
    options.trainable = started.trainable_variables();
    signatures = chosen.empty()
                     ? started.signatures()
                     : NamedFunctions{{chosen, started.signature(chosen)}};
  }
  Save(request.destination, AllRewritten(std::move(signatures), request),
       options);
}

void ExportFolder(ModelSource source, const ExportRequest& request) {
  if (IsForLoad(source.path) && source.function.empty()) {
    return Resave(Model::Open(source), request);
  }
  const std::string name = std::exchange(source.signature, "");
  std::vector<Model> models;
  if (name.empty() && !CutsOutAPart(request)) {
    models = Model::OpenAll(source);
  } else {
    models.push_back(Model::Open(source));
  }
  NamedFunctions signatures;
  for (Model& model : models) {
    const Function function =
        SelectPart(std::move(model), request.part).function;
    signatures.emplace_back(models.size() > 1 ? function.name()
                            : name.empty()    ? std::string(kDefaultSignature)
                                              : name,
                            function);
  }
  Save(request.destination, AllRewritten(std::move(signatures), request));
}

void Draw(const Function& function, const ExportRequest& request) {
  const std::string& path = request.destination;
  absl::StatusOr<std::string> drawing = DrawFunction(
      OrThrow(AsGraphFunction(function.get()))->body(), request.max_boxes);
  if (EndingOf(path) == ".svg") drawing = RenderSvg(*drawing);
  OrThrow(drawing.ok() ? WriteFile(path, *drawing)
                       : WhileWriting(path, drawing.status()));
}

}  // namespace

void ExportModel(const ModelSource& source, const ExportRequest& request) {
  const std::string& path = request.destination;
  if (path.ends_with('/')) return ExportFolder(source, request);
  const std::string ending = EndingOf(path);
  const bool draws = ending == ".dot" || ending == ".svg";
  if (!draws && ending != ".pb" && ending != ".pbtxt") {
    throw Error(WhileWriting(
        path, InvalidArgument("its name must end in .pb, .pbtxt, .dot or .svg, "
                              "or in / for a SavedModel")));
  }
  if (const auto name = std::filesystem::path(path).filename();
      name == kBinaryModelFile || name == kTextModelFile) {
    throw Error(WhileWriting(
        path,
        InvalidArgument("a GraphDef cannot have that name; for a SavedModel, "
                        "name its folder with a / at the end")));
  }
  Model model = Model::Open(source);
  const bool freezes = request.freeze || model.meta() != nullptr;
  const Function function = SelectPart(std::move(model), request.part).function;
  if (draws) return Draw(Rewritten(function, request), request);
  (freezes ? OrThrow(EmbedAssets(OrThrow(Freeze(function))))
           : FitForGraphDef(function))
      .Save(path, {.inline_calls = request.inline_calls});
}

}  // namespace unified
