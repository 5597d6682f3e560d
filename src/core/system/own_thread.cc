#include "core/system/own_thread.h"

#include <pthread.h>
#include <signal.h>  // NOLINT(modernize-deprecated-headers): for POSIX's part.

#include <functional>
#include <memory>
#include <optional>
#include <thread>
#include <utility>

#include "core/system/float_mode.h"

namespace unified {

SignalsBlocked::SignalsBlocked() {
  sigset_t blocked;
  sigfillset(&blocked);
  // These concern the thread itself, and the host's handlers want them.
  for (const int own :
       {SIGABRT, SIGBUS, SIGFPE, SIGILL, SIGPROF, SIGSEGV, SIGSYS, SIGTRAP}) {
    sigdelset(&blocked, own);
  }
  pthread_sigmask(SIG_BLOCK, &blocked, &callers_);
}

SignalsBlocked::~SignalsBlocked() {
  pthread_sigmask(SIG_SETMASK, &callers_, nullptr);
}

const bool OwnThread::kCountsForks =
    pthread_atfork(nullptr, nullptr, [] { ++forks; }) == 0;

OwnThread::OwnThread(std::function<void()> body, Signals signals) {
  std::optional<SignalsBlocked> blocked;
  if (signals == Signals::kBlocked) blocked.emplace();
  const DefaultFloatMode inherited;
  thread_ = std::thread(std::move(body));
}

OwnThread::~OwnThread() {
  if (is_lost()) {
    // Its id may be another thread's by now, so it cannot even be detached.
    std::construct_at(&thread_);
  } else if (thread_.joinable()) {
    thread_.join();
  }
}

}  // namespace unified
