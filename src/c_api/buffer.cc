#include "c_api/buffer.h"

#include <cstddef>
#include <cstdlib>
#include <memory>
#include <string_view>

#include "c_api/status.h"
#include "core/memory/host_memory.h"
#include "core/status.h"

namespace unified::c_api {
namespace {

// The size of a copy's block lies in front of its bytes, since callers may
// change `length`.
constexpr size_t kHeaderSize = alignof(std::max_align_t);

void FreeCopy(void* data, size_t /*length*/) {
  if (data == nullptr) return;
  void* block = static_cast<char*>(data) - kHeaderSize;
  FreeHostMemory(block, *static_cast<size_t*>(block));
}

// What callers copy is mostly a graph's file. In host memory, its pages can go
// on to serve that graph's runs.
absl::StatusOr<TF_Buffer*> NewBufferInHostMemory(std::string_view bytes) {
  auto buffer = std::make_unique<TF_Buffer>();
  const size_t size = kHeaderSize + bytes.size() + 1;
  void* block = size > bytes.size() ? AllocateHostMemory(size) : nullptr;
  if (block == nullptr) {
    return ResourceExhausted("no memory for ", Count(bytes.size(), "byte"));
  }
  *static_cast<size_t*>(block) = size;
  char* copy = static_cast<char*>(block) + kHeaderSize;
  copy[bytes.copy(copy, bytes.size())] = '\0';
  *buffer = {copy, bytes.size(), FreeCopy};
  return buffer.release();
}

}  // namespace

absl::StatusOr<std::string_view> BytesOf(const void* data, size_t length) {
  UNIFIED_REQUIRE_ARRAY(data, length);
  return std::string_view(static_cast<const char*>(data), length);
}

absl::StatusOr<std::string_view> BytesOf(const TF_Buffer* buffer) {
  UNIFIED_REQUIRE_NON_NULL(buffer);
  return BytesOf(buffer->data, buffer->length);
}

absl::Status FillBuffer(std::string_view bytes, TF_Buffer* buffer) {
  UNIFIED_REQUIRE_NON_NULL(buffer);
  if (buffer->data != nullptr) {
    return InvalidArgument("the buffer to fill must be empty, but it holds ",
                           Count(buffer->length, "byte"));
  }
  auto* copy = static_cast<char*>(std::malloc(bytes.size() + 1));
  if (copy == nullptr) {
    return ResourceExhausted("no memory for ", Count(bytes.size(), "byte"));
  }
  copy[bytes.copy(copy, bytes.size())] = '\0';
  *buffer = {copy, bytes.size(), [](void* data, size_t) { std::free(data); }};
  return absl::OkStatus();
}

absl::StatusOr<TF_Buffer*> NewBuffer(std::string_view bytes) {
  auto buffer = std::make_unique<TF_Buffer>();
  UNIFIED_RETURN_IF_ERROR(FillBuffer(bytes, buffer.get()));
  return buffer.release();
}

extern "C" {

TF_Buffer* TF_NewBuffer() { return NewOrNull<TF_Buffer>(); }

TF_Buffer* TF_NewBufferFromString(const void* data, size_t length) {
  return Guard(nullptr, [&]() -> absl::StatusOr<TF_Buffer*> {
    UNIFIED_ASSIGN_OR_RETURN(const auto bytes, BytesOf(data, length));
    return NewBufferInHostMemory(bytes);
  });
}

void TF_DeleteBuffer(TF_Buffer* buffer) {
  if (buffer != nullptr && buffer->data_deallocator != nullptr) {
    buffer->data_deallocator(const_cast<void*>(buffer->data), buffer->length);
  }
  delete buffer;
}

TF_Buffer TF_GetBuffer(TF_Buffer* buffer) {
  return buffer == nullptr ? TF_Buffer{} : *buffer;
}

}  // extern "C"
}  // namespace unified::c_api
