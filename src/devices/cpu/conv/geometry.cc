#include "devices/cpu/conv/geometry.h"

#include <cstdint>

namespace unified::conv {

Geometry::Geometry(const ConvPrimitive& conv, const Step& step) {
  const bool forward = conv.result == ConvResult::kOutput;
  const View& input = step.inputs[0];
  const View& filter = forward ? step.inputs[1] : step.outputs[0];
  const View& output = forward ? step.outputs[0] : step.inputs[1];
  spatial_rank = input.rank() - 2;
  element_size = static_cast<int64_t>(ElementSize(input.dtype));
  batch = input.dims.front();
  inputs = filter.dims[spatial_rank];
  groups = input.dims.back() / inputs;
  outputs = output.dims.back() / groups;
  Axis* const axes[] = {&z, &y, &x};
  for (int i = 0; i < spatial_rank; ++i) {
    *axes[3 - spatial_rank + i] = {input.dims[i + 1],  filter.dims[i],
                                   output.dims[i + 1], conv.strides[i],
                                   conv.dilations[i],  conv.padding[i]};
  }
}

}  // namespace unified::conv
