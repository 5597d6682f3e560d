// Graphs to and from GraphDef messages; graph_def.h has the contracts.

#ifndef UNIFIED_API_SRC_GRAPH_PROTO_GRAPH_PROTO_H_
#define UNIFIED_API_SRC_GRAPH_PROTO_GRAPH_PROTO_H_

#include "absl/status/statusor.h"
#include "absl/types/span.h"
#include "graph/function_def.h"
#include "graph/graph_def.h"
#include "graph/proto/large_constants.h"
#include "unified/proto/graph.pb.h"

namespace unified {

// Functions that the library lacks are taken from `lookup`, if it is set.
// `constants` are those that were left out of `message`.
absl::StatusOr<GraphFile> GraphFromProto(
    proto::GraphDef message, const FunctionLookup& lookup = {},
    absl::Span<const LargeConstant> constants = {});

absl::StatusOr<proto::GraphDef> GraphToProto(const GraphFile& file);

}  // namespace unified

#endif  // UNIFIED_API_SRC_GRAPH_PROTO_GRAPH_PROTO_H_
