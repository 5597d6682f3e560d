// Reading and filling a TF_Buffer.

#ifndef UNIFIED_API_SRC_C_API_BUFFER_H_
#define UNIFIED_API_SRC_C_API_BUFFER_H_

#include <cstddef>
#include <string_view>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "tensorflow/c/tf_buffer.h"

namespace unified::c_api {

// The caller's bytes. `data` may be null only if `length` is 0.
absl::StatusOr<std::string_view> BytesOf(const void* data, size_t length);
absl::StatusOr<std::string_view> BytesOf(const TF_Buffer* buffer);

// Gives a copy of `bytes` to `buffer`, which must be empty.
absl::Status FillBuffer(std::string_view bytes, TF_Buffer* buffer);

// A buffer with a copy of `bytes`, for the caller to delete.
absl::StatusOr<TF_Buffer*> NewBuffer(std::string_view bytes);

}  // namespace unified::c_api

#endif  // UNIFIED_API_SRC_C_API_BUFFER_H_
