// The variables and tables of one loaded model. Its functions capture them, so
// they belong to no context, and two models never share one by its name.

#ifndef UNIFIED_API_SRC_FORMATS_SAVED_MODEL_RESOURCES_H_
#define UNIFIED_API_SRC_FORMATS_SAVED_MODEL_RESOURCES_H_

#include <string>

#include "absl/container/flat_hash_map.h"
#include "absl/status/statusor.h"
#include "graph/graph_function.h"
#include "unified_api/abstract_context.h"

namespace unified {

// Equal for nodes that stand for the same variable.
std::string VariableKey(const Node& node);

// One thread at a time may use it.
class ModelResources {
 public:
  // Tables are made in `context`, which must outlive this.
  explicit ModelResources(AbstractContext& context) : context_(context) {}

  // The variable that `node` stands for. `declared` counts if it is new.
  const Handle& VariableOf(const Node& node, const Spec& declared);

  // Replaces each node that finds a resource by its name with a capture. The
  // calls of `body` must have been inlined.
  absl::StatusOr<FunctionBody> Bind(const FunctionBody& body);

 private:
  // Null if `node` finds no resource by its name.
  absl::StatusOr<Handle> Find(const Node& node);
  absl::StatusOr<Handle> RunHandleOp(std::string_view op, const Node& node);

  AbstractContext& context_;
  absl::flat_hash_map<std::string, Handle> handles_;
};

}  // namespace unified

#endif  // UNIFIED_API_SRC_FORMATS_SAVED_MODEL_RESOURCES_H_
