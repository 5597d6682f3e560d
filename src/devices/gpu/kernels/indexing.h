// From a thread's number to the elements of strided views.

#ifndef UNIFIED_API_SRC_DEVICES_GPU_KERNELS_INDEXING_H_
#define UNIFIED_API_SRC_DEVICES_GPU_KERNELS_INDEXING_H_

#include <cstdint>
#include <optional>
#include <string>

#include "absl/types/span.h"
#include "core/program/view.h"
#include "devices/gpu/kernels/launch.h"

namespace unified::gpu {

// Below so many elements a launch takes longer than its work. One text, for
// views of up to kGenericRank axes, then serves all layouts.
inline constexpr int64_t kFewElements = 8192;
inline constexpr int kGenericRank = 4;

// The greater of a view's number of elements and the distance between its two
// farthest ones.
int64_t ReachOf(const View& view);

// The contiguous axis of a coalesced view, if that is not its last and both are
// long enough for a tiled transposition.
std::optional<int> TransposedAxis(const View& view);

// The most bytes, a power of two up to 16, in which the rows along the last
// axis of `view` can be moved if its address is aligned to as many.
int64_t RowUnit(const View& view);

// The stride along `axis` in units of `unit` bytes.
int64_t StrideIn(int64_t unit, const View& view, int axis);

// A kernel's `idx`: an i32 where that suffices, as GPUs emulate 64 bits.
class IndexType {
 public:
  // For indices and offsets up to `reach`, with 2^24 to spare.
  explicit IndexType(int64_t reach);

  bool is_wide() const { return is_wide_; }

  // Of idx, and of these functions of an idx that is not negative:
  //   idx SizeOf(i64 divisor)
  //   idx Quotient(idx x, i64 divisor)
  //   idx TakeRemainder(idx* x, i64 divisor)   Leaves the quotient in *x.
  std::string definitions() const;
  // The argument with which they divide by `size` > 0. For an i32 they multiply
  // and shift.
  int64_t Divisor(int64_t size) const;

 private:
  bool is_wide_;
};

// Row-major positions in `dims`. The text depends on the rank alone.
class Coordinates {
 public:
  // Puts axes of size 1 in front, up to `min_rank`, and adds the sizes to the
  // arguments as size1, size2 and so on.
  Coordinates(absl::Span<const int64_t> dims, int min_rank, IndexType index,
              LaunchSpec& spec);

  int rank() const { return rank_; }

  // Statements that declare the coordinates c0, c1... of element `number`.
  std::string Declare(const std::string& number) const;
  // An expression of the offset at those coordinates. It adds `strides`, which
  // belong to the last axes, to the arguments under `name`.
  std::string Offset(const std::string& name, absl::Span<const int64_t> strides,
                     LaunchSpec& spec) const;

 private:
  int rank_;
};

}  // namespace unified::gpu

#endif  // UNIFIED_API_SRC_DEVICES_GPU_KERNELS_INDEXING_H_
