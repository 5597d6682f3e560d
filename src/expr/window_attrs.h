// For builders: the options of sliding windows, as TensorFlow's attributes.

#ifndef UNIFIED_API_SRC_EXPR_WINDOW_ATTRS_H_
#define UNIFIED_API_SRC_EXPR_WINDOW_ATTRS_H_

#include <cstdint>
#include <vector>

#include "unified_api/ops/window.h"
#include "unified_api/raw_op.h"

namespace unified {

// A list such as "strides" or "ksize", with 1 for the batch and the channels.
// A wrong count is passed on, for the op to refuse.
std::vector<int64_t> PerAxis(const Spatial& spatial, int spatial_rank,
                             DataFormat format = kChannelsLast);

// Sets "padding", and also "explicit_paddings" and "data_format" unless they
// have their defaults.
void SetPaddingAndFormat(RawOp& op, const Padding& padding, int spatial_rank,
                         DataFormat format = kChannelsLast);

}  // namespace unified

#endif  // UNIFIED_API_SRC_EXPR_WINDOW_ATTRS_H_
