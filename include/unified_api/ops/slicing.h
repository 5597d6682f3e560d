// Indexing as in NumPy. Everything here throws Error.
//
//   x[0], x[-1], x[i]                  x[0], x[-1], x[i]  (i: a scalar tensor)
//   x[Slice(1, 3)]                     x[1:3]
//   x[{kAll, Slice(2, kOpen)}]         x[:, 2:]
//   x[Slice(kOpen, kOpen, -1)]         x[::-1]
//   x[{kEllipsis, 0, kNewAxis}]        x[..., 0, None]
//
// A range is clipped to its axis; a position outside it is an error.

#ifndef UNIFIED_API_OPS_SLICING_H_
#define UNIFIED_API_OPS_SLICING_H_

#include <concepts>
#include <cstdint>
#include <optional>
#include <utility>

#include "absl/types/span.h"
#include "unified_api/operand.h"
#include "unified_api/source_location.h"
#include "unified_api/tensor.h"

namespace unified {

namespace internal {
class EncodedIndex;
}  // namespace internal

// One item between the brackets of Tensor::operator[]. The tensors in one index
// are scalars, either all int32 or all int64.
class Index {
 public:
  enum class Mark : uint8_t { kAll, kNewAxis, kEllipsis };

  // NOLINTBEGIN(google-explicit-constructor): made from what the user writes.
  // A position, which removes its axis. A negative one counts from the end.
  template <std::integral T>
  Index(T position, SourceLocation location = SourceLocation::Current())
      : kind_(Kind::kPosition), begin_(position), location_(location) {}
  Index(Tensor position, SourceLocation location = SourceLocation::Current());
  Index(Mark mark, SourceLocation location = SourceLocation::Current());
  // NOLINTEND(google-explicit-constructor)

 private:
  enum class Kind : uint8_t { kPosition, kRange, kNewAxis, kEllipsis };

  friend Index Slice(std::optional<Operand> begin, std::optional<Operand> end,
                     Operand step, SourceLocation location);
  friend class internal::EncodedIndex;

  Kind kind_;
  std::optional<Operand> begin_;
  std::optional<Operand> end_;
  Operand step_ = 1;
  SourceLocation location_;
};

// A whole axis.
inline constexpr Index::Mark kAll = Index::Mark::kAll;
// A new axis of size 1.
inline constexpr Index::Mark kNewAxis = Index::Mark::kNewAxis;
// As many whole axes as the other items leave over.
inline constexpr Index::Mark kEllipsis = Index::Mark::kEllipsis;
// An end of a Slice that reaches as far as the axis does.
inline constexpr std::nullopt_t kOpen = std::nullopt;

// The positions from `begin` towards `end`, which is left out, `step` apart.
Index Slice(std::optional<Operand> begin, std::optional<Operand> end,
            Operand step = 1,
            SourceLocation location = SourceLocation::Current());

// What `x[{...}]` does, for an index that is put together at run time.
Tensor StridedSlice(const Operand& x, absl::Span<const Index> indices);

// A copy of `x` in which `x[{indices...}]` is replaced by `value`, which
// broadcasts to that: `UpdateSlice(x, {kAll, 0}, 1)`.
Tensor UpdateSlice(const Operand& x, absl::Span<const Index> indices,
                   const Operand& value);

// The gradient of indexing a tensor of `shape`: zeros, with `dy` at `indices`.
Tensor StridedSliceGrad(const Ints& shape, absl::Span<const Index> indices,
                        const Operand& dy);

// The block of `x` that has `size[i]` positions along axis i, from `begin[i]`.
// It must lie within `x`; a size of -1 reaches to the end of the axis.
Tensor SliceBlock(const Operand& x, const Ints& begin, const Ints& size);

}  // namespace unified

#endif  // UNIFIED_API_OPS_SLICING_H_
