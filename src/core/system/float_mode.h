// The floating-point mode that the library computes in, whatever its caller's
// is: rounding is to nearest, and nothing traps.

#ifndef UNIFIED_API_SRC_CORE_SYSTEM_FLOAT_MODE_H_
#define UNIFIED_API_SRC_CORE_SYSTEM_FLOAT_MODE_H_

#include <cstdint>

namespace unified {

enum class Denormals : uint8_t { kKeep, kFlush };

// EnterFloatMode sets that mode on this thread and returns the one before it,
// for RestoreFloatMode. Other processors than these keep their mode.
#if defined(__x86_64__)

// The x87 has a mode of its own, which long double and the C library's printf
// and strtod obey. The result holds MXCSR, the x87's control word and its
// flags.
namespace x87 {

inline constexpr uint16_t kDefaultControl = 0x037F;
inline constexpr uint16_t kFlags = 0x003F;

inline uint16_t RaisedFlags() {
  uint16_t status = 0;
  asm volatile("fnstsw %0" : "=a"(status) : : "memory");
  return status & kFlags;
}

void SetMode(uint16_t control, uint16_t flags);

}  // namespace x87

inline uint64_t EnterFloatMode(Denormals denormals) {
  constexpr uint32_t kRaisedFlags = 0x003F;
  constexpr uint32_t kMaskAllTraps = 0x1F80;
  constexpr uint32_t kFlushInputsAndResults = 0x8040;
  uint32_t before = 0;
  uint16_t control = 0;
  asm volatile("stmxcsr %0; fnstcw %1" : "=m"(before), "=m"(control));
  const uint16_t flags = x87::RaisedFlags();
  const uint32_t wanted =
      (before & kRaisedFlags) | kMaskAllTraps |
      (denormals == Denormals::kFlush ? kFlushInputsAndResults : 0);
  if (wanted != before) asm volatile("ldmxcsr %0" : : "m"(wanted) : "memory");
  if (control != x87::kDefaultControl) [[unlikely]] {
    x87::SetMode(x87::kDefaultControl, 0);
  }
  return before | (uint64_t{control} << 32) | (uint64_t{flags} << 48);
}

inline void RestoreFloatMode(uint64_t mode) {
  const auto before = static_cast<uint32_t>(mode);
  const auto control = static_cast<uint16_t>(mode >> 32);
  const auto flags = static_cast<uint16_t>(mode >> 48);
  asm volatile("ldmxcsr %0" : : "m"(before) : "memory");
  if (control != x87::kDefaultControl || x87::RaisedFlags() != flags) {
    x87::SetMode(control, flags);
  }
}

#elif defined(__aarch64__)

// The mode holds the control register and, above it, the raised flags.
inline void RestoreFloatMode(uint64_t mode) {
  asm volatile("msr fpcr, %0; msr fpsr, %1"
               :
               : "r"(mode & 0xFFFFFFFF), "r"(mode >> 32)
               : "memory");
}

inline uint64_t EnterFloatMode(Denormals denormals) {
  constexpr uint64_t kFlushToZero = uint64_t{1} << 24;
  uint64_t control = 0;
  uint64_t flags = 0;
  asm volatile("mrs %0, fpcr; mrs %1, fpsr" : "=r"(control), "=r"(flags));
  const uint64_t wanted = denormals == Denormals::kFlush ? kFlushToZero : 0;
  if (wanted != control)
    asm volatile("msr fpcr, %0" : : "r"(wanted) : "memory");
  return control | (flags << 32);
}

#else

inline uint64_t EnterFloatMode(Denormals /*denormals*/) { return 0; }
inline void RestoreFloatMode(uint64_t /*mode*/) {}

#endif

// For code outside the kernels that computes, compares, prints or parses
// floating-point numbers. Denormals are kept, even inside a host kernel.
class DefaultFloatMode {
 public:
  DefaultFloatMode() : callers_(EnterFloatMode(Denormals::kKeep)) {}
  DefaultFloatMode(const DefaultFloatMode&) = delete;
  DefaultFloatMode& operator=(const DefaultFloatMode&) = delete;
  ~DefaultFloatMode() { RestoreFloatMode(callers_); }

 private:
  uint64_t callers_;
};

// A compiler may move arithmetic out of such a scope, unless its operands come
// from memory and its result goes there. This passes one through memory.
template <typename T>
T InThisFloatMode(T value) {
  asm volatile("" : "+m"(value) : : "memory");
  return value;
}

}  // namespace unified

#endif  // UNIFIED_API_SRC_CORE_SYSTEM_FLOAT_MODE_H_
