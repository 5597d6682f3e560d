// The threads of a parallel device.

#ifndef UNIFIED_API_SRC_PARALLEL_REPLICA_THREADS_H_
#define UNIFIED_API_SRC_PARALLEL_REPLICA_THREADS_H_

#include <atomic>
#include <condition_variable>
#include <cstdint>
#include <deque>
#include <memory>
#include <mutex>

#include "absl/status/status.h"
#include "core/system/own_thread.h"
#include "parallel/parallel_call.h"

namespace unified {

// One thread per replica. They run one call at a time, in the order given, and
// never wait for anybody to take a result. Thread-safe.
class ReplicaThreads {
 public:
  // `on_cpus` of the replicas compute on the CPU.
  ReplicaThreads(int count, int on_cpus) : count_(count), on_cpus_(on_cpus) {}
  ReplicaThreads(const ReplicaThreads&) = delete;
  ReplicaThreads& operator=(const ReplicaThreads&) = delete;
  // All calls must have been joined.
  ~ReplicaThreads();

  // Starts the threads if need be. Fails on one of them, which would wait for
  // itself.
  absl::Status Add(std::shared_ptr<ParallelCall> call);

  // Waits for the calls that have been added so far, or until the thread's
  // CancellationScope ends. The thread of any device's replica does not wait,
  // since those calls may be waiting for it.
  absl::Status AwaitCalls();

 private:
  void Serve(int replica);
  // It takes no lock, which a lost thread may hold.
  absl::Status CheckHasThreads() const;

  const int count_;
  const int on_cpus_;

  std::mutex mutex_;
  std::condition_variable changed_;
  std::condition_variable call_removed_;
  std::deque<OwnThread> threads_;
  // Set once they have begun to start.
  std::atomic<const OwnThread*> first_thread_ = nullptr;
  std::deque<std::shared_ptr<ParallelCall>> calls_;
  // How many calls have been removed, and how many threads are through with the
  // next.
  uint64_t num_removed_ = 0;
  int num_through_ = 0;
  bool is_stopping_ = false;
};

}  // namespace unified

#endif  // UNIFIED_API_SRC_PARALLEL_REPLICA_THREADS_H_
