// A tensor may repeat one value, so a small message can stand for more memory
// than there is. The system would grant it, and then kill the process.

#ifndef UNIFIED_API_SRC_GRAPH_PROTO_MEMORY_CHECK_H_
#define UNIFIED_API_SRC_GRAPH_PROTO_MEMORY_CHECK_H_

#include "absl/status/status.h"
#include "unified/proto/graph.pb.h"

namespace unified {

// ResourceExhausted if the tensors would take over half the machine's memory.
absl::Status CheckTensorsFitMemory(const proto::GraphDef& message);
absl::Status CheckTensorsFitMemory(const proto::FunctionDef& message);

}  // namespace unified

#endif  // UNIFIED_API_SRC_GRAPH_PROTO_MEMORY_CHECK_H_
