// The instruction sets that CPU kernels are compiled for, and the way to pick
// one at run time.
//
// A source file compiles its vector code once per target by having Highway
// include it again and again:
//
//     #include "devices/cpu/scale.h"
//     #include "devices/cpu/simd.h"
//
//     #undef HWY_TARGET_INCLUDE
//     #define HWY_TARGET_INCLUDE "devices/cpu/scale.cc"
//     #include "hwy/foreach_target.h"  // Before any other Highway header.
//     #include "hwy/highway.h"
//
//     HWY_BEFORE_NAMESPACE();
//     namespace unified::HWY_NAMESPACE {
//     namespace hn = hwy::HWY_NAMESPACE;
//     void Scale(float* x, int64_t count) { ... }
//     }
//     HWY_AFTER_NAMESPACE();
//
//     #if HWY_ONCE
//     namespace unified {
//     ScaleFn ScaleFor(SimdTarget target) {
//       return UNIFIED_SIMD_SELECT(target, Scale);
//     }
//     }
//     #endif
//
// Include ordinary headers before HWY_BEFORE_NAMESPACE, or their inline
// functions would be compiled for an instruction set that the machine may lack.
// For the same reason a target's namespace holds no variable that needs code to
// initialise it. Highway's own dispatch is not used, since it needs libhwy and
// allows only one choice per process.

#ifndef UNIFIED_API_SRC_DEVICES_CPU_SIMD_H_
#define UNIFIED_API_SRC_DEVICES_CPU_SIMD_H_

#include <cstdint>
#include <memory>
#include <string_view>
#include <vector>

#include "absl/status/statusor.h"

namespace unified {

// Every target has vectors of a size that is fixed when it is compiled.
enum class SimdTarget : uint8_t {
  // 128 bits without fused multiply-add: SSSE3 on x86-64, and whatever Highway
  // offers on processors other than x86-64 and AArch64.
  kBaseline,
  kAvx2,
  kAvx512,
  kNeon,
};

// "baseline", "AVX2", "AVX-512" or "NEON".
std::string_view SimdTargetName(SimdTarget target);

// The targets that this build has and this machine runs, the fastest last.
std::vector<SimdTarget> SupportedSimdTargets();

// The supported target of that name, in which case and hyphens do not count.
// An empty name stands for the fastest.
absl::StatusOr<SimdTarget> FindSimdTarget(std::string_view name);

}  // namespace unified

// The address of the function or variable `name` as compiled for `target`,
// which must be supported. For use in the namespace around the targets' own.
#if defined(UNIFIED_API_BASELINE_SIMD_ONLY)
#define UNIFIED_SIMD_SELECT(target, name) \
  (static_cast<void>(target), std::addressof(N_SSSE3::name))
#elif defined(__x86_64__)
#define UNIFIED_SIMD_SELECT(target, name)                     \
  ((target) == ::unified::SimdTarget::kAvx512 ? &N_AVX3::name \
   : (target) == ::unified::SimdTarget::kAvx2 ? &N_AVX2::name \
                                              : &N_SSSE3::name)
#else
#define UNIFIED_SIMD_SELECT(target, name) \
  (static_cast<void>(target), std::addressof(HWY_STATIC_DISPATCH(name)))
#endif

#endif  // UNIFIED_API_SRC_DEVICES_CPU_SIMD_H_
