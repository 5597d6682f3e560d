// Resizing and cutting images, which are [batch, height, width, channels], and
// choosing among boxes. Everything here throws Error.
//
//   Tensor small =
//       ResizeBilinear(photos, {224, 224}, {.half_pixel_centers = true});

#ifndef UNIFIED_API_OPS_IMAGES_H_
#define UNIFIED_API_OPS_IMAGES_H_

#include <cstdint>
#include <limits>

#include "unified_api/operand.h"
#include "unified_api/ops/window.h"
#include "unified_api/tensor.h"

namespace unified {

// By default, new pixel i lies at old pixel i * old size / new size. At most
// one of these may be set.
struct ResizeOptions {
  // The first pixels coincide, and so do the last.
  bool align_corners = false;
  // The outer edges coincide, as in most image libraries and tf.image.resize.
  bool half_pixel_centers = false;
};

// `size` is the new height and width, each from 1 to 2^24. The first keeps the
// dtype, and the others give floats. None of them smooths before it reduces.
Tensor ResizeNearestNeighbor(const Operand& images, const Ints& size,
                             const ResizeOptions& options = {});
Tensor ResizeBilinear(const Operand& images, const Ints& size,
                      const ResizeOptions& options = {});
Tensor ResizeBicubic(const Operand& images, const Ints& size,
                     const ResizeOptions& options = {});

// The gradient of a resize's input, from that of its output and with its
// options. `images` gives only the old size and the result's dtype.
Tensor ResizeNearestNeighborGrad(const Operand& gradient, const Ints& old_size,
                                 const ResizeOptions& options = {});
Tensor ResizeBilinearGrad(const Operand& gradient, const Operand& images,
                          const ResizeOptions& options = {});
Tensor ResizeBicubicGrad(const Operand& gradient, const Operand& images,
                         const ResizeOptions& options = {});

struct CropOptions {
  // Whether to copy the nearest pixel, instead of interpolating among four.
  bool nearest = false;
  // What lies outside the image.
  float extrapolation_value = 0;
};

// Cuts each of the float `boxes` out of the image that `box_images` numbers,
// and gives floats, [boxes, size..., channels]. A box is {top, left, bottom,
// right}, where 0 is the first pixel and 1 the last; a reversed one flips its
// crop.
Tensor CropAndResize(const Operand& images, const Operand& boxes,
                     const Ints& box_images, const Ints& size,
                     const CropOptions& options = {});

struct PatchOptions {
  // The distance between neighbouring patches.
  Spatial strides = 1;
  // kSame pads with zeros.
  PaddingRule padding = kValid;
  // The distance between neighbouring pixels of a patch.
  Spatial dilations = 1;
};

// Gives [batch, rows, columns, height * width * channels]: each patch of `size`
// pixels, flattened.
Tensor ExtractImagePatches(const Operand& images, const Spatial& size,
                           const PatchOptions& options = {});

struct SuppressionOptions {
  // A box is dropped if its intersection with a chosen one, over their union,
  // is greater.
  Operand iou_threshold = 0.5;
  // A box is dropped unless its score is greater.
  Operand score_threshold = -std::numeric_limits<float>::infinity();
  // If positive, it replaces `iou_threshold`: each chosen box multiplies the
  // scores of the others by exp(-iou^2 / (2 * sigma)).
  Operand soft_sigma = 0;
  // Whether zeros fill the results up to `max_count`, which fixes their shape.
  bool pad = false;
};

struct SuppressionResult {
  Tensor indices;
  Tensor scores;
  // How many boxes were chosen.
  Tensor count;
};

// Chooses up to `max_count` of the `boxes`, which are rows {y1, x1, y2, x2} of
// opposite corners. The best score goes first, and of equal ones the earliest.
// The op is NonMaxSuppressionV5.
SuppressionResult NonMaxSuppression(const Operand& boxes, const Operand& scores,
                                    const Operand& max_count,
                                    const SuppressionOptions& options = {});

}  // namespace unified

#endif  // UNIFIED_API_OPS_IMAGES_H_
