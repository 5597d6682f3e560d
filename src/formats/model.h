// What a path holds: a graph, a function, or a MetaGraph with its variables.
// Everything here throws Error.

#ifndef UNIFIED_API_SRC_FORMATS_MODEL_H_
#define UNIFIED_API_SRC_FORMATS_MODEL_H_

#include <string>
#include <string_view>
#include <utility>
#include <variant>
#include <vector>

#include "formats/saved_model/meta_graph.h"
#include "graph/graph_def.h"
#include "unified_api/function.h"
#include "unified_api/saved_model.h"

namespace unified {

// A path, and which part of what it holds is meant. Empty names choose the
// default, or the only one.
struct ModelSource {
  std::string path;
  // Of a shared library, or of a graph's library.
  std::string function = {};
  // These two are for what Load takes.
  std::string signature = {};
  LoadOptions load = {};
};

// Whether `path` is for Load: a folder, a SavedModel's file, a MetaGraph, or a
// checkpoint that has one beside it.
bool IsForLoad(const std::string& path);

class Model {
 public:
  // A file with a GraphDef or a FunctionDef, in either encoding.
  static Model Read(const std::string& path);
  // Such a file, anything that Load takes, or a shared library of traceable
  // functions, which is traced in the current Runtime. Nothing else is run.
  static Model Open(const ModelSource& source);
  // The same, but all of a library's functions and all of a SavedModel's graphs
  // unless `source` chooses one.
  static std::vector<Model> OpenAll(const ModelSource& source);

  const std::string& path() const { return path_; }
  // The name that the source gave, or "".
  const std::string& signature() const { return signature_; }

  // One of these three is not null.
  const GraphFile* graph() const { return std::get_if<GraphFile>(&content_); }
  const Function* function() const { return std::get_if<Function>(&content_); }
  const MetaGraph* meta() const { return std::get_if<MetaGraph>(&content_); }

  // Of a graph or a function, which gives the graph that exporting it would.
  Model AsGraph() &&;
  // Of a MetaGraph: restores its variables and runs its init op.
  SavedModel Start() &&;
  // Of a graph or a function; the names are those of tensors.
  Function ToFunction(const ImportOptions& options = {}) &&;

 private:
  using Content = std::variant<GraphFile, Function, MetaGraph>;

  Model(std::string path, Content content, std::string signature = {})
      : path_(std::move(path)),
        signature_(std::move(signature)),
        content_(std::move(content)) {}

  Model PickFunction(std::string_view name) &&;

  std::string path_;
  std::string signature_;
  Content content_;
};

// `function`, frozen if it holds tables, which a GraphDef cannot capture.
Function FitForGraphDef(const Function& function);

}  // namespace unified

#endif  // UNIFIED_API_SRC_FORMATS_MODEL_H_
