#include "tests/safety/faults/failing_calls.h"

#include <fcntl.h>
#include <sys/syscall.h>
#include <sys/types.h>
#include <unistd.h>

#include <cerrno>
#include <csignal>
#include <cstddef>
#include <cstdint>
#include <filesystem>
#include <iterator>
#include <utility>

namespace unified {
namespace {

// What is true of a call.
constexpr unsigned kChangesDisk = 1;
constexpr unsigned kInterruptible = 2;
constexpr unsigned kMovesBytes = 4;
constexpr unsigned kOpensOrReads = 8;

constinit thread_local CallPlan* call_plan = nullptr;
constinit thread_local bool has_fault_hit = false;

bool IsDue(unsigned traits) {
  if (call_plan == nullptr) return false;
  unsigned needed = 0;
  switch (call_plan->fault) {
    case CallFault::kOnce:
      break;
    case CallFault::kFullDisk:
    case CallFault::kKilled:
      needed = kChangesDisk;
      break;
    case CallFault::kInterrupted:
      needed = kInterruptible;
      break;
    case CallFault::kShort:
      needed = kMovesBytes;
      break;
    case CallFault::kOvertaken:
      needed = kOpensOrReads;
      break;
  }
  if ((traits & needed) != needed) return false;
  const int64_t left = call_plan->spared--;
  const bool is_due =
      left == 0 || (left < 0 && call_plan->fault == CallFault::kFullDisk);
  has_fault_hit |= is_due;
  return is_due;
}

// `call` takes the number of bytes to move.
template <typename Call>
int64_t Intercept(unsigned traits, Call call, size_t size = 0) {
  if (!IsDue(traits)) return call(size);
  switch (call_plan->fault) {
    case CallFault::kShort:
      return call((size + 1) / 2);
    case CallFault::kOvertaken: {
      CallPlan* const plan = std::exchange(call_plan, nullptr);
      plan->meanwhile();
      call_plan = plan;
      return call(size);
    }
    case CallFault::kKilled:
      if ((traits & kMovesBytes) != 0) call(size / 2);
      raise(SIGKILL);
      break;
    case CallFault::kOnce:
      errno = EIO;
      break;
    case CallFault::kFullDisk:
      errno = ENOSPC;
      break;
    case CallFault::kInterrupted:
      errno = EINTR;
      break;
  }
  return -1;
}

template <typename... Arguments>
int SystemCall(unsigned traits, int number, Arguments... arguments) {
  return static_cast<int>(Intercept(
      traits, [&](size_t /*size*/) { return syscall(number, arguments...); }));
}

}  // namespace

FailingCalls::FailingCalls(CallPlan plan) : plan_(std::move(plan)) {
  has_fault_hit = false;
  call_plan = &plan_;
}

FailingCalls::~FailingCalls() { call_plan = nullptr; }

bool FailingCalls::HasHit() { return has_fault_hit; }

int CountOpenDescriptors() {
  return static_cast<int>(
      std::distance(std::filesystem::directory_iterator("/proc/self/fd"), {}));
}

// The linker knows each by its label. That also displaces a sanitizer's own.
#pragma GCC visibility push(default)
namespace stand_ins {

int Open(const char* path, int flags, mode_t mode) __asm__("open");
int Close(int file) __asm__("close");
ssize_t Read(int file, void* bytes, size_t size) __asm__("read");
ssize_t ReadAt(int file, void* bytes, size_t size, off_t at) __asm__("pread");
ssize_t Write(int file, const void* bytes, size_t size) __asm__("write");
int Sync(int file) __asm__("fsync");
int Lock(int file, int how) __asm__("flock");
int Stat(const char* path, void* info) __asm__("stat");
int StatLink(const char* path, void* info) __asm__("lstat");
int StatOpen(int file, void* info) __asm__("fstat");
int MakeFolder(const char* path, mode_t mode) __asm__("mkdir");
int Link(const char* from, const char* to) __asm__("link");
int UnlinkAt(int folder, const char* path, int flags) __asm__("unlinkat");
int Unlink(const char* path) __asm__("unlink");
int RenameAt(int from_folder, const char* from, int to_folder, const char* to,
             unsigned flags) __asm__("renameat2");
int Rename(const char* from, const char* to) __asm__("rename");

int Open(const char* path, int flags, mode_t mode) {
  const unsigned traits = (flags & O_CREAT) != 0 ? kChangesDisk : kOpensOrReads;
  return SystemCall(traits | kInterruptible, SYS_openat, AT_FDCWD, path, flags,
                    mode);
}

// As in Linux, it is closed even if that fails.
int Close(int file) {
  const int64_t result = syscall(SYS_close, file);
  return static_cast<int>(
      Intercept(0, [&](size_t /*size*/) { return result; }));
}

ssize_t Read(int file, void* bytes, size_t size) {
  return Intercept(
      kInterruptible | kMovesBytes | kOpensOrReads,
      [&](size_t some) { return syscall(SYS_read, file, bytes, some); }, size);
}

ssize_t ReadAt(int file, void* bytes, size_t size, off_t at) {
  return Intercept(
      kInterruptible | kMovesBytes | kOpensOrReads,
      [&](size_t some) { return syscall(SYS_pread64, file, bytes, some, at); },
      size);
}

ssize_t Write(int file, const void* bytes, size_t size) {
  return Intercept(
      kChangesDisk | kInterruptible | kMovesBytes,
      [&](size_t some) { return syscall(SYS_write, file, bytes, some); }, size);
}

int Sync(int file) {
  return static_cast<int>(
      Intercept(kChangesDisk | kInterruptible, [&](size_t /*size*/) {
        return call_plan != nullptr ? 0 : syscall(SYS_fsync, file);
      }));
}

int Lock(int file, int how) {
  return SystemCall(kInterruptible, SYS_flock, file, how);
}

int Stat(const char* path, void* info) {
  return SystemCall(0, SYS_newfstatat, AT_FDCWD, path, info, 0);
}

int StatLink(const char* path, void* info) {
  return SystemCall(0, SYS_newfstatat, AT_FDCWD, path, info,
                    AT_SYMLINK_NOFOLLOW);
}

int StatOpen(int file, void* info) {
  return SystemCall(0, SYS_fstat, file, info);
}

int MakeFolder(const char* path, mode_t mode) {
  return SystemCall(kChangesDisk, SYS_mkdirat, AT_FDCWD, path, mode);
}

int Link(const char* from, const char* to) {
  return SystemCall(kChangesDisk, SYS_linkat, AT_FDCWD, from, AT_FDCWD, to, 0);
}

int UnlinkAt(int folder, const char* path, int flags) {
  return SystemCall(kChangesDisk, SYS_unlinkat, folder, path, flags);
}

int Unlink(const char* path) { return UnlinkAt(AT_FDCWD, path, 0); }

int RenameAt(int from_folder, const char* from, int to_folder, const char* to,
             unsigned flags) {
  if (flags != 0 && call_plan != nullptr && call_plan->lacks_exchange) {
    errno = EINVAL;
    return -1;
  }
  return SystemCall(kChangesDisk, SYS_renameat2, from_folder, from, to_folder,
                    to, flags);
}

int Rename(const char* from, const char* to) {
  return RenameAt(AT_FDCWD, from, AT_FDCWD, to, 0);
}

}  // namespace stand_ins
#pragma GCC visibility pop

}  // namespace unified
