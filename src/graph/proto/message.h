// Reading and writing messages in the binary and the text encoding. Nothing
// here logs, and nothing depends on the locale.

#ifndef UNIFIED_API_SRC_GRAPH_PROTO_MESSAGE_H_
#define UNIFIED_API_SRC_GRAPH_PROTO_MESSAGE_H_

#include <cstddef>
#include <string>
#include <string_view>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "google/protobuf/message_lite.h"
#include "unified_api/function.h"

namespace unified {

using Message = google::protobuf::MessageLite;

// Goes by the content: text has no control characters but white space.
Encoding EncodingOf(std::string_view bytes);

// These replace the contents of `message`, or fail with InvalidArgument.
absl::Status ParseBinaryMessage(std::string_view bytes, Message& message);
// Skips a byte-order mark, and fields that it does not know unless all are.
absl::Status ParseTextMessage(std::string_view text, Message& message);
// Takes either encoding.
absl::Status ParseMessage(std::string_view bytes, Message& message);

// Fails if a message of the named type, which is to have at least `size` bytes,
// is beyond the formats' limit of 2 GB.
absl::Status CheckSizeToWrite(std::string_view type, size_t size);

// Equal messages give equal bytes. Fails beyond the formats' limit of 2 GB.
absl::StatusOr<std::string> SerializeMessage(
    const Message& message, Encoding encoding = Encoding::kBinary);

}  // namespace unified

#endif  // UNIFIED_API_SRC_GRAPH_PROTO_MESSAGE_H_
