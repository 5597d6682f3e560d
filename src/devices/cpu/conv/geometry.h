// The sizes of a convolution, and which taps meet the input where.

#ifndef UNIFIED_API_SRC_DEVICES_CPU_CONV_GEOMETRY_H_
#define UNIFIED_API_SRC_DEVICES_CPU_CONV_GEOMETRY_H_

#include <algorithm>
#include <cstdint>

#include "core/program/primitives.h"
#include "core/rounding.h"

namespace unified::conv {

// From `begin` up to, but not including, `end`, which is never the smaller.
struct Range {
  int64_t size() const { return end - begin; }

  int64_t begin;
  int64_t end;
};

struct Axis {
  int64_t Position(int64_t window, int64_t tap) const {
    return (window * stride) + (tap * dilation) - padding;
  }
  bool IsInside(int64_t position) const {
    return position >= 0 && position < input;
  }
  // Those that meet the input, and not its padding.
  Range WindowsInside(int64_t tap) const {
    return Inside(Position(0, tap), stride, output);
  }

  // Which of `count` positions, `step` apart, are inside.
  Range Inside(int64_t first, int64_t step, int64_t count) const {
    const auto below = [&](int64_t limit) {
      const int64_t distance = std::max<int64_t>(limit - first, 0);
      return std::min(count,
                      step == 1 ? distance : DivideRoundingUp(distance, step));
    };
    return {below(0), below(input)};
  }

  int64_t input = 1;
  int64_t taps = 1;
  int64_t output = 1;
  int64_t stride = 1;
  int64_t dilation = 1;
  int64_t padding = 0;
};

// A position along the depth, the height and the width.
struct Point {
  int64_t z;
  int64_t y;
  int64_t x;
};

// The windows that differ only in x.
struct Line {
  int64_t image;
  int64_t z;
  int64_t y;
};

// Every convolution is seen as one with three spatial axes.
struct Geometry {
  Geometry(const ConvPrimitive& conv, const Step& step);

  int64_t taps() const { return z.taps * y.taps * x.taps; }
  int64_t lines() const { return batch * z.output * y.output; }
  int64_t windows() const { return lines() * x.output; }
  int64_t input_pixel_bytes() const { return groups * inputs * element_size; }
  int64_t output_pixel_bytes() const { return groups * outputs * element_size; }
  // From a tap of one window to that of the next, if both are inside.
  int64_t window_step_bytes() const {
    return std::min(x.stride, x.input) * input_pixel_bytes();
  }

  Line LineAt(int64_t index) const {
    return {index / y.output / z.output, index / y.output % z.output,
            index % y.output};
  }
  Line After(Line line) const {
    if (line.y + 1 < y.output) return {line.image, line.z, line.y + 1};
    if (line.z + 1 < z.output) return {line.image, line.z + 1, 0};
    return {line.image + 1, 0, 0};
  }
  Point TapAt(int64_t index) const {
    return {index / x.taps / y.taps, index / x.taps % y.taps, index % x.taps};
  }

  // The offset in bytes of the input's row that these taps of a line meet, or
  // -1 if it is padding.
  int64_t RowOffset(const Line& line, int64_t tap_z, int64_t tap_y) const {
    const int64_t at_z = z.Position(line.z, tap_z);
    const int64_t at_y = y.Position(line.y, tap_y);
    if (!z.IsInside(at_z) || !y.IsInside(at_y)) return -1;
    return ((((line.image * z.input) + at_z) * y.input) + at_y) * x.input *
           input_pixel_bytes();
  }

  int64_t element_size;
  // Of the primitive; the other axes have size 1.
  int spatial_rank;
  int64_t batch;
  int64_t groups;
  // The channels of each group.
  int64_t inputs;
  int64_t outputs;
  Axis z;
  Axis y;
  Axis x;
};

}  // namespace unified::conv

#endif  // UNIFIED_API_SRC_DEVICES_CPU_CONV_GEOMETRY_H_
