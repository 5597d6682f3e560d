// The parts in which a partitioned variable is stored.

#ifndef UNIFIED_API_SRC_FORMATS_CHECKPOINT_SLICE_H_
#define UNIFIED_API_SRC_FORMATS_CHECKPOINT_SLICE_H_

#include <cstdint>
#include <iosfwd>
#include <optional>
#include <string>
#include <string_view>

#include "absl/status/statusor.h"
#include "absl/types/span.h"
#include "unified/proto/checkpoint.pb.h"
#include "unified_api/array.h"
#include "unified_api/shape.h"

namespace unified {

// A block of a tensor: where it starts on each axis, and how far it goes.
struct Box {
  static Box Whole(const Shape& shape) {
    return {Dims(shape.rank(), 0), shape.dims()};
  }

  int64_t num_elements() const { return Shape(sizes).num_elements(); }
  friend bool operator==(const Box&, const Box&) = default;

  Dims starts;
  Dims sizes;
};

// Prints as "[0:2,4:8]".
std::ostream& operator<<(std::ostream& out, const Box& box);

// Nothing if they have no element in common.
std::optional<Box> Intersection(const Box& a, const Box& b);

// Where `inner` starts among the row-major elements of `outer`, if it lies
// within that and its elements follow each other there.
std::optional<int64_t> ContiguousOffset(const Box& inner, const Box& outer);

// A part that two of `boxes` have, if there is one. They must lie within
// `whole` and not be empty. It takes a bit for each element of that.
std::optional<Box> FindOverlap(absl::Span<const Box> boxes, const Box& whole);

// Copies `part` from the elements of one box to those of another. It must lie
// in both and not be empty.
void CopyBox(const Box& part, const Array& from, const Box& from_box, Array& to,
             const Box& to_box);

// A box as files and ops give it. An axis may be "all of it", and a slice is
// stored under a key that tells this from the same range in numbers.
struct TensorSlice {
  // "All of it" on each axis.
  static TensorSlice Whole(const Shape& shape);
  // Fails unless the slice lies within `shape`.
  static absl::StatusOr<TensorSlice> FromProto(
      const proto::TensorSliceProto& message, const Shape& shape);
  // Reads what the ops take: "4 6 0,2:-" is two rows of a 4 by 6 matrix.
  static absl::StatusOr<TensorSlice> Parse(std::string_view text);

  // The key of this slice of the tensor `name`. It starts with a null byte.
  std::string Key(std::string_view name) const;

  // Of the whole tensor.
  Shape shape;
  Box box;
  proto::TensorSliceProto extents;
};

}  // namespace unified

#endif  // UNIFIED_API_SRC_FORMATS_CHECKPOINT_SLICE_H_
