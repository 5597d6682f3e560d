// Makes the n-th call on the file system go wrong. A program that has this
// stands in for those functions of the C library.

#ifndef UNIFIED_API_TESTS_SAFETY_FAULTS_FAILING_CALLS_H_
#define UNIFIED_API_TESTS_SAFETY_FAULTS_FAILING_CALLS_H_

#include <cstdint>
#include <functional>

namespace unified {

enum class CallFault : uint8_t {
  // Any one call fails with EIO, even a stat or a close.
  kOnce,
  // Every call that changes the disk fails with ENOSPC, from this one on.
  kFullDisk,
  // A call that a signal can interrupt fails with EINTR.
  kInterrupted,
  // A read or a write does only half of what it is asked to.
  kShort,
  // The process is killed before a call that changes the disk, or in a write.
  kKilled,
  // The plan's `meanwhile` runs before an open or a read.
  kOvertaken,
};

struct CallPlan {
  CallFault fault;
  // How many calls that the fault could hit come before it.
  int64_t spared;
  std::function<void()> meanwhile = {};
  // As on NFS, two names cannot be exchanged.
  bool lacks_exchange = false;
};

// It affects only the thread that makes it, on which fsync then does nothing.
class FailingCalls {
 public:
  explicit FailingCalls(CallPlan plan);
  FailingCalls(const FailingCalls&) = delete;
  FailingCalls& operator=(const FailingCalls&) = delete;
  ~FailingCalls();

  // Whether the last one's fault has come.
  static bool HasHit();

 private:
  CallPlan plan_;
};

int CountOpenDescriptors();

}  // namespace unified

#endif  // UNIFIED_API_TESTS_SAFETY_FAULTS_FAILING_CALLS_H_
