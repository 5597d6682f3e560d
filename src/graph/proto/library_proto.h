// The functions of a GraphDef, which call each other by name.

#ifndef UNIFIED_API_SRC_GRAPH_PROTO_LIBRARY_PROTO_H_
#define UNIFIED_API_SRC_GRAPH_PROTO_LIBRARY_PROTO_H_

#include <string>
#include <string_view>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "absl/types/span.h"
#include "graph/function_def.h"
#include "graph/graph.h"
#include "graph/graph_function.h"
#include "graph/proto/attr_proto.h"
#include "unified/proto/graph.pb.h"

namespace unified {

using FunctionDefs = google::protobuf::RepeatedPtrField<proto::FunctionDef>;

// Reads the functions, bound to each other and otherwise through `lookup`, and
// returns them in the order given. A call that closes a cycle stays by name.
absl::StatusOr<std::vector<GraphFunctionPtr>> LibraryFromProto(
    FunctionDefs messages, const FunctionLookup& lookup = {});

// Finds by name among `functions`, and then through `fallback` if that is set.
FunctionLookup LookupIn(absl::Span<const GraphFunctionPtr> functions,
                        FunctionLookup fallback = {});

// Sorts functions into classes of those with the same definition. The functions
// must outlive it.
class FunctionClasses {
 public:
  // These also add whatever is called, at any depth.
  absl::Status Add(const GraphFunction& function);
  absl::Status AddCalleesOf(const Graph& graph);

  // SameDefinition, which need not look again at what earlier calls have added.
  bool AreSame(const GraphFunction& a, const GraphFunction& b);

  // For a function that has been added: its position in representatives().
  int ClassOf(const AbstractFunction& function) const {
    return class_of_.at(&function);
  }
  // One function of each class, after those that it calls.
  const std::vector<const GraphFunction*>& representatives() const {
    return representatives_;
  }

 private:
  absl::Status Classify(const GraphFunction& function);
  // Returns the class that has this definition; `new_class` if it is the first.
  absl::StatusOr<int> ClassByDefinition(const GraphFunction& function,
                                        int new_class);

  absl::flat_hash_map<const AbstractFunction*, int> class_of_;
  std::vector<const GraphFunction*> representatives_;
  // Definitions are only compared once a name is met again. Until then this has
  // the one function of that name, and after that null.
  absl::flat_hash_map<std::string_view, const GraphFunction*> by_name_;
  absl::flat_hash_map<std::string, int> by_definition_;
};

// Writes `functions` and all that they or `graph` call, each definition once,
// and returns their names in the file. Those in `functions` choose first.
absl::StatusOr<FunctionNamer> LibraryToProto(
    absl::Span<const GraphFunctionPtr> functions, const Graph& graph,
    FunctionDefs& messages);

}  // namespace unified

#endif  // UNIFIED_API_SRC_GRAPH_PROTO_LIBRARY_PROTO_H_
