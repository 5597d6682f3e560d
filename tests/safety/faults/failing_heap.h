// Makes operator new, or the start of a thread, fail. A program that has this
// has its own operator new.

#ifndef UNIFIED_API_TESTS_SAFETY_FAULTS_FAILING_HEAP_H_
#define UNIFIED_API_TESTS_SAFETY_FAULTS_FAILING_HEAP_H_

#include <pthread.h>

#include <cstddef>
#include <cstdint>

namespace unified {

// While it lasts, all threads together get `granted` more allocations of at
// least `least_size` bytes, and then none. Smaller ones never fail.
class FailingHeap {
 public:
  explicit FailingHeap(int64_t granted = 0, size_t least_size = 0);
  FailingHeap(const FailingHeap&) = delete;
  FailingHeap& operator=(const FailingHeap&) = delete;
  ~FailingHeap();

  // Whether the last one has refused anything.
  static bool HasRefused();
};

// While it lasts no thread starts, since no stack is to be had.
class FailingThreads {
 public:
  FailingThreads();
  FailingThreads(const FailingThreads&) = delete;
  FailingThreads& operator=(const FailingThreads&) = delete;
  ~FailingThreads();

 private:
  pthread_attr_t usual_;
};

}  // namespace unified

#endif  // UNIFIED_API_TESTS_SAFETY_FAULTS_FAILING_HEAP_H_
