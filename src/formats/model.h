// What a path holds: a graph, or a function. Everything here throws Error.

#ifndef UNIFIED_API_SRC_FORMATS_MODEL_H_
#define UNIFIED_API_SRC_FORMATS_MODEL_H_

#include <string>
#include <string_view>
#include <variant>
#include <vector>

#include "graph/graph_def.h"
#include "unified_api/function.h"

namespace unified {

class Model {
 public:
  // A file with a GraphDef or a FunctionDef, in either encoding.
  static Model Read(const std::string& path);
  // Such a file, or a shared library of traceable functions, which is traced in
  // the current Runtime. `function_name` picks one of the functions that it
  // has. If it is empty, a library must have only one.
  static Model Open(const std::string& path, std::string_view function_name);
  // The same, but an empty name picks all functions of a library.
  static std::vector<Model> OpenAll(const std::string& path,
                                    std::string_view function_name);

  // Such as "The function 'mlp' of 'libmodels.so'".
  std::string Describe() const;

  // A function gives the graph that exporting it would write.
  GraphFile ToGraph() const;
  Function ToFunction(const ImportOptions& options = {}) const;

 private:
  // The bytes of a GraphDef, or a function.
  using Content = std::variant<std::string, Function>;

  Model(std::string path, Content content)
      : path_(std::move(path)), content_(std::move(content)) {}

  Model PickFunction(std::string_view name) const;

  std::string path_;
  Content content_;
};

}  // namespace unified

#endif  // UNIFIED_API_SRC_FORMATS_MODEL_H_
