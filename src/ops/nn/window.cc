#include "ops/nn/window.h"

#include <algorithm>
#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "core/status.h"

namespace unified {
namespace {

// Bounds a window's extent and each pad. Sums of a few of these and of a size
// that CheckShape accepts cannot overflow.
constexpr int64_t kMaxExtent = int64_t{1} << 60;

Dims Reordered(absl::Span<const int64_t> values, const Dims& order) {
  Dims result;
  for (const int64_t axis : order) result.push_back(values[axis]);
  return result;
}

Dims Inverse(const Dims& order) {
  Dims inverse(order.size());
  for (int64_t i = 0; i < std::ssize(order); ++i) inverse[order[i]] = i;
  return inverse;
}

// A pair for each axis of a channels-last image; zeros unless they are given.
absl::StatusOr<Dims> ReadPads(const OpContext& op, const ImageLayout& layout) {
  const auto& pads = op.attr<std::vector<int64_t>>("explicit_paddings");
  const int count = 2 * layout.rank();
  if (op.attr<std::string>("padding") != "EXPLICIT") {
    if (pads.empty()) return Dims(count, 0);
    return InvalidArgument("explicit_paddings is [", Join(pads),
                           "], but the padding is not EXPLICIT");
  }
  const auto in_range = [](int64_t n) { return n >= 0 && n <= kMaxExtent; };
  if (std::ssize(pads) != count ||
      !std::all_of(pads.begin(), pads.end(), in_range)) {
    return InvalidArgument("explicit_paddings must have ", count,
                           " numbers from 0 to 2^60, but is [", Join(pads),
                           "]");
  }
  Dims result;
  for (const int64_t axis : layout.ChannelsLastOrder()) {
    result.insert(result.end(), {pads[2 * axis], pads[(2 * axis) + 1]});
  }
  if ((result[0] | result[1] | result[count - 2] | result[count - 1]) != 0) {
    return InvalidArgument(
        "the batch and the channels cannot be padded, but explicit_paddings "
        "is [",
        Join(pads), "]");
  }
  return result;
}

// From the first tap to the last; kAny if the taps are unknown.
absl::StatusOr<int64_t> Extent(const WindowAxis& axis) {
  if (axis.taps == kAny) return kAny;
  if (axis.taps < 1) return InvalidArgument("a window cannot be empty");
  if (axis.taps - 1 > kMaxExtent / axis.dilation) {
    return InvalidArgument("a window of ", axis.taps, " with dilation ",
                           axis.dilation, " is too large");
  }
  return ((axis.taps - 1) * axis.dilation) + 1;
}

void PadToSame(WindowAxis& axis, int64_t extent) {
  axis.before = axis.after = kAny;
  if (axis.input == kAny) return;
  axis.output = axis.input == 0 ? 0 : ((axis.input - 1) / axis.stride) + 1;
  if (extent == kAny) return;
  const int64_t last = std::max<int64_t>(axis.output - 1, 0) * axis.stride;
  const int64_t total = std::max<int64_t>(last + extent - axis.input, 0);
  axis.before = total / 2;
  axis.after = total - axis.before;
}

// As in TensorFlow, a window that is too large by less than two strides gives
// an empty result, and not an error.
absl::Status CountWindows(WindowAxis& axis, int64_t extent) {
  if (axis.input == kAny || extent == kAny) return absl::OkStatus();
  const int64_t padded = axis.before + axis.input + axis.after;
  if ((extent - padded) / axis.stride >= 2) {
    return InvalidArgument("a window that spans ", extent,
                           " does not fit in a size of ", padded,
                           padded > axis.input ? ", padding included" : "");
  }
  axis.output = padded < extent ? 0 : ((padded - extent) / axis.stride) + 1;
  return absl::OkStatus();
}

}  // namespace

ImageLayout::ImageLayout(const OpContext& op, int spatial_rank)
    : spatial_rank_(spatial_rank),
      channels_first_(op.attr<std::string>("data_format").starts_with("NC")) {}

Dims ImageLayout::ChannelsLastOrder() const {
  Dims order;
  for (int axis = 0; axis < rank(); ++axis) order.push_back(axis);
  if (channels_first_) {
    std::rotate(order.begin() + 1, order.begin() + 2, order.end());
  }
  return order;
}

absl::StatusOr<Dims> ImageLayout::ToChannelsLast(const Shape& image,
                                                 std::string_view name) const {
  if (!image.has_rank()) return Dims(rank(), kAny);
  if (image.rank() != rank()) {
    return InvalidArgument(name, " must have rank ", rank(), ", but has shape ",
                           image);
  }
  return Reordered(image.dims(), ChannelsLastOrder());
}

Shape ImageLayout::FromChannelsLast(const Dims& dims) const {
  return Shape(Reordered(dims, Inverse(ChannelsLastOrder())));
}

View ImageLayout::ToChannelsLast(const View& image) const {
  return Permute(image, ChannelsLastOrder());
}

View ImageLayout::FromChannelsLast(const View& image) const {
  return Permute(image, Inverse(ChannelsLastOrder()));
}

absl::StatusOr<Dims> ImageLayout::ReadPerAxis(const OpContext& op,
                                              std::string_view attr) const {
  const auto& values = op.attr<std::vector<int64_t>>(attr);
  if (std::ssize(values) != rank() ||
      *std::min_element(values.begin(), values.end()) < 1) {
    return InvalidArgument(attr, " must have ", rank(),
                           " positive numbers, but is [", Join(values), "]");
  }
  return Reordered(values, ChannelsLastOrder());
}

absl::StatusOr<Dims> ImageLayout::ReadSpatial(const OpContext& op,
                                              std::string_view attr) const {
  UNIFIED_ASSIGN_OR_RETURN(const Dims values, ReadPerAxis(op, attr));
  if (values.front() != 1 || values.back() != 1) {
    return InvalidArgument(
        attr, " must be 1 for the batch and the channels, but is [",
        Join(op.attr<std::vector<int64_t>>(attr)), "]");
  }
  return Dims(values.begin() + 1, values.end() - 1);
}

absl::StatusOr<Windows> PlaceWindows(const OpContext& op,
                                     const ImageLayout& layout,
                                     absl::Span<const int64_t> image,
                                     absl::Span<const int64_t> taps,
                                     std::string_view dilations_attr) {
  UNIFIED_ASSIGN_OR_RETURN(const Dims strides,
                           layout.ReadSpatial(op, "strides"));
  Dims dilations(layout.spatial_rank(), 1);
  if (op.attrs().Find(dilations_attr) != nullptr) {
    UNIFIED_ASSIGN_OR_RETURN(dilations, layout.ReadSpatial(op, dilations_attr));
  }
  UNIFIED_ASSIGN_OR_RETURN(const Dims pads, ReadPads(op, layout));
  const bool same = op.attr<std::string>("padding") == "SAME";
  Windows windows;
  for (int i = 0; i < layout.spatial_rank(); ++i) {
    WindowAxis axis = {.input = image[i + 1],
                       .taps = taps[i],
                       .stride = strides[i],
                       .dilation = dilations[i],
                       .before = pads[(2 * i) + 2],
                       .after = pads[(2 * i) + 3],
                       .output = kAny};
    UNIFIED_ASSIGN_OR_RETURN(const int64_t extent, Extent(axis));
    if (same) {
      PadToSame(axis, extent);
    } else {
      UNIFIED_RETURN_IF_ERROR(CountWindows(axis, extent));
    }
    if (axis.output == 0 || axis.output == 1) axis.stride = 1;
    if (axis.taps == 1) axis.dilation = 1;
    windows.push_back(axis);
  }
  return windows;
}

View WithWindowsCentered(const OpContext& op, View image, Windows& windows) {
  if (windows.size() != 3 || op.attr<std::string>("padding") != "SAME") {
    return image;
  }
  for (int i = 0; i < 3; ++i) {
    WindowAxis& axis = windows[i];
    const int64_t read = ((axis.output - 1) * axis.stride) +
                         ((axis.taps - 1) * axis.dilation) + 1;
    const int64_t skipped = std::max<int64_t>(axis.input - read, 0) / 2;
    axis.input -= skipped;
    image = SliceAxis(image, i + 1, skipped, axis.input);
  }
  return image;
}

Dims WindowedDims(int64_t batch, const Windows& windows, int64_t channels) {
  Dims dims = {batch};
  for (const WindowAxis& axis : windows) dims.push_back(axis.output);
  dims.push_back(channels);
  return dims;
}

}  // namespace unified
