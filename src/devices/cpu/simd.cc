#include "devices/cpu/simd.h"

#include <string>
#include <string_view>
#include <vector>

#include "absl/strings/ascii.h"
#include "core/status.h"

namespace unified {
namespace {

std::string Normalized(std::string_view name) {
  std::string plain;
  for (const char c : name) {
    if (c != '-') plain += absl::ascii_tolower(c);
  }
  return plain;
}

}  // namespace

std::string_view SimdTargetName(SimdTarget target) {
  switch (target) {
    case SimdTarget::kAvx2:
      return "AVX2";
    case SimdTarget::kAvx512:
      return "AVX-512";
    case SimdTarget::kNeon:
      return "NEON";
    case SimdTarget::kBaseline:
      break;
  }
  return "baseline";
}

std::vector<SimdTarget> SupportedSimdTargets() {
#if defined(__x86_64__)
  // These checks include that the operating system saves the wider registers.
  __builtin_cpu_init();
  if (!__builtin_cpu_supports("ssse3")) return {};
#ifdef UNIFIED_API_BASELINE_SIMD_ONLY
  return {SimdTarget::kBaseline};
#endif
  if (!__builtin_cpu_supports("avx2") || !__builtin_cpu_supports("fma") ||
      !__builtin_cpu_supports("bmi2")) {
    return {SimdTarget::kBaseline};
  }
  if (!__builtin_cpu_supports("avx512f") ||
      !__builtin_cpu_supports("avx512vl") ||
      !__builtin_cpu_supports("avx512dq") ||
      !__builtin_cpu_supports("avx512bw")) {
    return {SimdTarget::kBaseline, SimdTarget::kAvx2};
  }
  return {SimdTarget::kBaseline, SimdTarget::kAvx2, SimdTarget::kAvx512};
#elif defined(__aarch64__)
  return {SimdTarget::kNeon};
#else
  return {SimdTarget::kBaseline};
#endif
}

absl::StatusOr<SimdTarget> FindSimdTarget(std::string_view name) {
  const std::vector<SimdTarget> supported = SupportedSimdTargets();
  if (supported.empty()) {
    return FailedPrecondition("the CPU kernels need a processor with SSSE3");
  }
  if (name.empty()) return supported.back();
  std::vector<std::string_view> names;
  for (const SimdTarget target : supported) {
    names.push_back(SimdTargetName(target));
    if (Normalized(names.back()) == Normalized(name)) return target;
  }
  return InvalidArgument("this machine has no instruction set ", Quoted(name),
                         "; it runs ", Join(names));
}

}  // namespace unified
