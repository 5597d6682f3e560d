// How much a graph, a file or an op may ask for.
//
//   Runtime runtime({.limits = {.memory_bytes = 1 << 30, .run_time = 5s}});

#ifndef UNIFIED_API_LIMITS_H_
#define UNIFIED_API_LIMITS_H_

#include <chrono>
#include <cstdint>

namespace unified {

// An op is held to the limits of the context that runs it. Tracing, loading and
// parsing are held to those of the thread's newest Runtime or ContextScope of
// an eager context, or else to the defaults.
//
// What would pass a limit is refused, with a message that names the limit. The
// code is InvalidArgument for `rank`, DeadlineExceeded for `run_time`, and else
// ResourceExhausted. The runtime goes on working.
//
// A field that is 0 takes its default. The environment variable UNIFIED_LIMITS,
// as in "memory_bytes=2G,run_time=30s", replaces the defaults that it names.
struct Limits {
  // The axes of one tensor. The default, 254, is TensorFlow's, and the most.
  int64_t rank = 0;
  // One tensor with the text of its strings, or one list. By default 64 GiB.
  int64_t tensor_bytes = 0;
  // The host memory that tensors, lists, tables and kernels hold at one time,
  // in the whole process. By default 7/8 of the memory of the machine, or of
  // the process's control group if that has less.
  int64_t memory_bytes = 0;
  // Of one graph or function, also once its calls are inlined. By default
  // 16,777,216.
  int64_t nodes = 0;
  // Levels of branches and loops in a function, and of attributes in
  // attributes. Lists in lists count only where they are added up or zeroed, as
  // for a gradient. By default 100.
  int64_t nesting = 0;
  // Calls in calls, recursive or not. By default 16,384. Whatever this and
  // `nesting` allow, what the thread's stack has no room for is refused.
  int64_t call_depth = 0;
  // Of one op or call, with all that it calls. By default `max()`, which is no
  // limit. Any other costs each op about a microsecond.
  std::chrono::milliseconds run_time = {};

  // Those that this thread is held to, with no field left at 0.
  static const Limits& Current();

  friend bool operator==(const Limits&, const Limits&) = default;
};

}  // namespace unified

#endif  // UNIFIED_API_LIMITS_H_
