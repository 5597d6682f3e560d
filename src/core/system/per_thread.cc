#include "core/system/per_thread.h"

#include <pthread.h>

#include <algorithm>
#include <cstddef>
#include <mutex>
#include <utility>
#include <vector>

namespace unified {
namespace {

struct Numbers {
  // Never destroyed, as threads may end after main has.
  static Numbers& Global() {
    static auto* const numbers = new Numbers;
    return *numbers;
  }

  std::mutex mutex;
  std::vector<bool> is_taken;
};

}  // namespace

// Frees the number when its thread ends. A key's destructor runs after those of
// all thread_local objects, which may still ask for the number.
class ThreadNumber::Lease {
 public:
  // Without a key, the thread keeps its number for good.
  static void Begin() {
    static const Lease lease;
    if (lease.has_key_) pthread_setspecific(lease.key_, &lease);
  }

 private:
  Lease() : has_key_(pthread_key_create(&key_, End) == 0) {}

  static void End(void* /*lease*/) {
    Numbers& numbers = Numbers::Global();
    const std::lock_guard lock(numbers.mutex);
    numbers.is_taken[std::exchange(number, kNone)] = false;
  }

  pthread_key_t key_ = {};
  bool has_key_;
};

size_t ThreadNumber::Take() {
  {
    auto& [mutex, is_taken] = Numbers::Global();
    const std::lock_guard lock(mutex);
    const size_t lowest =
        std::find(is_taken.begin(), is_taken.end(), false) - is_taken.begin();
    if (lowest == is_taken.size()) is_taken.push_back(false);
    is_taken[lowest] = true;
    number = lowest;
  }
  Lease::Begin();
  return number;
}

void ReadMostlyMutex::lock() {
  for (Stripe& stripe : stripes_) stripe.mutex.lock();
}

void ReadMostlyMutex::unlock() {
  for (Stripe& stripe : stripes_) stripe.mutex.unlock();
}

}  // namespace unified
