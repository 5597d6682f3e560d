// Every pixel of the result folds a box of the source's pixels: in a pool its
// window, and in a gradient the windows that hold it. So no two threads write
// to one place, and the order of each sum is fixed.

#include "devices/cpu/pool_kernel.h"

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <vector>

#include "core/rounding.h"
#include "core/status.h"
#include "devices/cpu/pool_loops.h"
#include "devices/cpu/ranges.h"

namespace unified {
namespace {

constexpr bool IsGradient(PoolOp op) {
  return op == PoolOp::kSumGradient || op == PoolOp::kMaxGradient ||
         op == PoolOp::kTiesGradient;
}

// Neighbouring positions along an axis of the source.
struct Span {
  int64_t start;
  int64_t size;
};

struct Axis {
  // What position `i` of the result folds.
  Span SpanOf(int64_t i) const {
    int64_t begin = 0;
    int64_t end = 0;
    if (is_gradient) {
      const int64_t padded = i + padding;
      begin = padded < taps ? 0 : ((padded - taps) / stride) + 1;
      end = (padded / stride) + 1;
    } else {
      begin = (i * stride) - padding;
      end = begin + taps;
    }
    begin = std::clamp<int64_t>(begin, 0, sources);
    return {begin, std::clamp(end, begin, sources) - begin};
  }

  // Away from the edges, results this far apart have spans of one size...
  int64_t result_step() const {
    return is_gradient ? std::min(stride, results) : 1;
  }
  // ...that are this far apart.
  int64_t source_step() const {
    return is_gradient ? 1 : std::min(stride, sources);
  }

  int64_t largest_span() const {
    return std::min(sources,
                    is_gradient ? DivideRoundingUp(taps, stride) : taps);
  }

  bool is_gradient = false;
  int64_t sources = 1;
  int64_t results = 1;
  int64_t taps = 1;
  int64_t stride = 1;
  int64_t padding = 0;
};

// Every pool is seen as one with three spatial axes, counted from the last.
Axis AxisOf(const PoolPrimitive& pool, const Step& step, int from_last) {
  const int axis = static_cast<int>(pool.taps.size()) - 1 - from_last;
  if (axis < 0) return {};
  return {.is_gradient = IsGradient(pool.op),
          .sources = step.inputs[0].dims[axis + 1],
          .results = step.outputs[0].dims[axis + 1],
          .taps = pool.taps[axis],
          .stride = pool.strides[axis],
          .padding = pool.padding[axis]};
}

// `count` results, a step apart, that one call of a loop computes.
struct Series {
  int64_t start;
  int64_t count;
  Span first_span;
};

// Covers the results along `axis` with series of at most `longest`.
std::vector<Series> SplitIntoSeries(const Axis& axis, int64_t longest) {
  std::vector<Series> all;
  const int64_t step = axis.result_step();
  for (int64_t phase = 0; phase < step; ++phase) {
    all.push_back({phase, 1, axis.SpanOf(phase)});
    for (int64_t i = phase + step; i < axis.results; i += step) {
      Series& last = all.back();
      const Span span = axis.SpanOf(i);
      const int64_t moved = span.start - last.first_span.start;
      if (last.count < longest && span.size == last.first_span.size &&
          moved == last.count * axis.source_step()) {
        ++last.count;
      } else {
        all.push_back({i, 1, span});
      }
    }
  }
  // The phases of one stretch of memory then follow each other.
  std::ranges::sort(all, {}, &Series::start);
  return all;
}

class PoolKernel final : public Kernel {
 public:
  PoolKernel(const PoolPrimitive& pool, const Step& step, PoolLoop loop)
      : loop_(loop),
        num_inputs_(static_cast<int>(step.inputs.size())),
        batch_(step.inputs[0].dims.front()),
        channels_(step.inputs[0].dims.back()),
        pixel_bytes_(channels_ *
                     static_cast<int64_t>(ElementSize(step.inputs[0].dtype))),
        z_(AxisOf(pool, step, 2)),
        y_(AxisOf(pool, step, 1)),
        x_(AxisOf(pool, step, 0)),
        merges_pixels_(x_.stride == 1 && pool.op != PoolOp::kArgMax &&
                       pool.op != PoolOp::kMaxGradient),
        series_(SplitIntoSeries(x_, kSeriesBytes / pixel_bytes_)) {}

