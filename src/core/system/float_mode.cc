#include "core/system/float_mode.h"

#include <array>
#include <cstdint>

namespace unified {

#if defined(__x86_64__)

void x87::SetMode(uint16_t control, uint16_t flags) {
  // A flag that is raised and not masked would trap in what follows.
  asm volatile("fnclex; fldcw %0" : : "m"(control) : "memory");
  if (flags == 0) return;
  // Flags can be raised only through the whole environment, which is slow.
  constexpr int kControlWord = 0;
  constexpr int kStatusWord = 1;
  std::array<uint32_t, 7> environment = {};
  asm volatile("fnstenv %0" : "=m"(environment));
  environment[kControlWord] = control;
  environment[kStatusWord] |= flags;
  asm volatile("fldenv %0" : : "m"(environment) : "memory");
}

#endif

}  // namespace unified
