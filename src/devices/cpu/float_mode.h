// The floating-point mode that kernels run in: denormal inputs and results are
// zero, as in TensorFlow; rounding is to nearest; nothing traps.

#ifndef UNIFIED_API_SRC_DEVICES_CPU_FLOAT_MODE_H_
#define UNIFIED_API_SRC_DEVICES_CPU_FLOAT_MODE_H_

#include <cstdint>

#if defined(__x86_64__)
#include <xmmintrin.h>
#endif

namespace unified {

// EnterKernelFloatMode sets that mode on this thread and returns the one before
// it, for RestoreFloatMode. Other processors than these keep their mode.
#if defined(__x86_64__)

inline uint64_t EnterKernelFloatMode() {
  constexpr unsigned kRaisedFlags = 0x003F;
  constexpr unsigned kDenormalsAreZero = 0x0040;
  constexpr unsigned kMaskAllTraps = 0x1F80;
  constexpr unsigned kFlushToZero = 0x8000;
  const unsigned before = _mm_getcsr();
  _mm_setcsr((before & kRaisedFlags) | kDenormalsAreZero | kMaskAllTraps |
             kFlushToZero);
  return before;
}

inline void RestoreFloatMode(uint64_t mode) {
  _mm_setcsr(static_cast<unsigned>(mode));
}

#elif defined(__aarch64__)

inline void RestoreFloatMode(uint64_t mode) {
  asm volatile("msr fpcr, %0" : : "r"(mode) : "memory");
}

inline uint64_t EnterKernelFloatMode() {
  constexpr uint64_t kFlushToZero = uint64_t{1} << 24;
  uint64_t before = 0;
  asm volatile("mrs %0, fpcr" : "=r"(before));
  RestoreFloatMode(kFlushToZero);
  return before;
}

#else

inline uint64_t EnterKernelFloatMode() { return 0; }
inline void RestoreFloatMode(uint64_t /*mode*/) {}

#endif

}  // namespace unified

#endif  // UNIFIED_API_SRC_DEVICES_CPU_FLOAT_MODE_H_
