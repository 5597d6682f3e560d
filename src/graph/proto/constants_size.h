// Finding that a graph is too large for a message before gigabytes are copied
// into one. Any number of nodes may share a constant, and each writes it.

#ifndef UNIFIED_API_SRC_GRAPH_PROTO_CONSTANTS_SIZE_H_
#define UNIFIED_API_SRC_GRAPH_PROTO_CONSTANTS_SIZE_H_

#include <cstddef>
#include <string_view>
#include <tuple>

#include "absl/container/flat_hash_map.h"
#include "absl/status/status.h"
#include "graph/graph.h"

namespace unified {

// Adds up the tensors in the attributes of nodes.
class ConstantsSize {
 public:
  void Add(const Graph& graph);

  // Fails if they alone are too much for a message of the named type.
  absl::Status Check(std::string_view type) const;

 private:
  void Add(const Array& array);

  absl::flat_hash_map<std::tuple<const Buffer*, DType>, size_t> known_;
  size_t bytes_ = 0;
};

}  // namespace unified

#endif  // UNIFIED_API_SRC_GRAPH_PROTO_CONSTANTS_SIZE_H_
