// The weights of a frozen graph go straight from its bytes into arrays. Parsing
// them into a message first would touch all that memory once more.

#ifndef UNIFIED_API_SRC_GRAPH_PROTO_LARGE_CONSTANTS_H_
#define UNIFIED_API_SRC_GRAPH_PROTO_LARGE_CONSTANTS_H_

#include <string_view>
#include <vector>

#include "absl/status/statusor.h"
#include "unified/proto/graph.pb.h"
#include "unified_api/array.h"

namespace unified {

// The attribute `value` of the GraphDef's node with that number.
struct LargeConstant {
  int node;
  Array value;
};

// Like ParseMessage, but gives the large `value` attributes of the graph's
// nodes apart, and leaves them out of `message`. Those in an unusual form stay.
absl::StatusOr<std::vector<LargeConstant>> ParseWithoutLargeConstants(
    std::string_view bytes, proto::GraphDef& message);

}  // namespace unified

#endif  // UNIFIED_API_SRC_GRAPH_PROTO_LARGE_CONSTANTS_H_
