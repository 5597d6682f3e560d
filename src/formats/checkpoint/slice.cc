#include "formats/checkpoint/slice.h"

#include <algorithm>
#include <bit>
#include <cstring>
#include <ostream>
#include <vector>

#include "absl/functional/function_ref.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_split.h"
#include "core/shapes.h"
#include "core/status.h"

namespace unified {
namespace {

// Keys are in an encoding whose bytes sort as its values do.

void AppendOrderedCount(uint64_t value, std::string& key) {
  const int size = (static_cast<int>(std::bit_width(value)) + 7) / 8;
  key += static_cast<char>(size);
  for (int i = size - 1; i >= 0; --i)
    key += static_cast<char>(value >> (8 * i));
}

void AppendOrderedString(std::string_view text, std::string& key) {
  for (const char c : text) {
    key += c;
    if (c == '\0' || c == '\xff') key += static_cast<char>(~c);
  }
  key.append("\0\1", 2);
}

// Big-endian in as few bytes as will do, with one leading bit flipped for each.
void AppendOrderedInt(int64_t value, std::string& key) {
  const auto magnitude = static_cast<uint64_t>(value < 0 ? ~value : value);
  const int size = static_cast<int>(std::bit_width(magnitude)) / 7 + 1;
  for (int i = 0; i < size; ++i) {
    const int shift = std::min(8 * (size - 1 - i), 63);
    const int flipped = std::clamp(size - 8 * i, 0, 8);
    key += static_cast<char>((value >> shift) ^ (0xff00 >> flipped));
  }
}

// The position of `point` among the row-major elements of `box`.
int64_t OffsetIn(const Box& box, const Dims& point) {
  int64_t offset = 0;
  for (size_t axis = 0; axis < point.size(); ++axis) {
    offset = offset * box.sizes[axis] + point[axis] - box.starts[axis];
  }
  return offset;
}

// Calls `visit` with the first point and the length of each row of `box`.
void ForEachRow(const Box& box,
                absl::FunctionRef<void(const Dims&, int64_t)> visit) {
  const int rank = static_cast<int>(box.sizes.size());
  const int64_t row = rank == 0 ? 1 : box.sizes.back();
  Dims point = box.starts;
  for (int64_t left = box.num_elements(); left > 0; left -= row) {
    visit(point, row);
    for (int axis = rank - 2; axis >= 0; --axis) {
      if (++point[axis] < box.starts[axis] + box.sizes[axis]) break;
      point[axis] = box.starts[axis];
    }
  }
}

// Sets `count` bits from `first` on, and tells whether any was set before.
bool SetBits(std::vector<uint64_t>& words, int64_t first, int64_t count) {
  uint64_t seen = 0;
  while (count > 0) {
    const int64_t width = std::min(count, 64 - first % 64);
    const uint64_t mask = ~uint64_t{0} >> (64 - width) << (first % 64);
    seen |= words[first / 64] & mask;
    words[first / 64] |= mask;
    first += width;
    count -= width;
  }
  return seen != 0;
}

bool ParseExtent(const std::string& text,
                 proto::TensorSliceProto::Extent& extent) {
  if (text == "-") return true;
  const std::vector<std::string> numbers = absl::StrSplit(text, ',');
  int64_t start = 0;
  int64_t length = 0;
  if (numbers.size() != 2 || !absl::SimpleAtoi(numbers[0], &start) ||
      !absl::SimpleAtoi(numbers[1], &length) || length <= 0) {
    return false;
  }
  extent.set_start(start);
  extent.set_length(length);
  return true;
}

}  // namespace

std::ostream& operator<<(std::ostream& out, const Box& box) {
  out << '[';
  for (size_t axis = 0; axis < box.starts.size(); ++axis) {
    out << (axis > 0 ? "," : "") << box.starts[axis] << ':'
        << box.starts[axis] + box.sizes[axis];
  }
  return out << ']';
}

std::optional<Box> Intersection(const Box& a, const Box& b) {
  Box both;
  for (size_t axis = 0; axis < a.starts.size(); ++axis) {
    const int64_t start = std::max(a.starts[axis], b.starts[axis]);
    const int64_t end = std::min(a.starts[axis] + a.sizes[axis],
                                 b.starts[axis] + b.sizes[axis]);
    if (start >= end) return std::nullopt;
    both.starts.push_back(start);
    both.sizes.push_back(end - start);
  }
  return both;
}

std::optional<int64_t> ContiguousOffset(const Box& inner, const Box& outer) {
  if (Intersection(inner, outer) != inner) return std::nullopt;
  Dims last = inner.starts;
  for (size_t axis = 0; axis < last.size(); ++axis) {
    last[axis] += inner.sizes[axis] - 1;
  }
  const int64_t first = OffsetIn(outer, inner.starts);
  if (OffsetIn(outer, last) - first + 1 != inner.num_elements()) {
    return std::nullopt;
  }
  return first;
}

std::optional<Box> FindOverlap(absl::Span<const Box> boxes, const Box& whole) {
  if (boxes.size() < 2) return std::nullopt;
  // Comparing each box with each other one would take quadratic time.
  std::vector<uint64_t> taken(whole.num_elements() / 64 + 1);
  for (const Box& box : boxes) {
    bool overlaps = false;
    if (const std::optional<int64_t> offset = ContiguousOffset(box, whole)) {
      overlaps = SetBits(taken, *offset, box.num_elements());
    } else {
      ForEachRow(box, [&](const Dims& point, int64_t length) {
        overlaps |= SetBits(taken, OffsetIn(whole, point), length);
      });
    }
    for (const Box* other = boxes.data(); overlaps && other != &box; ++other) {
      if (std::optional<Box> both = Intersection(*other, box)) return both;
    }
  }
  return std::nullopt;
}

void CopyBox(const Box& part, const Array& from, const Box& from_box, Array& to,
             const Box& to_box) {
  const size_t size = ElementSize(from.dtype());
  ForEachRow(part, [&](const Dims& point, int64_t length) {
    const int64_t source = OffsetIn(from_box, point);
    const int64_t target = OffsetIn(to_box, point);
    if (from.dtype() == kString) {
      std::copy_n(&from.values<std::string>()[source], length,
                  &to.mutable_values<std::string>()[target]);
    } else {
      std::memcpy(static_cast<char*>(to.mutable_data()) + target * size,
                  static_cast<const char*>(from.data()) + source * size,
                  length * size);
    }
  });
}

TensorSlice TensorSlice::Whole(const Shape& shape) {
  TensorSlice slice{shape, Box::Whole(shape), {}};
  for (int axis = 0; axis < shape.rank(); ++axis) slice.extents.add_extent();
  return slice;
}

absl::StatusOr<TensorSlice> TensorSlice::FromProto(
    const proto::TensorSliceProto& message, const Shape& shape) {
  if (message.extent_size() != shape.rank()) {
    return InvalidArgument("a slice of rank ", message.extent_size(),
                           " does not fit the shape ", shape);
  }
  Box box = Box::Whole(shape);
  for (int axis = 0; axis < shape.rank(); ++axis) {
    const auto& extent = message.extent(axis);
    if (extent.has_length_case() == extent.HAS_LENGTH_NOT_SET) continue;
    if (extent.start() < 0 || extent.length() < 0 ||
        extent.length() > shape[axis] - extent.start()) {
      return InvalidArgument("a slice of length ", extent.length(), " from ",
                             extent.start(), " does not fit axis ", axis,
                             " of the shape ", shape);
    }
    box.starts[axis] = extent.start();
    box.sizes[axis] = extent.length();
  }
  return TensorSlice{shape, std::move(box), message};
}

absl::StatusOr<TensorSlice> TensorSlice::Parse(std::string_view text) {
  const std::string whole(text);
  const std::vector<std::string> words = absl::StrSplit(whole, ' ');
  bool is_valid = words.size() >= 2;
  Dims dims(words.size() - 1);
  for (size_t axis = 0; is_valid && axis < dims.size(); ++axis) {
    is_valid = absl::SimpleAtoi(words[axis], &dims[axis]) && dims[axis] >= 0;
  }
  proto::TensorSliceProto message;
  const std::vector<std::string> extents =
      absl::StrSplit(words.back(), ':', absl::SkipEmpty());
  for (const std::string& extent : extents) {
    is_valid = is_valid && ParseExtent(extent, *message.add_extent());
  }
  if (!is_valid) {
    return InvalidArgument(
        "a slice is given as the whole shape and then START,LENGTH or - for "
        "each axis, as in '4 6 0,2:-', but this one is ",
        Quoted(text));
  }
  const Shape shape(std::move(dims));
  UNIFIED_RETURN_IF_ERROR(CheckShape(shape));
  return FromProto(message, shape);
}

std::string TensorSlice::Key(std::string_view name) const {
  std::string key;
  AppendOrderedCount(0, key);
  AppendOrderedString(name, key);
  AppendOrderedCount(extents.extent_size(), key);
  for (const auto& extent : extents.extent()) {
    const bool is_whole = extent.has_length_case() == extent.HAS_LENGTH_NOT_SET;
    AppendOrderedInt(extent.start(), key);
    AppendOrderedInt(is_whole ? -1 : extent.length(), key);
  }
  return key;
}

}  // namespace unified
