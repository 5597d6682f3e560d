// The parts of a model that is being saved, before they become messages.

#ifndef UNIFIED_API_SRC_FORMATS_SAVED_MODEL_SAVED_PARTS_H_
#define UNIFIED_API_SRC_FORMATS_SAVED_MODEL_SAVED_PARTS_H_

#include <map>
#include <string>
#include <variant>
#include <vector>

#include "absl/status/statusor.h"
#include "formats/saved_model/assets.h"
#include "graph/graph_function.h"
#include "ops/tables/table.h"
#include "unified_api/saved_model.h"

namespace unified {

struct SavedVariable {
  // The name is distinct, and a node may bear it.
  Spec spec;
  Array value;
  bool trainable;
  // Of its value in the checkpoint.
  std::string key;
};

struct SavedTable {
  Ref<Table> table;
  std::string shared_name;
  // One gives the handle, and the other takes it.
  GraphFunctionPtr creator;
  GraphFunctionPtr filler;
};

// What a signature captures. An asset's file name is distinct.
using SavedState = std::variant<SavedVariable, SavedTable, Asset>;

struct SavedSignature {
  std::string name;
  // Named by their keys, in the order of the function's own.
  std::vector<Spec> inputs = {};
  std::vector<Spec> outputs = {};
  // By the keys of the inputs that have one.
  std::map<std::string, Array> defaults = {};
  // Takes the inputs, and then the states at these positions.
  GraphFunctionPtr function = nullptr;
  std::vector<int> states = {};
};

struct SavedParts {
  std::vector<SavedState> states;
  std::vector<SavedSignature> signatures;
};

// Takes the present values of all that `signatures` capture.
absl::StatusOr<SavedParts> CollectParts(const NamedFunctions& signatures,
                                        const SaveOptions& options);

}  // namespace unified

#endif  // UNIFIED_API_SRC_FORMATS_SAVED_MODEL_SAVED_PARTS_H_
