// Windows that slide over images: what convolutions, pools and patches share.

#ifndef UNIFIED_API_SRC_OPS_NN_WINDOW_H_
#define UNIFIED_API_SRC_OPS_NN_WINDOW_H_

#include <cstdint>
#include <string_view>

#include "absl/container/inlined_vector.h"
#include "absl/status/statusor.h"
#include "absl/types/span.h"
#include "core/op_context.h"
#include "core/program/view.h"
#include "unified_api/shape.h"

namespace unified {

// The order of an image's axes: [batch, spatial..., channels], or [batch,
// channels, spatial...]. Rules and lowerings work in the former.
class ImageLayout {
 public:
  // From the attribute "data_format"; channels come last if there is none.
  ImageLayout(const OpContext& op, int spatial_rank);

  int spatial_rank() const { return spatial_rank_; }
  int rank() const { return spatial_rank_ + 2; }

  // The sizes of an image with its channels last; all kAny if its rank is
  // unknown. Fails, calling the image `name`, if it has another rank.
  absl::StatusOr<Dims> ToChannelsLast(const Shape& image,
                                      std::string_view name) const;
  Shape FromChannelsLast(const Dims& dims) const;
  View ToChannelsLast(const View& image) const;
  View FromChannelsLast(const View& image) const;

  // An attribute with a positive number for each axis, such as "strides" or
  // "ksize", with the channels' last.
  absl::StatusOr<Dims> ReadPerAxis(const OpContext& op,
                                   std::string_view attr) const;
  // The spatial part of such an attribute, whose other numbers must be 1.
  absl::StatusOr<Dims> ReadSpatial(const OpContext& op,
                                   std::string_view attr) const;

  // Where the axes of a channels-last image lie in this layout.
  Dims ChannelsLastOrder() const;

 private:
  int spatial_rank_;
  bool channels_first_;
};

// Along one axis, tap t of window i lies at i * stride + t * dilation - before.
// With an `input` and `taps` that are known, nothing is kAny, and positions up
// to `before + input + after` are far from overflowing. A stride or dilation
// that has no effect is 1, so no product of one with an index overflows either.
struct WindowAxis {
  int64_t input;
  int64_t taps;
  int64_t stride;
  int64_t dilation;
  int64_t before;
  int64_t after;
  // The number of windows.
  int64_t output;
};

// One for each spatial axis.
using Windows = absl::InlinedVector<WindowAxis, 3>;

// Lays windows of `taps` per spatial axis over `image`, whose channels are
// last. Sizes may be kAny. It reads and checks the op's "strides", "padding"
// and, if the op has them, "explicit_paddings" and `dilations_attr`.
absl::StatusOr<Windows> PlaceWindows(
    const OpContext& op, const ImageLayout& layout,
    absl::Span<const int64_t> image, absl::Span<const int64_t> taps,
    std::string_view dilations_attr = "dilations");

// With SAME padding and strides longer than the windows, part of an axis is
// never read. TensorFlow's Conv3D, MaxPool3D and AvgPool3D put half of that
// part before the first window; its other ops, their gradients included, put it
// all after the last. Cuts that half off the channels-last `image`, if it is a
// volume, and makes `windows` describe the rest.
View WithWindowsCentered(const OpContext& op, View image, Windows& windows);

// [batch, the number of windows along each axis..., channels].
Dims WindowedDims(int64_t batch, const Windows& windows, int64_t channels);

}  // namespace unified

#endif  // UNIFIED_API_SRC_OPS_NN_WINDOW_H_
