// Lets threads that run kernels side by side leave each other their cores.

#ifndef UNIFIED_API_SRC_DEVICES_CPU_FELLOW_CALLERS_H_
#define UNIFIED_API_SRC_DEVICES_CPU_FELLOW_CALLERS_H_

namespace unified {

// How many other threads run kernels whenever this one does. A ThreadPool lends
// it that many workers fewer. Results do not depend on it.
inline constinit thread_local int fellow_callers = 0;

}  // namespace unified

#endif  // UNIFIED_API_SRC_DEVICES_CPU_FELLOW_CALLERS_H_
