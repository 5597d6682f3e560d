#include "formats/model_export.h"

#include <memory>
#include <utility>
#include <vector>

#include "core/status.h"
#include "formats/file.h"
#include "formats/graphviz.h"
#include "formats/model_part.h"
#include "formats/saved_model/freeze.h"
#include "graph/passes.h"

namespace unified {
namespace {

Function Rewritten(const Function& function, const ExportRequest& request) {
  if (request.freeze) return OrThrow(Freeze(function));
  if (!request.inline_calls) return function;
  const GraphFunctionPtr graph = OrThrow(AsGraphFunction(function.get()));
  return Function(std::make_shared<const GraphFunction>(
      OrThrow(InlineCalls(graph->body()))));
}

bool CutsOutAPart(const ExportRequest& request) {
  return !request.part.inputs.empty() || !request.part.outputs.empty();
}

void Resave(Model model, const ExportRequest& request) {
  const MetaGraph& meta = *model.meta();
  SaveOptions options;
  if (!meta.tags.empty()) options.tags = meta.tags;
  const std::string chosen = model.signature();
  NamedFunctions signatures;
  if (meta.signatures.empty() || CutsOutAPart(request)) {
    signatures.emplace_back(
        chosen.empty() ? kDefaultSignature : chosen,
        SelectPart(std::move(model), request.part).function);
  } else {
    const SavedModel started = std::move(model).Start();
    options.trainable = started.trainable_variables();
    signatures = chosen.empty()
                     ? started.signatures()
                     : NamedFunctions{{chosen, started.signature(chosen)}};
  }
  for (auto& [name, function] : signatures)
    function = Rewritten(function, request);
  Save(request.destination, signatures, options);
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
                            Rewritten(function, request));
  }
  Save(request.destination, signatures);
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
  Model model = Model::Open(source);
  const bool freezes = request.freeze || model.meta() != nullptr;
  const Function function = SelectPart(std::move(model), request.part).function;
  if (draws) return Draw(Rewritten(function, request), request);
  (freezes ? OrThrow(Freeze(function)) : FitForGraphDef(function))
      .Save(path, {.inline_calls = request.inline_calls});
}

}  // namespace unified
