// The readers of a MetaGraphDef's parts, which ReadMetaGraph puts together.

#ifndef UNIFIED_API_SRC_FORMATS_SAVED_MODEL_META_GRAPH_PARTS_H_
#define UNIFIED_API_SRC_FORMATS_SAVED_MODEL_META_GRAPH_PARTS_H_

#include <string_view>
#include <vector>

#include "absl/status/status.h"
#include "formats/saved_model/meta_graph.h"
#include "unified/proto/saved_model.pb.h"

namespace unified {

// An empty one if there is none.
const proto::CollectionDef& CollectionOf(const proto::MetaGraphDef& message,
                                         std::string_view name);

// Moves what a session bundle has in its collections to where a SavedModel has
// it. Any other MetaGraph stays as it is.
absl::Status UpgradeSessionBundle(proto::MetaGraphDef& message);

// `meta` has its graph, signatures and assets already.
std::vector<VariableInfo> ListVariables(const proto::MetaGraphDef& message,
                                        const MetaGraph& meta);

}  // namespace unified

#endif  // UNIFIED_API_SRC_FORMATS_SAVED_MODEL_META_GRAPH_PARTS_H_
