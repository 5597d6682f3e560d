// Holding the text of string tensors to the limits. An array's size says
// nothing of it: copying one long string can fill any memory.

#ifndef UNIFIED_API_SRC_CORE_MEMORY_TEXT_MEMORY_H_
#define UNIFIED_API_SRC_CORE_MEMORY_TEXT_MEMORY_H_

#include <cstddef>
#include <cstdint>

#include "absl/status/status.h"
#include "unified_api/array.h"

namespace unified {

// What a string of `length` characters takes beyond its own object.
constexpr int64_t TextBytes(size_t length) {
  constexpr size_t kLongestInline = 15;
  constexpr int64_t kMallocHeader = 16;
  return length <= kLongestInline
             ? 0
             : static_cast<int64_t>(length) + kMallocHeader;
}

// Counts the text of a finished array of strings as in use for as long as that
// lives. Only the first call for an array does anything. Fails if that passes
// a limit.
absl::Status CountText(const Array& strings);

// The same for an array that one thread is still writing, and to which it has
// added at most `bytes`. `first_element` is its `data()`.
absl::Status AddText(void* first_element, int64_t bytes);

// Adds up the text that this thread's kernel writes while it lives.
class TextTally {
 public:
  TextTally();
  TextTally(const TextTally&) = delete;
  TextTally& operator=(const TextTally&) = delete;
  ~TextTally();

  int64_t bytes() const { return bytes_; }

  // Precedes the writing of a string. Throws Error if the sum passes a limit.
  static void Count(size_t length) {
    if (TextBytes(length) > 0) CountLong(length);
  }

 private:
  static void CountLong(size_t length);

  TextTally* older_;
  int64_t bytes_ = 0;
};

}  // namespace unified

#endif  // UNIFIED_API_SRC_CORE_MEMORY_TEXT_MEMORY_H_
