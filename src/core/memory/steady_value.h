// Packed copies of the matrices in variables that are read and not updated.
//
// A kernel knows its operands only by their addresses. So a variable lists the
// memory of such a value, and takes it off the list before it changes or lets
// go of it. What is at a listed address is thus what it was when it was packed.

#ifndef UNIFIED_API_SRC_CORE_MEMORY_STEADY_VALUE_H_
#define UNIFIED_API_SRC_CORE_MEMORY_STEADY_VALUE_H_

#include <array>
#include <cstddef>
#include <cstdint>
#include <memory>

#include "absl/functional/function_ref.h"
#include "unified_api/array.h"

namespace unified {

// A part of a variable, whose lock guards it.
class SteadyValue {
 public:
  // Smaller values stay in the cache, and are read fast enough as they lie.
  static constexpr size_t kLeastBytes = size_t{1} << 20;

  // Tells apart the views that begin at one address, and their packed forms.
  using Layout = std::array<int64_t, 6>;

  // The copy, of `bytes` bytes, that `pack` makes of a view at `address`. It is
  // empty unless that lies in a listed value, has been asked for several times,
  // and memory is plentiful. The caller holds the value. Thread-safe.
  static Array FindPacked(const void* address, const Layout& layout,
                          int64_t bytes,
                          absl::FunctionRef<void(std::byte*)> pack);

  // Drops all copies, to make room. They come back if memory is plentiful
  // again.
  static void DropCopies();

  SteadyValue() = default;
  SteadyValue(const SteadyValue&) = delete;
  SteadyValue& operator=(const SteadyValue&) = delete;
  ~SteadyValue() { Forget(); }

  // Lists the variable's `value` once it has been read several times.
  void NoteRead(const Array& value) {
    if (entry_ == nullptr && value.buffer()->size() >= kLeastBytes)
      Count(value);
  }

  // Drops the copies. It must come before the value changes or is let go.
  void Forget() {
    reads_ = 0;
    if (entry_ != nullptr) Unlist();
  }

 private:
  struct Entry;
  struct List;

  void Count(const Array& value);
  void Unlist();

  int reads_ = 0;
  std::shared_ptr<Entry> entry_;
};

}  // namespace unified

#endif  // UNIFIED_API_SRC_CORE_MEMORY_STEADY_VALUE_H_
