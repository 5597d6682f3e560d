// The threads that the library starts, as guests in their host's process.

#ifndef UNIFIED_API_SRC_CORE_SYSTEM_OWN_THREAD_H_
#define UNIFIED_API_SRC_CORE_SYSTEM_OWN_THREAD_H_

#include <signal.h>  // NOLINT(modernize-deprecated-headers): for POSIX's part.

#include <atomic>
#include <functional>
#include <thread>

namespace unified {

// While it lives, this thread takes no signal that is sent to the process, nor
// do the threads that it starts, ever. Else one of them could be given what the
// host has blocked in its own threads, to read it with sigwait.
class SignalsBlocked {
 public:
  SignalsBlocked();
  SignalsBlocked(const SignalsBlocked&) = delete;
  SignalsBlocked& operator=(const SignalsBlocked&) = delete;
  ~SignalsBlocked();

 private:
  sigset_t callers_;
};

// A thread that begins in the default floating-point mode, and knows that the
// child of a fork does not have it.
class OwnThread {
 public:
  // A thread that runs the host's own tasks should have the host's mask, since
  // the programs that those start inherit it.
  enum class Signals : bool { kBlocked, kInherited };

  // Throws std::system_error if the system has no thread to give.
  explicit OwnThread(std::function<void()> body,
                     Signals signals = Signals::kBlocked);
  OwnThread(const OwnThread&) = delete;
  OwnThread& operator=(const OwnThread&) = delete;
  // Joins it, unless it is lost or detached.
  ~OwnThread();

  // Whether it was left behind by a fork. What it had locked, or waited on,
  // must then be neither used nor destroyed.
  bool is_lost() const {
    return forks_before_ != forks.load(std::memory_order_relaxed);
  }
  bool is_this_thread() const {
    return thread_.get_id() == std::this_thread::get_id();
  }
  void Detach() { thread_.detach(); }

 private:
  // That lie between this process and the one that loaded the library.
  static inline constinit std::atomic<int> forks = 0;
  static const bool kCountsForks;

  const int forks_before_ = forks;
  std::thread thread_;
};

}  // namespace unified

#endif  // UNIFIED_API_SRC_CORE_SYSTEM_OWN_THREAD_H_
