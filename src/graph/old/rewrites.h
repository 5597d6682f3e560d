// The steps of UpgradeOldForms, and what they share.

#ifndef UNIFIED_API_SRC_GRAPH_OLD_REWRITES_H_
#define UNIFIED_API_SRC_GRAPH_OLD_REWRITES_H_

#include <cstddef>
#include <cstdint>
#include <string_view>
#include <vector>

#include "absl/status/statusor.h"
#include "graph/body_copier.h"
#include "graph/graph_function.h"

namespace unified {

// Replaces each TensorArray whose flow tells its whole history by a list.
absl::StatusOr<FunctionBody> ArraysToLists(const FunctionBody& body);

// A result that is left as a handle, to be read when all else has run.
struct FetchedVariable {
  size_t result;
  DType dtype;
};

// Replaces references, and the string handles of arrays, by resources.
absl::StatusOr<FunctionBody> ReferencesToResources(
    const FunctionBody& body, std::vector<FetchedVariable>& fetched);

// Turns the gates of each frame that has no second turn into Identities. An
// optimiser leaves such a frame of a loop whose body never runs.
void DissolveSingleTurns(Graph& graph);

// Replaces frames, and puts updates as late as they can go. It expects no
// references. The effects of a body that had frames are chained in their order.
absl::StatusOr<FunctionBody> FramesToFunctions(FunctionBody body);

// What a node does to the flow of control. All but kOther and kTrigger pass a
// tensor on unchanged. The forms for references count as the plain ones.
enum class Flow : uint8_t {
  kOther,
  kIdentity,
  kSwitch,
  kMerge,
  kEnter,
  kExit,
  kNextIteration,
  kLoopCond,
  kTrigger,
};

Flow FlowOf(const Node& node);
bool IsConstantEnter(const Node& node);
// Whether it is a Merge with a back edge.
bool IsLoopMerge(const Node& node);
// Whether the op's purpose is to change a resource.
bool IsUpdate(const OpRecord& record);

// Appends a node under a free name like that of `spec`. Shapes that do not fit
// are left for the executor to report, since the node may never run.
absl::StatusOr<Node*> AppendOp(Graph& graph, std::string_view op,
                               NodeSpec spec);

// Copies a node that passes a tensor on, as the plain op for a scalar `dtype`.
Node* CopyRetyped(BodyCopier& copier, const Node& node, NodeSpec spec,
                  DType dtype);

}  // namespace unified

#endif  // UNIFIED_API_SRC_GRAPH_OLD_REWRITES_H_
