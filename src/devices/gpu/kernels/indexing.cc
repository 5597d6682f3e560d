#include "devices/gpu/kernels/indexing.h"

#include <algorithm>
#include <bit>
#include <cstdint>
#include <cstdlib>
#include <optional>
#include <string>

#include "absl/strings/str_cat.h"

namespace unified::gpu {
namespace {

constexpr int64_t kMaxNarrowReach = (int64_t{1} << 31) - (1 << 24);

// Granlund and Montgomery's method. A divisor has the size in its low half, and
// in its high half the multiplier less 2^32.
constexpr const char* kNarrowDivision = R"(typedef i32 idx;
INLINE idx SizeOf(i64 divisor) { return (idx)divisor; }
INLINE idx Quotient(idx x, i64 divisor) {
  const int shift = 32 - LeadingZeros((u32)divisor - 1);
  return (idx)((MulHigh((u32)x, (u32)((u64)divisor >> 32)) + (u32)x) >> shift);
}
)";

constexpr const char* kWideDivision = R"(typedef i64 idx;
INLINE idx SizeOf(i64 divisor) { return divisor; }
INLINE idx Quotient(idx x, i64 divisor) { return (idx)((u64)x / (u64)divisor); }
)";

constexpr const char* kRemainder =
    R"(INLINE idx TakeRemainder(idx* x, i64 divisor) {
  const idx whole = *x;
  *x = Quotient(whole, divisor);
  return whole - *x * SizeOf(divisor);
}
)";

}  // namespace

int64_t ReachOf(const View& view) {
  int64_t distance = 0;
  for (int axis = 0; axis < view.rank(); ++axis) {
    distance += (view.dims[axis] - 1) * std::abs(view.strides[axis]);
  }
  return std::max(distance, view.num_elements());
}

std::optional<int> TransposedAxis(const View& view) {
  constexpr int64_t kShortest = 8;
  if (view.dims.back() < kShortest || std::abs(view.strides.back()) <= 1) {
    return std::nullopt;
  }
  for (int axis = 0; axis + 1 < view.rank(); ++axis) {
    if (view.strides[axis] == 1 && view.dims[axis] >= kShortest) return axis;
  }
  return std::nullopt;
}

int64_t RowUnit(const View& view) {
  constexpr int64_t kWidest = 16;
  int64_t bits = view.dims.back();
  for (int axis = 0; axis + 1 < view.rank(); ++axis) {
    if (view.dims[axis] > 1) bits |= view.strides[axis];
  }
  return std::min(
      (bits & -bits) * static_cast<int64_t>(ElementSize(view.dtype)), kWidest);
}

int64_t StrideIn(int64_t unit, const View& view, int axis) {
  if (view.dims[axis] <= 1) return 0;
  return view.strides[axis] * static_cast<int64_t>(ElementSize(view.dtype)) /
         unit;
}

IndexType::IndexType(int64_t reach) : is_wide_(reach > kMaxNarrowReach) {}

std::string IndexType::definitions() const {
  return absl::StrCat(is_wide_ ? kWideDivision : kNarrowDivision, kRemainder);
}

int64_t IndexType::Divisor(int64_t size) const {
  if (is_wide_) return size;
  const auto divisor = static_cast<uint64_t>(size);
  const uint64_t multiplier =
      ((std::bit_ceil(divisor) - divisor) << 32) / divisor + 1;
  return static_cast<int64_t>(multiplier << 32 | divisor);
}

Coordinates::Coordinates(absl::Span<const int64_t> dims, int min_rank,
                         IndexType index, LaunchSpec& spec)
    : rank_(std::max(static_cast<int>(dims.size()), min_rank)) {
  const int added = rank_ - static_cast<int>(dims.size());
  for (int axis = 1; axis < rank_; ++axis) {
    spec.AddInt(absl::StrCat("size", axis),
                index.Divisor(axis < added ? 1 : dims[axis - added]));
  }
}

std::string Coordinates::Declare(const std::string& number) const {
  std::string text = absl::StrCat("idx c0 = ", number, ";\n");
  for (int axis = rank_ - 1; axis > 0; --axis) {
    absl::StrAppend(&text, "const idx c", axis, " = TakeRemainder(&c0, size",
                    axis, ");\n");
  }
  return text;
}

std::string Coordinates::Offset(const std::string& name,
                                absl::Span<const int64_t> strides,
                                LaunchSpec& spec) const {
  const int added = rank_ - static_cast<int>(strides.size());
  std::string text;
  for (int axis = 0; axis < rank_; ++axis) {
    const std::string stride = absl::StrCat(name, "_stride", axis);
    spec.AddInt(stride, axis < added ? 0 : strides[axis - added]);
    absl::StrAppend(&text, axis == 0 ? "(" : " + ", "c", axis, " * (idx)",
                    stride);
  }
  return text + ")";
}

}  // namespace unified::gpu
