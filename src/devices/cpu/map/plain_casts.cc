#include <cmath>
#include <complex>
#include <limits>
#include <type_traits>

#include "core/dtypes.h"
#include "devices/cpu/map/instruction.h"
#include "devices/cpu/map/plain_loop.h"
#include "unified_api/literal.h"

namespace unified {
namespace {

template <typename To, typename From>
To Saturate(From x) {
  using Limits = std::numeric_limits<To>;
  if (std::isnan(x)) return 0;
  if (x <= static_cast<From>(Limits::min())) return Limits::min();
  // The limit may round up here, but only to the first number out of range.
  if (x >= static_cast<From>(Limits::max())) return Limits::max();
  return static_cast<To>(x);
}

template <typename To, typename From>
To Convert(From x) {
  if constexpr (IsComplex(kDTypeOf<From>) && IsComplex(kDTypeOf<To>)) {
    return To(x);
  } else if constexpr (IsComplex(kDTypeOf<From>)) {
    return Convert<To>(x.real());
  } else if constexpr (IsComplex(kDTypeOf<To>)) {
    return To(static_cast<typename To::value_type>(x));
  } else if constexpr (IsFloating(kDTypeOf<From>) && IsInteger(kDTypeOf<To>)) {
    return Saturate<To>(x);
  } else {
    return static_cast<To>(x);
  }
}

template <Number From>
InstructionFn FindCastFrom(DType to) {
  InstructionFn found = nullptr;
  VisitDType(to, [&]<typename To>(std::type_identity<To>) {
    if constexpr (Number<To>) found = PlainLoop<Convert<To, From>>;
  });
  return found;
}

}  // namespace

InstructionFn FindPlainCast(DType from, DType to) {
  InstructionFn found = nullptr;
  VisitDType(from, [&]<typename From>(std::type_identity<From>) {
    if constexpr (Number<From>) found = FindCastFrom<From>(to);
  });
  return found;
}

}  // namespace unified
