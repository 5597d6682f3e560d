#include "devices/cpu/conv/depthwise.h"

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdint>
#include <memory>

#include "devices/cpu/conv/depthwise_loops.h"
#include "devices/cpu/gemm/blocking.h"
#include "devices/cpu/ranges.h"

namespace unified::conv {
namespace {

// Sums any number of terms, in blocks of a fixed length.
class Summation {
 public:
  Summation(ChannelSumsFn sum, const Geometry& g) : sum_(sum) {
    job_.channels = g.groups;
    job_.input_step = g.window_step_bytes();
  }

  void Start(std::byte* result, int64_t pixels) {
    job_.result = result;
    job_.pixels = pixels;
    job_.accumulate = false;
  }
  void Add(Term term) {
    if (job_.num_terms == gemm::kDepthBlock) Flush();
    terms_[job_.num_terms++] = term;
  }
  // Brings the result up to date.
  void Flush() {
    job_.terms = terms_.data();
    sum_(job_);
    job_.num_terms = 0;
    job_.accumulate = true;
  }

 private:
  ChannelSumsFn sum_;
  ChannelSums job_ = {};
  std::array<Term, gemm::kDepthBlock> terms_;
};

// Terms that lie in the padding are left out.
class DepthwiseKernel final : public Kernel {
 public:
  DepthwiseKernel(const Geometry& geometry, ConvResult result,
                  ChannelSumsFn sum)
      : geometry_(geometry), result_(result), sum_(sum) {}

  absl::Status Run(Device& device, void* const* operands) const override {
    const Geometry& g = geometry_;
    const Operands data = {static_cast<const std::byte*>(operands[0]),
                           static_cast<const std::byte*>(operands[1]),
                           static_cast<std::byte*>(operands[2])};
    if (result_ == ConvResult::kOutput) {
      // A line of the output comes with a few of the input.
      ForEachRange(device, g.lines(), 4 * g.x.output * g.output_pixel_bytes(),
                   [&](int64_t begin, int64_t end) {
                     ComputeLines(data, {begin, end});
                   });
    } else {
      constexpr int64_t kEnoughBytes = 1 << 20;
      ForEachRange(device, g.taps(),
                   std::min(kEnoughBytes, g.windows() * g.output_pixel_bytes()),
                   [&](int64_t begin, int64_t end) {
                     for (int64_t tap = begin; tap < end; ++tap) {
                       ComputeTapGradient(data, tap);
                     }
                   });
    }
    return absl::OkStatus();
  }

 private:
  struct Operands {
    const std::byte* input;
    // The filter, or the output's gradient.
    const std::byte* weights;
    std::byte* result;
  };

  // The windows that are wholly inside along x go together, the others singly.
  void ComputeLines(const Operands& data, Range lines) const {
    const Geometry& g = geometry_;
    const int64_t inside_end = g.x.WindowsInside(g.x.taps - 1).end;
    Summation summation(sum_, g);
    Line line = g.LineAt(lines.begin);
    for (int64_t i = lines.begin; i < lines.end; ++i, line = g.After(line)) {
      for (int64_t window = 0; window < g.x.output;) {
        const Range taps = g.x.TapsInside(window);
        const int64_t count = taps.size() == g.x.taps ? inside_end - window : 1;
        summation.Start(data.result + (((i * g.x.output) + window) *
                                       g.output_pixel_bytes()),
                        count);
        AddWindow(data, line, window, taps, summation);
        summation.Flush();
        window += count;
      }
    }
  }

  void AddWindow(const Operands& data, const Line& line, int64_t window,
                 Range taps, Summation& summation) const {
    const Geometry& g = geometry_;
    const int64_t pixel = g.input_pixel_bytes();
    const std::byte* weights = data.weights;
    for (int64_t z = 0; z < g.z.taps; ++z) {
      for (int64_t y = 0; y < g.y.taps; ++y, weights += g.x.taps * pixel) {
        const int64_t row = g.RowOffset(line, z, y);
        if (row < 0) continue;
        for (int64_t x = taps.begin; x < taps.end; ++x) {
          summation.Add({data.input + row + (g.x.Position(window, x) * pixel),
                         weights + (x * pixel)});
        }
      }
    }
  }

  void ComputeTapGradient(const Operands& data, int64_t index) const {
    const Geometry& g = geometry_;
    const int64_t pixel = g.input_pixel_bytes();
    const Point tap = g.TapAt(index);
    const Range windows = g.x.WindowsInside(tap.x);
    Summation summation(sum_, g);
    summation.Start(data.result + (index * pixel), 1);
    Line line = g.LineAt(0);
    for (int64_t i = 0; i < g.lines(); ++i, line = g.After(line)) {
      const int64_t row = g.RowOffset(line, tap.z, tap.y);
      if (row < 0) continue;
      for (int64_t x = windows.begin; x < windows.end; ++x) {
        summation.Add({data.input + row + (g.x.Position(x, tap.x) * pixel),
                       data.weights + (((i * g.x.output) + x) * pixel)});
      }
    }
    summation.Flush();
  }

  const Geometry geometry_;
  const ConvResult result_;
  const ChannelSumsFn sum_;
};

}  // namespace

std::unique_ptr<Kernel> CompileDepthwise(const Geometry& geometry,
                                         ConvResult result, DType dtype,
                                         SimdTarget target) {
  return std::make_unique<DepthwiseKernel>(geometry, result,
                                           ChannelSumsFor(dtype, target));
}

}  // namespace unified::conv
