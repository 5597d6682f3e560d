#include "core/per_thread.h"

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

constinit thread_local bool has_leased = false;

}  // namespace

// Frees the number when its thread ends.
class ThreadNumber::Lease {
 public:
  Lease() = default;
  Lease(const Lease&) = delete;
  Lease& operator=(const Lease&) = delete;
  ~Lease() {
    Numbers& numbers = Numbers::Global();
    const std::lock_guard lock(numbers.mutex);
    numbers.is_taken[std::exchange(number, kNone)] = false;
  }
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
  // If a destructor asks after the lease has ended, it keeps the new number.
  if (!std::exchange(has_leased, true)) {
    thread_local const Lease lease;
  }
  return number;
}

void ReadMostlyMutex::lock() {
  for (Stripe& stripe : stripes_) stripe.mutex.lock();
}

void ReadMostlyMutex::unlock() {
  for (Stripe& stripe : stripes_) stripe.mutex.unlock();
}

}  // namespace unified
