// Constants that repeat their last value. A few bytes of a file can declare
// gigabytes of them, so they take memory only once they are read.

#ifndef UNIFIED_API_SRC_CORE_MEMORY_REPEATED_BUFFER_H_
#define UNIFIED_API_SRC_CORE_MEMORY_REPEATED_BUFFER_H_

#include <atomic>
#include <cstdint>
#include <mutex>

#include "absl/status/statusor.h"
#include "unified_api/array.h"

namespace unified {

class RepeatedBuffer final : public Buffer {
 public:
  // An array of the full `shape` that has the elements of the vector `head`,
  // at least one, and then the last of them again and again. A small one is
  // filled at once. Fails past tensor_bytes.
  static absl::StatusOr<Array> NewArray(Array head, Shape shape);

  // Null unless `array` has such a buffer, whole and with its first dtype, and
  // nothing has read it yet.
  static const RepeatedBuffer* OfUnread(const Array& array);

  const Array& head() const { return head_; }
  // What reading it takes.
  int64_t full_bytes() const { return full_bytes_; }

  // The elements. The first call that succeeds writes them.
  absl::StatusOr<void*> Fill() const;

 private:
  RepeatedBuffer(Array head, int64_t count, int64_t full_bytes);

  Array head_;
  int64_t count_;
  int64_t full_bytes_;
  mutable std::mutex mutex_;
  mutable Array full_;
  mutable std::atomic<void*> elements_ = nullptr;
};

}  // namespace unified

#endif  // UNIFIED_API_SRC_CORE_MEMORY_REPEATED_BUFFER_H_
