// How the library's own objects refer to a context that they may outlive.

#ifndef UNIFIED_API_WEAK_CONTEXT_H_
#define UNIFIED_API_WEAK_CONTEXT_H_

#include <atomic>
#include <cstdint>

namespace unified {

class AbstractContext;

namespace internal {

// Unlike a std::weak_ptr, it is copied without a write to memory that threads
// share. It does not keep the context alive while that is in use.
class WeakContext {
 public:
  WeakContext() = default;
  // `context` may be null.
  explicit WeakContext(const AbstractContext* context);

  // Null if there never was a context, or if it has been destroyed.
  AbstractContext* get() const {
    return era_->load(std::memory_order_relaxed) == own_era_ ? context_
                                                             : nullptr;
  }

 private:
  friend class unified::AbstractContext;

  static constexpr std::atomic<uint64_t> kNoEra = 0;

  AbstractContext* context_ = nullptr;
  // A counter that is never freed. It moves on when the context ends, and then
  // serves another.
  const std::atomic<uint64_t>* era_ = &kNoEra;
  uint64_t own_era_ = 0;
};

}  // namespace internal
}  // namespace unified

#endif  // UNIFIED_API_WEAK_CONTEXT_H_