  absl::Status Run(Device& device, void* const* operands) const override {
    const int64_t per_line = std::ssize(series_);
    const int64_t box_bytes = z_.largest_span() * y_.largest_span() *
                              x_.largest_span() * pixel_bytes_;
    const int64_t series_bytes =
        std::min(box_bytes, kEnoughBytes) * (x_.results / per_line);
    ForEachRange(device, batch_ * z_.results * y_.results * per_line,
                 series_bytes, [&](int64_t begin, int64_t end) {
                   while (begin < end) {
                     const int64_t first = begin % per_line;
                     const int64_t count =
                         std::min(per_line - first, end - begin);
                     Compute(operands, begin / per_line,
                             absl::MakeSpan(series_).subspan(first, count));
                     begin += count;
                   }
                 });
    return absl::OkStatus();
  }

 private:
  // Bounds a series, so that threads can share a long line.
  static constexpr int64_t kSeriesBytes = 32 << 10;
  // More work than this for a pixel makes no difference to how it is shared.
  static constexpr int64_t kEnoughBytes = 1 << 20;

  // A line is the results that differ only in x.
  void Compute(void* const* operands, int64_t line,
               absl::Span<const Series> part) const {
    const int64_t lines = z_.results * y_.results;
    const int64_t image = line / lines;
    line %= lines;
    const Span z = z_.SpanOf(line / y_.results);
    const Span y = y_.SpanOf(line % y_.results);
    const int64_t plane_size = y_.sources * x_.sources;
    const int64_t sources = z_.sources * plane_size;
    const int64_t results = lines * x_.results;
    const auto image_in = [&](int operand, int64_t pixels) {
      return static_cast<std::byte*>(operands[operand]) +
             (image * pixels * pixel_bytes_);
    };
    for (const Series& x : part) {
      loop_({.source = image_in(0, sources),
             .maxima = num_inputs_ > 1 ? image_in(1, sources) : nullptr,
             .image = num_inputs_ > 2 ? image_in(2, results) : nullptr,
             .result = image_in(num_inputs_, results),
             .pixel_size = channels_,
             .channels = merges_pixels_ ? x.count * channels_ : channels_,
             .row_size = x_.sources,
             .plane_size = plane_size,
             .depth = z.size,
             .height = y.size,
             .width = x.first_span.size,
             .count = merges_pixels_ ? 1 : x.count,
             .source_start = (z.start * plane_size) + (y.start * x_.sources) +
                             x.first_span.start,
             .source_step = x_.source_step(),
             .result_start = (line * x_.results) + x.start,
             .result_step = x_.result_step()});
    }
  }

  const PoolLoop loop_;
  const int num_inputs_;
  const int64_t batch_;
  const int64_t channels_;
  const int64_t pixel_bytes_;
  const Axis z_;
  const Axis y_;
  const Axis x_;
  // Whether a series can pass for one wide pixel, which fills the vectors even
  // if there are few channels.
  const bool merges_pixels_;
  const std::vector<Series> series_;
};

}  // namespace

absl::StatusOr<std::unique_ptr<Kernel>> CompilePool(const PoolPrimitive& pool,
                                                    const Step& step,
                                                    SimdTarget target) {
  const DType dtype = step.inputs[0].dtype;
  const PoolLoop loop = PoolLoopFor(pool.op, dtype, target);
  if (loop == nullptr) return Internal("no such pool of ", dtype);
  return std::make_unique<PoolKernel>(pool, step, loop);
}

}  // namespace unified
