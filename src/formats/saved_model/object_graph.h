// What TensorFlow's Python loader needs of a model, beyond what a session does.

#ifndef UNIFIED_API_SRC_FORMATS_SAVED_MODEL_OBJECT_GRAPH_H_
#define UNIFIED_API_SRC_FORMATS_SAVED_MODEL_OBJECT_GRAPH_H_

#include <string>
#include <string_view>

#include "formats/saved_model/saved_parts.h"
#include "unified/proto/object_graph.pb.h"

namespace unified {

// The checkpoint's key of the string that WriteObjects returns.
inline constexpr std::string_view kObjectGraphKey =
    "_CHECKPOINTABLE_OBJECT_GRAPH";

// Describes a root with `signatures`, `variables` and `trainable_variables`.
// Assets are numbered in the order of the states. Returns the serialized twin
// that tells where the variables are in the checkpoint.
std::string WriteObjects(const SavedParts& parts,
                         proto::SavedObjectGraph& objects);

}  // namespace unified

#endif  // UNIFIED_API_SRC_FORMATS_SAVED_MODEL_OBJECT_GRAPH_H_
