// The library's values to and from the serialized messages that C passes. It
// keeps protobuf's headers out of the files that use it.

#ifndef UNIFIED_API_SRC_C_API_MESSAGES_H_
#define UNIFIED_API_SRC_C_API_MESSAGES_H_

#include <cstddef>
#include <cstdint>
#include <string>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "absl/types/span.h"
#include "core/op_record.h"
#include "core/op_signature.h"
#include "graph/graph.h"
#include "graph/graph_def.h"
#include "tensorflow/c/tf_buffer.h"

namespace unified::c_api {

// These fill `buffer`, which must be empty.
absl::Status WriteAttr(const AttrValue& value, TF_Buffer* buffer);
absl::Status WriteNamedAttrs(const FunctionAttr& attrs, TF_Buffer* buffer);
absl::Status WriteNode(const Node& node, TF_Buffer* buffer);
absl::Status WriteShape(const Shape& shape, TF_Buffer* buffer);
absl::Status WriteSignature(const OpSignature& signature, TF_Buffer* buffer);
absl::Status WriteVersions(const GraphVersions& versions, TF_Buffer* buffer);

absl::StatusOr<std::string> SerializeOpList(
    absl::Span<const OpRecord* const> records);

absl::StatusOr<Shape> ReadShape(const void* proto, size_t length);

// `message` is a protobuf object of a class that the caller has generated.
absl::StatusOr<std::string> SerializeGraphDefObject(const void* message);

// The milliseconds that RunOptions allow, or else `otherwise`. Null is fine
// too.
absl::StatusOr<int64_t> ReadTimeout(const TF_Buffer* options,
                                    int64_t otherwise);

// FunctionBody::other_fields for a function with this description.
std::string DescriptionField(const char* description);

// A copy of `text` for the caller to free(). `*length` is 0 on failure.
absl::StatusOr<char*> NewText(const absl::StatusOr<std::string>& text,
                              size_t* length);

}  // namespace unified::c_api

#endif  // UNIFIED_API_SRC_C_API_MESSAGES_H_
