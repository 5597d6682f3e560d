// State that threads keep apart. Two cores that write one cache line, be it
// only a mutex or a reference count, spend more on that than on a small call.

#ifndef UNIFIED_API_SRC_CORE_SYSTEM_PER_THREAD_H_
#define UNIFIED_API_SRC_CORE_SYSTEM_PER_THREAD_H_

#include <array>
#include <atomic>
#include <cstddef>
#include <memory>
#include <mutex>
#include <utility>

namespace unified {

inline constexpr size_t kCacheLineSize = 64;

// No two live threads have the same number. A thread gets the lowest that is
// free, so the numbers stay small however many threads come and go.
class ThreadNumber {
 public:
  static size_t Get() { return number != kNone ? number : Take(); }

 private:
  class Lease;
  static constexpr size_t kNone = -1;

  static size_t Take();

  [[gnu::tls_model(
      "initial-exec")]] static inline constinit thread_local size_t number =
      kNone;
};

// A T for each thread that asks. Unlike thread-local variables, they all die
// with this object. A new thread may find what a finished one has left.
template <typename T>
class PerThread {
 public:
  PerThread() = default;
  PerThread(const PerThread&) = delete;
  PerThread& operator=(const PerThread&) = delete;
  ~PerThread() { delete more_.load(std::memory_order_acquire); }

  T& Local() {
    PerThread* group = this;
    size_t index = ThreadNumber::Get();
    for (; index >= kGroupSize; index -= kGroupSize) group = &group->More();
    std::unique_ptr<Padded>& item = group->items_[index];
    if (item == nullptr) [[unlikely]]
      item = std::make_unique<Padded>();
    return item->value;
  }

 private:
  static constexpr size_t kGroupSize = 16;

  struct alignas(kCacheLineSize) Padded {
    T value;
  };

  PerThread& More() {
    PerThread* more = more_.load(std::memory_order_acquire);
    if (more != nullptr) return *more;
    auto made = std::make_unique<PerThread>();
    return more_.compare_exchange_strong(more, made.get()) ? *made.release()
                                                           : *more;
  }

  std::array<std::unique_ptr<Padded>, kGroupSize> items_;
  std::atomic<PerThread*> more_ = nullptr;
};

// One more owner of `object`, whose copies are counted on a cache line apart.
template <typename T>
std::shared_ptr<T> WithOwnCount(const std::shared_ptr<T>& object) {
  struct alignas(kCacheLineSize) Owner {
    std::shared_ptr<T> object;
  };
  return {std::make_shared<Owner>(Owner{object}), object.get()};
}

// A shared_ptr that many threads copy at once, each with a count of its own.
template <typename T>
class ThreadShared {
 public:
  // `object` is not null.
  explicit ThreadShared(std::shared_ptr<T> object)
      : object_(std::move(object)) {}

  const std::shared_ptr<T>& original() const { return object_; }

  // The calling thread's. Copies of it may go anywhere, and outlive this.
  const std::shared_ptr<T>& Local() const {
    std::shared_ptr<T>& local = locals_.Local();
    if (local == nullptr) [[unlikely]]
      local = WithOwnCount(object_);
    return local;
  }

 private:
  const std::shared_ptr<T> object_;
  mutable PerThread<std::shared_ptr<T>> locals_;
};

// Serves as a std::shared_mutex whose readers write to different cache lines.
// Some pairs of readers do exclude each other, so keep reads short and flat.
class ReadMostlyMutex {
 public:
  void lock();
  void unlock();
  void lock_shared() { OwnStripe().lock(); }
  void unlock_shared() { OwnStripe().unlock(); }

 private:
  struct Stripe {
    std::mutex mutex;
    // Not alignas, which would spread to every class that holds one.
    std::array<char, kCacheLineSize> padding;
  };

  std::mutex& OwnStripe() {
    return stripes_[ThreadNumber::Get() % stripes_.size()].mutex;
  }

  std::array<Stripe, 16> stripes_;
};

}  // namespace unified

#endif  // UNIFIED_API_SRC_CORE_SYSTEM_PER_THREAD_H_
