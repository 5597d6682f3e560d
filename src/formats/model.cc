#include "formats/model.h"

#include <algorithm>
#include <filesystem>
#include <utility>

#include "absl/strings/strip.h"
#include "core/file_access.h"
#include "core/quoted_list.h"
#include "core/status.h"
#include "core/suggest.h"
#include "core/variable_state.h"
#include "formats/file.h"
#include "formats/file_kind.h"
#include "formats/folder.h"
#include "formats/saved_model/freeze.h"
#include "formats/saved_model/model_files.h"
#include "graph/function_def.h"
#include "graph/graph_import.h"
#include "unified_api/casting.h"
#include "unified_api/traceable.h"

namespace unified {
namespace {

// Loading a library runs its code, so the name decides and not the content.
bool IsLibraryName(std::string_view path) {
  // A version may follow, as in "libmodels.so.1.2".
  return path.substr(0, path.find_last_not_of(".0123456789") + 1)
      .ends_with(".so");
}

template <typename Pointer>
std::vector<std::string_view> NamesOf(const std::vector<Pointer>& functions) {
  std::vector<std::string_view> names;
  names.reserve(functions.size());
  for (const Pointer& function : functions)
    names.emplace_back(function->name());
  std::ranges::sort(names);
  return names;
}

template <typename Pointer>
Pointer Pick(const std::vector<Pointer>& functions, std::string_view name,
             std::string_view path) {
  for (const Pointer& function : functions) {
    if (function->name() == name) return function;
  }
  const std::vector<std::string_view> names = NamesOf(functions);
  throw Error(NotFound(Quoted(path), " has no function ", Quoted(name),
                       " (it has ", QuotedList(names), ")",
                       DidYouMean(name, names)));
}

Function TraceRegistered(const Traceable& traceable) {
  absl::StatusOr<Function> function = Try([&] { return traceable.Trace(); });
  OrThrow(Annotate(function.status(),
                   Cat("cannot trace ", Quoted(traceable.name()))));
  return *std::move(function);
}

Function TraceChosen(const std::string& path, std::string_view name) {
  const std::vector<const Traceable*> functions = Traceable::LoadLibrary(path);
  if (!name.empty()) return TraceRegistered(*Pick(functions, name, path));
  if (functions.size() == 1) return TraceRegistered(*functions[0]);
  throw Error(InvalidArgument(
      Quoted(path), " has several functions; pick one with --function: ",
      QuotedList(NamesOf(functions))));
}

void CheckNeedsNoMetaGraph(const ModelSource& source) {
  const auto refuse = [&](std::string_view option) {
    throw Error(InvalidArgument(option,
                                " is for a SavedModel or a MetaGraph, and ",
                                Quoted(source.path), " is neither"));
  };
  if (!source.signature.empty()) refuse("--signature");
  if (source.load.tags) refuse("--tags");
  if (!source.load.checkpoint.empty()) refuse("--checkpoint");
}

}  // namespace

bool IsForLoad(const std::string& path) {
  return IsFolder(path) || HoldsMetaGraph(path) ||
         MetaGraphBeside(path).has_value();
}

Model Model::Read(const std::string& path) {
  constexpr std::string_view kWanted = "GraphDef or FunctionDef";
  const std::string bytes = OrThrow(ReadFile(
      !Exists(path) && Exists(path + ".index") ? path + ".index" : path));
  if (!RecognizeFile(bytes).empty()) {
    throw Error(WhileReading(path, NotA(kWanted, bytes)));
  }
  const LoadingFrom origin(std::filesystem::path(path).parent_path());
  if (HoldsFunctionDef(bytes)) {
    return {path,
            Function(OrThrow(WhileReading(path, ParseFunctionDef(bytes))))};
  }
  return {path, OrThrow(WhileReading(path, ParseGraphDef(bytes)))};
}

Model Model::Open(const ModelSource& source) {
  const std::string& path = source.path;
  if (IsForLoad(path)) {
    Model model(path, OrThrow(ReadMetaGraph(path, source.load)),
                source.signature);
    if (!source.signature.empty()) {
      OrThrow(model.meta()->FindSignature(source.signature));
    }
    if (source.function.empty()) return model;
    return std::move(model).PickFunction(source.function);
  }
  const bool is_library = IsLibraryName(path);
  Model model =
      is_library ? Model(path, TraceChosen(path, source.function)) : Read(path);
  CheckNeedsNoMetaGraph(source);
  if (is_library || source.function.empty()) return model;
  return std::move(model).PickFunction(source.function);
}

std::vector<Model> Model::OpenAll(const ModelSource& source) {
  const std::string& path = source.path;
  std::vector<Model> models;
  const bool chooses = !source.function.empty() || !source.signature.empty() ||
                       source.load.tags.has_value();
  if (!chooses && IsForLoad(path)) {
    ModelSource tagged = source;
    for (Tags& tags : OrThrow(ListTags(path))) {
      tagged.load.tags = std::move(tags);
      models.push_back(Open(tagged));
    }
  } else if (!chooses && IsLibraryName(path)) {
    CheckNeedsNoMetaGraph(source);
    for (const Traceable* function : Traceable::LoadLibrary(path)) {
      models.push_back({path, TraceRegistered(*function)});
    }
  } else {
    models.push_back(Open(source));
  }
  return models;
}

Model Model::PickFunction(std::string_view name) && {
  if (function() != nullptr) {
    return {path_, Function(Pick(std::vector{function()->get()}, name, path_))};
  }
  const GraphFile& file = meta() != nullptr ? meta()->graph : *graph();
  return {path_, Function(Pick(file.functions, name, path_))};
}

Model Model::AsGraph() && {
  if (function() == nullptr) return std::move(*this);
  const LoadingFrom origin(std::filesystem::path(path_).parent_path());
  return {path_,
          OrThrow(ParseGraphDef(FitForGraphDef(*function()).ToGraphDef()))};
}

SavedModel Model::Start() && {
  return OrThrow(StartModel(std::get<MetaGraph>(std::move(content_))));
}

Function Model::ToFunction(const ImportOptions& options) && {
  if (function() != nullptr && options.inputs.empty() &&
      options.outputs.empty()) {
    return *function();
  }
  Model model = std::move(*this).AsGraph();
  return Function(OrThrow(WhileReading(
      model.path_,
      ImportGraph(std::get<GraphFile>(std::move(model.content_)), options))));
}

Function FitForGraphDef(const Function& function) {
  const auto is_table = [](const Handle& capture) {
    const auto* eager = dyn_cast<EagerTensor>(capture.get());
    return eager != nullptr && eager->dtype() == kResource &&
           Object::In<VariableState>(eager->array()) == nullptr;
  };
  return std::ranges::any_of(function.get()->captures(), is_table)
             ? OrThrow(Freeze(function))
             : function;
}

}  // namespace unified
