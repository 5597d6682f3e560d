#include "devices/cpu/conv/depthwise.h"

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdint>
#include <utility>
#include <vector>

#include "core/rounding.h"
#include "devices/cpu/conv/depthwise_loops.h"
#include "devices/cpu/gemm/blocking.h"
#include "devices/cpu/ranges.h"

namespace unified::conv {
namespace {

// The loops find the input through a table of its pixels' addresses. Those in
// the padding point to zeros, so edges need no code of their own.
class DepthwiseKernel final : public Kernel {
 public:
  DepthwiseKernel(const Geometry& geometry, DepthwiseLoop loop,
                  EpilogueCode epilogue)
      : geometry_(geometry),
        loop_(loop),
        epilogue_(std::move(epilogue)),
        run_pixels_(std::clamp(
            RoundUp(Epilogue::kPartElements / geometry.groups, kPixelGroup),
            kPixelGroup, kMostPixels)),
        zeros_(geometry.input_pixel_bytes()) {}

  absl::Status Run(Device& device, void* const* operands) const override {
    const Geometry& g = geometry_;
    // A line of the output comes with a few of the input.
    ForEachRange(device, g.lines(), 4 * g.x.output * g.output_pixel_bytes(),
                 [&](int64_t begin, int64_t end) {
                   ComputeLines(operands, {begin, end});
                 });
    return absl::OkStatus();
  }

 private:
  static constexpr int64_t kMostPixels = 32;
  // Longer sums are made in blocks of so many rows, which decides their bits.
  static constexpr int64_t kMostRows = 32;
  static constexpr int64_t kMostInputsPerRow = (2 * kMostPixels) + 4;

  void ComputeLines(void* const* operands, Range lines) const {
    const Geometry& g = geometry_;
    Epilogue epilogue(epilogue_, operands);
    Line line = g.LineAt(lines.begin);
    for (int64_t i = lines.begin; i < lines.end; ++i, line = g.After(line)) {
      for (int64_t window = 0; window < g.x.output; window += run_pixels_) {
        const Range windows = {window,
                               std::min(g.x.output, window + run_pixels_)};
        const int64_t pixel = (i * g.x.output) + window;
        ComputePixels(operands, line, windows,
                      static_cast<std::byte*>(operands[2]) +
                          (pixel * g.output_pixel_bytes()));
        epilogue.Apply(pixel, windows.size(), 0, g.groups);
      }
    }
  }

  void ComputePixels(void* const* operands, const Line& line, Range windows,
                     std::byte* result) const {
    const Geometry& g = geometry_;
    std::array<const std::byte*, kMostRows * kMostInputsPerRow> inputs;
    DepthwiseRun run = {
        .inputs = inputs.data(),
        .inputs_per_row =
            ((RoundUp(windows.size(), kPixelGroup) - 1) * loop_.stride) +
            loop_.taps,
        .rows = 0,
        .weights = static_cast<const std::byte*>(operands[1]),
        .channels = g.groups,
        .pixels = windows.size(),
        .result = result,
        .accumulate = false};
    for (int64_t z = 0; z < g.z.taps; ++z) {
      for (int64_t y = 0; y < g.y.taps; ++y) {
        const int64_t offset = g.RowOffset(line, z, y);
        for (int64_t x = 0; x < g.x.taps; x += loop_.taps) {
          if (run.rows == kMostRows) {
            loop_.run(run);
            run.weights += run.rows * loop_.taps * g.input_pixel_bytes();
            run.rows = 0;
            run.accumulate = true;
          }
          Locate(offset < 0
                     ? nullptr
                     : static_cast<const std::byte*>(operands[0]) + offset,
                 g.x.Position(windows.begin, x), run.inputs_per_row,
                 &inputs[run.rows++ * run.inputs_per_row]);
        }
      }
    }
    loop_.run(run);
  }

  // Fills a row of the table. `row` is null in the padding.
  void Locate(const std::byte* row, int64_t first, int64_t count,
              const std::byte** table) const {
    const Geometry& g = geometry_;
    const int64_t step = loop_.taps > 1 ? 1 : g.x.stride;
    const Range inside =
        row != nullptr ? g.x.Inside(first, step, count) : Range{0, 0};
    const int64_t pixel = g.input_pixel_bytes();
    std::fill(table, table + inside.begin, zeros_.data());
    for (int64_t i = inside.begin; i < inside.end; ++i)
      table[i] = row + ((first + (i * step)) * pixel);
    std::fill(table + inside.end, table + count, zeros_.data());
  }

  const Geometry geometry_;
  const DepthwiseLoop loop_;
  const EpilogueCode epilogue_;
  const int64_t run_pixels_;
  const std::vector<std::byte> zeros_;
};

// Sums in blocks of a fixed length. Terms that lie in the padding are left out.
class FilterGradientKernel final : public Kernel {
 public:
  FilterGradientKernel(const Geometry& geometry, ChannelSumsFn sum)
      : geometry_(geometry), sum_(sum) {}

  absl::Status Run(Device& device, void* const* operands) const override {
    const Geometry& g = geometry_;
    constexpr int64_t kEnoughBytes = 1 << 20;
    ForEachRange(device, g.taps(),
                 std::min(kEnoughBytes, g.windows() * g.output_pixel_bytes()),
                 [&](int64_t begin, int64_t end) {
                   for (int64_t tap = begin; tap < end; ++tap)
                     ComputeTap(operands, tap);
                 });
    return absl::OkStatus();
  }

 private:
  void ComputeTap(void* const* operands, int64_t index) const {
    const Geometry& g = geometry_;
    const auto* input = static_cast<const std::byte*>(operands[0]);
    const auto* gradient = static_cast<const std::byte*>(operands[1]);
    const int64_t pixel = g.input_pixel_bytes();
    const Point tap = g.TapAt(index);
    const Range windows = g.x.WindowsInside(tap.x);
    std::array<Term, gemm::kDepthBlock> terms;
    ChannelSums job = {terms.data(), 0, g.groups,
                       static_cast<std::byte*>(operands[2]) + (index * pixel),
                       false};
    Line line = g.LineAt(0);
    for (int64_t i = 0; i < g.lines(); ++i, line = g.After(line)) {
      const int64_t row = g.RowOffset(line, tap.z, tap.y);
      if (row < 0) continue;
      for (int64_t x = windows.begin; x < windows.end; ++x) {
        if (job.num_terms == gemm::kDepthBlock) {
          sum_(job);
          job.num_terms = 0;
          job.accumulate = true;
        }
        terms[job.num_terms++] = {
            input + row + (g.x.Position(x, tap.x) * pixel),
            gradient + (((i * g.x.output) + x) * pixel)};
      }
    }
    sum_(job);
  }

  const Geometry geometry_;
  const ChannelSumsFn sum_;
};

}  // namespace

std::unique_ptr<Kernel> CompileDepthwise(const Geometry& geometry, DType dtype,
                                         SimdTarget target,
                                         EpilogueOffer& offer) {
  const Axis& x = geometry.x;
  return std::make_unique<DepthwiseKernel>(
      geometry,
      DepthwiseLoopFor(x.dilation == 1 ? x.taps : 1, x.stride, dtype, target),
      offer.Take(geometry.groups));
}

std::unique_ptr<Kernel> CompileDepthwiseFilterGradient(const Geometry& geometry,
                                                       DType dtype,
                                                       SimdTarget target) {
  return std::make_unique<FilterGradientKernel>(geometry,
                                                ChannelSumsFor(dtype, target));
}

}  // namespace unified::conv
