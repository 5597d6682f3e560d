// Loading and saving whole models: functions by name, with their variables and
// tables. Everything here throws Error, and only calls need a Runtime.

#ifndef UNIFIED_API_SAVED_MODEL_H_
#define UNIFIED_API_SAVED_MODEL_H_

#include <functional>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "unified_api/function.h"
#include "unified_api/tensor.h"
#include "unified_api/variable.h"

namespace unified {

class LoadedModel;

namespace internal {
struct Access;
}  // namespace internal

// Signatures by their keys, such as "serving_default".
using NamedFunctions = std::vector<std::pair<std::string, Function>>;

// A loaded model. Copies refer to the same one, and threads may share it. All
// its functions use the same variables and tables, and keep them alive. A name
// that it lacks is NotFound, and the message lists those that it has.
class SavedModel {
 public:
  // With the empty name: "serving_default", or else the only signature. Its
  // inputs and outputs have the names that the model gives them, and come in
  // the order of those names.
  Function signature(std::string_view name = {}) const;
  // All of them in the order of their names, as Save takes them.
  NamedFunctions signatures() const;
  // Any part of the graph, by the names of its tensors. This serves models
  // without signatures. `options` must name the outputs.
  Function function(const ImportOptions& options) const;

  // The names are distinct, and sorted. Of a TensorFlow 2 model, these are the
  // variables that its signatures use.
  std::vector<Variable> variables() const;
  std::vector<Variable> trainable_variables() const;
  Variable variable(std::string_view name) const;

 private:
  friend struct internal::Access;

  explicit SavedModel(std::shared_ptr<LoadedModel> model);

  std::shared_ptr<LoadedModel> model_;
};

struct LoadOptions {
  // Chooses the graph that has exactly these tags. By default the only graph,
  // or else the one tagged "serve".
  std::optional<std::vector<std::string>> tags = {};
  // A checkpoint to restore in place of the model's own.
  std::string checkpoint = {};
};

// Loads the model, restores its variables and runs its init op. `path` is a
// SavedModel's folder or its saved_model.pb or .pbtxt, a MetaGraph (.meta)
// beside its checkpoint, or a session bundle's folder. An op that this library
// lacks is an error only once it would run.
SavedModel Load(const std::string& path, const LoadOptions& options = {});

// The bytes of a model's files by their paths within its folder, such as
// "saved_model.pb" and "variables/variables.index".
using FilesInMemory = std::map<std::string, std::string_view, std::less<>>;

// The same for a SavedModel in memory; the bytes need not outlive the call. Ops
// take assets as files, so those go into a temporary folder that lasts as long
// as the model or a Function from it does.
SavedModel LoadFromMemory(const FilesInMemory& files,
                          const LoadOptions& options = {});

struct SaveOptions {
  std::vector<std::string> tags = {"serve"};
  // The variables to mark as trainable. By default, all of floating point.
  std::optional<std::vector<Variable>> trainable = {};
};

// Writes a SavedModel with these signatures, and the variables, tables and
// assets that they use. Each needs an output. A model that is already in
// `folder` is replaced in one step, or on failure left whole.
void Save(const std::string& folder, const NamedFunctions& signatures,
          const SaveOptions& options = {});

}  // namespace unified

#endif  // UNIFIED_API_SAVED_MODEL_H_
