#include "devices/gpu/kernels/accumulator.h"

#include <algorithm>
#include <bit>
#include <cstdint>
#include <string>

#include "absl/strings/str_cat.h"
#include "absl/strings/substitute.h"
#include "devices/gpu/kernels/elements.h"
#include "devices/gpu/kernels/launch.h"

namespace unified::gpu {
namespace {

using enum ReduceOp;

// $0 combines a and x, and $1 combines a and b.
constexpr const char* kPlain = R"(typedef T Partial;
INLINE Partial Start() { return IDENTITY; }
INLINE Partial Take(Partial a, T x, idx position) { return $0; }
INLINE Partial Join(Partial a, Partial b) { return $1; }
INLINE T ValueOf(Partial a) { return a; }
)";

// $0 is the value of x, and $1 the comparison that a winner passes.
constexpr const char* kPositioned =
    R"(typedef struct { T value; idx position; } Partial;
INLINE Partial Start() {
  const Partial a = {IDENTITY, 0};
  return a;
}
INLINE Partial Take(Partial a, T x, idx position) {
  const T value = $0;
  if (value $1 a.value) { a.value = value; a.position = position; }
  return a;
}
INLINE Partial Join(Partial a, Partial b) {
  if (b.value $1 a.value || (b.value == a.value && b.position < a.position)) {
    a.value = b.value;
    a.position = b.position;
  }
  return a;
}
)";

// $0 is the value of x.
constexpr const char* kScaled =
    R"(typedef struct { T fraction; i64 exponent; } Partial;
INLINE T Flush(T x) { return $0; }
INLINE Partial Scaled(T x, i64 exponent) {
  int more = 0;
  Partial a;
  a.fraction = frexp(x, &more);
  a.exponent = exponent + more;
  return a;
}
INLINE Partial Start() {
  const Partial a = {1, 0};
  return a;
}
INLINE Partial Join(Partial a, Partial b) {
  return Scaled(a.fraction * b.fraction, a.exponent + b.exponent);
}
INLINE Partial Take(Partial a, T x, idx position) {
  return Join(a, Scaled(Flush(x), 0));
}
INLINE T ValueOf(Partial a) {
  return Flush(ldexp(a.fraction, (int)MAX(MIN(a.exponent, 2000), -2000)));
}
)";

std::string IdentityOf(ReduceOp op, DType dtype) {
  if (op == kSum) return "0";
  if (op == kProd) return "1";
  const bool seeks_greatest = op == kMax || op == kArgMax;
  if (IsFloating(dtype) && !FindsPosition(op)) {
    return seeks_greatest ? "-INFINITY" : "INFINITY";
  }
  return seeks_greatest ? Lowest(dtype) : Highest(dtype);
}

std::string DefineElement(ReduceOp op, DType dtype) {
  return absl::Substitute("typedef $0 T;\n#define IDENTITY ((T)$1)\n",
                          StorageType(dtype), IdentityOf(op, dtype));
}

}  // namespace

DType AccumulatedType(ReduceOp op, DType dtype) {
  if (op != kSum && op != kProd) return dtype;
  switch (dtype) {
    case kInt8:
      return kUInt8;
    case kInt16:
      return kUInt16;
    case kInt32:
      return kUInt32;
    case kInt64:
      return kUInt64;
    default:
      return dtype;
  }
}

std::string DefineAccumulator(ReduceOp op, DType dtype) {
  if (FindsPosition(op)) {
    return DefineElement(op, dtype) +
           absl::Substitute(kPositioned, Flushed(dtype, Widened(dtype, "x")),
                            op == kArgMax ? ">" : "<");
  }
  const MapOp combine = op == kSum    ? MapOp::kAdd
                        : op == kProd ? MapOp::kMul
                        : op == kMax  ? MapOp::kMaximum
                                      : MapOp::kMinimum;
  ElementFunctions functions;
  const Expression a = {"a", dtype, true};
  const Expression take = functions.Apply(combine, dtype, {a, {"x", dtype}});
  const Expression join =
      functions.Apply(combine, dtype, {a, {"b", dtype, true}});
  return absl::StrCat(DefineElement(op, dtype), functions.definitions(),
                      absl::Substitute(kPlain, take.text, join.text));
}

std::string DefineScaledProduct(DType dtype) {
  return DefineElement(kProd, dtype) +
         absl::Substitute(kScaled, Flushed(dtype, "x"));
}

int TeamSize(int64_t wanted, int64_t across) {
  // A warp's worth of teams side by side read whole lines of the cache.
  constexpr int64_t kWarp = 32;
  const auto teams =
      std::bit_ceil(static_cast<unsigned>(std::min(across, kWarp)));
  return static_cast<int>(std::bit_ceil(
      static_cast<unsigned>(std::min<int64_t>(wanted, kGroupSize / teams))));
}

}  // namespace unified::gpu
