// Serialized messages in and out of the memory of C callers.

#ifndef UNIFIED_API_SRC_C_API_MESSAGE_BUFFERS_H_
#define UNIFIED_API_SRC_C_API_MESSAGE_BUFFERS_H_

#include <cstddef>
#include <string>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "c_api/buffer.h"
#include "core/status.h"
#include "graph/proto/message.h"

namespace unified::c_api {

inline absl::Status ReadMessage(const void* data, size_t length,
                                Message& message) {
  UNIFIED_ASSIGN_OR_RETURN(const auto bytes, BytesOf(data, length));
  return ParseBinaryMessage(bytes, message);
}

// Fills `buffer`, which must be empty.
inline absl::Status WriteMessage(const Message& message, TF_Buffer* buffer) {
  UNIFIED_ASSIGN_OR_RETURN(const std::string bytes, SerializeMessage(message));
  return FillBuffer(bytes, buffer);
}

// A buffer for the caller to delete.
inline absl::StatusOr<TF_Buffer*> NewMessage(const Message& message) {
  UNIFIED_ASSIGN_OR_RETURN(const std::string bytes, SerializeMessage(message));
  return NewBuffer(bytes);
}

}  // namespace unified::c_api

#endif  // UNIFIED_API_SRC_C_API_MESSAGE_BUFFERS_H_
