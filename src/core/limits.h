// The limits in force on a thread, and the refusal of what would pass one.

#ifndef UNIFIED_API_SRC_CORE_LIMITS_H_
#define UNIFIED_API_SRC_CORE_LIMITS_H_

#include <atomic>
#include <cstdint>
#include <string>
#include <string_view>
#include <utility>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "unified_api/limits.h"

namespace unified {

enum class Limit : uint8_t {
  kRank,
  kTensorBytes,
  kMemoryBytes,
  kNodes,
  kNesting,
  kCallDepth,
  kRunTime,
};
inline constexpr int kNumLimits = 7;

// `wanted` with its defaults filled in. The result lasts as long as the
// process, and equal ones have one address. Fails if a field is out of range,
// or if UNIFIED_LIMITS is malformed.
absl::StatusOr<const Limits*> ResolveLimits(const Limits& wanted);

// While it lives, this thread is held to `limits`, which are from ResolveLimits
// or InForce, whatever its ContextScopes say.
class LimitsScope {
 public:
  explicit LimitsScope(const Limits& limits)
      : older_(std::exchange(imposed, &limits)) {}
  LimitsScope(const LimitsScope&) = delete;
  LimitsScope& operator=(const LimitsScope&) = delete;
  ~LimitsScope() { imposed = older_; }

  // Limits::Current, inline.
  static const Limits& InForce() {
    if (imposed != nullptr) return *imposed;
    const Limits* limits = of_context.load(std::memory_order_relaxed);
    return limits != nullptr ? *limits : Defaults();
  }

  // For ContextScope, which may end on another thread. Null stands for the
  // defaults.
  static std::atomic<const Limits*>& ThoseOfContext() { return of_context; }

 private:
  static const Limits& Defaults();

  [[gnu::tls_model(
      "initial-exec")]] static inline constinit thread_local const Limits*
      imposed = nullptr;
  [[gnu::tls_model("initial-exec")]] static inline constinit thread_local std::
      atomic<const Limits*> of_context = nullptr;

  const Limits* older_;
};

// The refusal. `asked` is a clause with the amount, as in "the graph has 12
// nodes"; the limit in force and the ways to raise it are added.
[[gnu::cold]] absl::Status PastLimit(Limit limit, std::string_view asked);

// Fails if this thread's stack is nearly used up. `what` is that which nests,
// as in "calls". It takes a few instructions.
absl::Status CheckStackRoom(std::string_view what);

// For a recursion that is `depth` levels deep: fails if that is past `limit`,
// which is kNesting or kCallDepth, or as CheckStackRoom does.
absl::Status CheckDepth(Limit limit, int64_t depth, std::string_view what);

// Fails if `what`, as in "the graph", may not have so many nodes.
absl::Status CheckNodeCount(int64_t count, std::string_view what);

// As "tensor_bytes", and as the tool's "max-tensor-bytes".
std::string_view NameOf(Limit limit);
std::string FlagOf(Limit limit);

// Sets one field from text: a number with K, M, G or T for a power of 1024, or
// a time in ms, s, m or h. "none" is the most that the field can be.
absl::Status ParseLimit(Limit limit, std::string_view text, Limits& limits);

}  // namespace unified

#endif  // UNIFIED_API_SRC_CORE_LIMITS_H_
