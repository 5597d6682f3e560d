#include "core/system/quiet_writes.h"

#include <cerrno>
#include <csignal>
#include <ctime>
#include <initializer_list>

namespace unified {

QuietWrites::QuietWrites() {
  sigemptyset(&blocked_);
  for (const int signal : {SIGPIPE, SIGXFSZ}) sigaddset(&blocked_, signal);
  sigset_t before;
  pthread_sigmask(SIG_BLOCK, &blocked_, &before);
  for (const int signal : {SIGPIPE, SIGXFSZ}) {
    if (sigismember(&before, signal) == 1) sigdelset(&blocked_, signal);
  }
}

QuietWrites::~QuietWrites() {
  const int error = errno;
  const timespec no_wait = {};
  while (sigtimedwait(&blocked_, nullptr, &no_wait) > 0) {
  }
  pthread_sigmask(SIG_UNBLOCK, &blocked_, nullptr);
  errno = error;
}

}  // namespace unified
