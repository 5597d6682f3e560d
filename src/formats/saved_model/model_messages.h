// Recognising and parsing SavedModel and MetaGraphDef messages, in either
// encoding.

#ifndef UNIFIED_API_SRC_FORMATS_SAVED_MODEL_MODEL_MESSAGES_H_
#define UNIFIED_API_SRC_FORMATS_SAVED_MODEL_MODEL_MESSAGES_H_

#include <cstddef>
#include <string_view>

#include "absl/status/status.h"
#include "unified/proto/saved_model.pb.h"

namespace unified {

// So many bytes tell a MetaGraph. The op list, which comes before its graph, is
// much shorter.
inline constexpr size_t kMetaGraphHeadSize = size_t{1} << 20;

bool LooksLikeMetaGraph(std::string_view bytes);

// These say what the bytes are instead, if that is known.
absl::Status ParseSavedModel(std::string_view bytes, proto::SavedModel& graphs);
// With `is_named_meta`, bytes that look like something else count as damaged.
absl::Status ParseMetaGraph(std::string_view bytes, bool is_named_meta,
                            proto::MetaGraphDef& meta);

}  // namespace unified

#endif  // UNIFIED_API_SRC_FORMATS_SAVED_MODEL_MODEL_MESSAGES_H_
