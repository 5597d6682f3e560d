#include "formats/model.h"

#include <algorithm>
#include <utility>

#include "core/status.h"
#include "core/suggest.h"
#include "formats/file.h"
#include "formats/file_kind.h"
#include "graph/function_def.h"
#include "graph/graph_import.h"
#include "unified_api/traceable.h"

namespace unified {
namespace {

// Loading a library runs its code, so the name decides and not the content.
bool IsLibraryName(std::string_view path) {
  // A version may follow, as in "libmodels.so.1.2".
  return path.substr(0, path.find_last_not_of(".0123456789") + 1)
      .ends_with(".so");
}

std::string QuotedList(absl::Span<const std::string_view> names) {
  std::vector<std::string> quoted;
  for (const std::string_view name : names) quoted.push_back(Quoted(name));
  return Join(quoted);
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
                       " (it has ", names.empty() ? "none" : QuotedList(names),
                       ")", DidYouMean(name, names)));
}

Function TraceRegistered(const Traceable& traceable) {
  absl::StatusOr<Function> function = Try([&] { return traceable.Trace(); });
  OrThrow(Annotate(function.status(),
                   Cat("cannot trace ", Quoted(traceable.name()))));
  return *std::move(function);
}

}  // namespace

Model Model::Read(const std::string& path) {
  std::string bytes = OrThrow(ReadFile(path));
  if (!RecognizeFile(bytes).empty()) {
    throw Error(WhileReading(path, NotA("GraphDef or FunctionDef", bytes)));
  }
  if (!HoldsFunctionDef(bytes)) return {path, std::move(bytes)};
  return {path, Function(OrThrow(WhileReading(path, ParseFunctionDef(bytes))))};
}

Model Model::Open(const std::string& path, std::string_view function_name) {
  if (!IsLibraryName(path)) {
    return function_name.empty() ? Read(path)
                                 : Read(path).PickFunction(function_name);
  }
  const std::vector<const Traceable*> functions = Traceable::LoadLibrary(path);
  if (!function_name.empty()) {
    return {path, TraceRegistered(*Pick(functions, function_name, path))};
  }
  if (functions.size() == 1) return {path, TraceRegistered(*functions[0])};
  throw Error(InvalidArgument(
      Quoted(path), " has several functions; pick one with --function: ",
      QuotedList(NamesOf(functions))));
}

std::vector<Model> Model::OpenAll(const std::string& path,
                                  std::string_view function_name) {
  std::vector<Model> models;
  if (IsLibraryName(path) && function_name.empty()) {
    for (const Traceable* function : Traceable::LoadLibrary(path)) {
      models.push_back({path, TraceRegistered(*function)});
    }
  } else {
    models.push_back(Open(path, function_name));
  }
  return models;
}

Model Model::PickFunction(std::string_view name) const {
  if (const auto* function = std::get_if<Function>(&content_)) {
    return {path_, Function(Pick(std::vector{function->get()}, name, path_))};
  }
  return {path_, Function(Pick(ToGraph().functions, name, path_))};
}

std::string Model::Describe() const {
  const auto* function = std::get_if<Function>(&content_);
  if (function == nullptr) return Cat("The graph of ", Quoted(path_));
  return Cat("The function ", Quoted(function->name()), " of ", Quoted(path_));
}

GraphFile Model::ToGraph() const {
  if (const auto* function = std::get_if<Function>(&content_)) {
    return OrThrow(ParseGraphDef(function->ToGraphDef()));
  }
  return OrThrow(
      WhileReading(path_, ParseGraphDef(std::get<std::string>(content_))));
}

Function Model::ToFunction(const ImportOptions& options) const {
  const auto* function = std::get_if<Function>(&content_);
  if (function != nullptr && options.inputs.empty() &&
      options.outputs.empty()) {
    return *function;
  }
  return Function(
      OrThrow(WhileReading(path_, ImportGraph(ToGraph(), options))));
}

}  // namespace unified
