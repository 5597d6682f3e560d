// Functions by name, for a context or a graph.

#ifndef UNIFIED_API_SRC_GRAPH_FUNCTION_REGISTRY_H_
#define UNIFIED_API_SRC_GRAPH_FUNCTION_REGISTRY_H_

#include <functional>
#include <map>
#include <string>
#include <string_view>
#include <vector>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "core/system/per_thread.h"
#include "graph/graph_function.h"

namespace unified {

// Thread-safe. The contracts are those of AbstractContext's three methods.
class FunctionRegistry {
 public:
  absl::Status Register(FunctionPtr function);
  absl::Status Remove(std::string_view name);
  GraphFunctionPtr Find(std::string_view name) const;

  // In the order of their names.
  std::vector<GraphFunctionPtr> functions() const;

  // `function` itself if it is closed. Otherwise a copy with `attrs` put in for
  // its attributes, and with the functions that it knows by name taken from
  // here. Copies are remembered until the registry changes.
  absl::StatusOr<GraphFunctionPtr> Close(const GraphFunctionPtr& function,
                                         const AttrMap& attrs) const;

 private:
  struct Closed {
    GraphFunctionPtr original;
    AttrMap attrs;
    GraphFunctionPtr copy;
  };

  mutable ReadMostlyMutex mutex_;
  std::map<std::string, ThreadShared<const GraphFunction>, std::less<>>
      functions_;
  mutable std::vector<Closed> closed_;
  int64_t version_ = 0;
};

}  // namespace unified

#endif  // UNIFIED_API_SRC_GRAPH_FUNCTION_REGISTRY_H_
