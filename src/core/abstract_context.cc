#include "unified_api/abstract_context.h"

#include <atomic>
#include <cstdint>
#include <mutex>
#include <utility>

#include "core/system/per_thread.h"
#include "unified_api/weak_context.h"

namespace unified {

// Every op reads that of its context, so it shares its cache line with none.
struct alignas(kCacheLineSize) AbstractContext::Era {
  static Era* Take() {
    {
      const std::lock_guard lock(mutex);
      if (first_free != nullptr) {
        return std::exchange(first_free, first_free->next_free);
      }
    }
    return new Era;
  }

  void End() {
    ++number;
    const std::lock_guard lock(mutex);
    next_free = std::exchange(first_free, this);
  }

  static inline constinit std::mutex mutex;
  static inline constinit Era* first_free = nullptr;

  std::atomic<uint64_t> number = 0;
  Era* next_free = nullptr;
};

AbstractContext::AbstractContext(Kind kind) : kind_(kind), era_(Era::Take()) {
  self_.context_ = this;
  self_.era_ = &era_->number;
  self_.own_era_ = era_->number;
}

AbstractContext::~AbstractContext() { era_->End(); }

internal::WeakContext::WeakContext(const AbstractContext* context) {
  if (context != nullptr) *this = context->self_;
}

}  // namespace unified
