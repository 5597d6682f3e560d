// How plans and kernels notice a CancellationScope, in four instructions.

#ifndef UNIFIED_API_SRC_CORE_INTERRUPTION_H_
#define UNIFIED_API_SRC_CORE_INTERRUPTION_H_

#include <atomic>
#include <utility>

#include "absl/status/status.h"

namespace unified {

// A kernel that sees the request may return OK with its outputs unfinished. The
// request is never taken back, so whoever ran the kernel must ask afterwards,
// or else run it Uninterrupted.
class Interruption {
 public:
  using Flag = const std::atomic<bool>;

  static bool IsRequested() {
    return watched != nullptr && watched->load(std::memory_order_relaxed);
  }
  // The failure to return, on the thread that has the scope, once it is.
  [[gnu::cold]] static absl::Status Reason();

  // Null if nothing can interrupt this thread.
  static Flag* flag() { return watched; }
  // Returns the flag that this thread watched before.
  static Flag* Watch(Flag* flag) { return std::exchange(watched, flag); }

 private:
  [[gnu::tls_model(
      "initial-exec")]] static inline constinit thread_local Flag* watched =
      nullptr;
};

// While it lives, this thread's ops run to their end. For work that is kept, or
// that must not be left half done.
class Uninterrupted {
 public:
  Uninterrupted() : flag_(Interruption::Watch(nullptr)) {}
  Uninterrupted(const Uninterrupted&) = delete;
  Uninterrupted& operator=(const Uninterrupted&) = delete;
  ~Uninterrupted() { Interruption::Watch(flag_); }

 private:
  Interruption::Flag* flag_;
};

}  // namespace unified

#define UNIFIED_RETURN_IF_INTERRUPTED()                      \
  do {                                                       \
    if (::unified::Interruption::IsRequested()) [[unlikely]] \
      return ::unified::Interruption::Reason();              \
  } while (false)

#endif  // UNIFIED_API_SRC_CORE_INTERRUPTION_H_
