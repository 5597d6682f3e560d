// Functions to and from FunctionDef messages; function_def.h has the contracts.

#ifndef UNIFIED_API_SRC_GRAPH_PROTO_FUNCTION_PROTO_H_
#define UNIFIED_API_SRC_GRAPH_PROTO_FUNCTION_PROTO_H_

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "graph/function_def.h"
#include "graph/graph_function.h"
#include "graph/proto/attr_proto.h"
#include "unified/proto/graph.pb.h"

namespace unified {

absl::StatusOr<GraphFunctionPtr> FunctionFromProto(
    proto::FunctionDef message, const FunctionLookup& lookup = {});

// Replaces the contents of `message`.
absl::Status FunctionToProto(const FunctionBody& function,
                             proto::FunctionDef& message,
                             const FunctionNamer& namer = {});

}  // namespace unified

#endif  // UNIFIED_API_SRC_GRAPH_PROTO_FUNCTION_PROTO_H_
