#include "devices/cpu/conv/patches.h"

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <cstring>

#include "core/rounding.h"
#include "devices/cpu/gemm/blocking.h"

namespace unified::conv {
namespace {

constexpr int64_t kCacheLine = 64;
constexpr int64_t kLargestElement = 16;

// What runs that lie in the padding point to.
alignas(kCacheLine) constexpr std::byte
    kZeros[gemm::kDepthBlock * kLargestElement] = {};

// A run is the channels of one tap. Where those are few, and the taps along x
// are adjacent in memory, it is the channels of all these taps.
int64_t TapsPerRun(const Geometry& g) {
  constexpr int64_t kFewChannels = 32;
  const bool adjacent = g.groups == 1 && g.x.dilation == 1;
  return adjacent && g.inputs < kFewChannels ? g.x.taps : 1;
}

int64_t MostRuns(int64_t columns, int64_t run_length) {
  return std::min(columns, (columns / run_length) + 2);
}

}  // namespace

// The part of a run that belongs to a block.
struct Patches::Run {
  Point first_tap;
  // Counted from the first tap's first channel.
  Range elements;
  // Those for which the run does not reach into the padding along x.
  Range windows_inside;
};

Patches::Patches(const Geometry& geometry, const std::byte* input,
                 std::byte* scratch)
    : geometry_(geometry),
      input_(input),
      scratch_(scratch),
      run_taps_(TapsPerRun(geometry)) {}

// The runs' depths, their starts, and copies of those that straddle an edge.
int64_t Patches::ScratchSize(const Geometry& geometry, int64_t rows,
                             int64_t columns) {
  const int64_t taps = TapsPerRun(geometry);
  const int64_t runs = MostRuns(columns, taps * geometry.inputs);
  const int64_t copies = taps > 1 ? rows * columns * geometry.element_size : 0;
  return RoundUp((runs * (rows + 1) * int64_t{sizeof(int64_t)}) + copies,
                 kCacheLine);
}

gemm::Runs Patches::Locate(Range rows, Range columns) const {
  const Geometry& g = geometry_;
  const int64_t run_length = run_taps_ * g.inputs;
  const int64_t most_runs = MostRuns(columns.size(), run_length);
  auto* depths = reinterpret_cast<int64_t*>(scratch_);
  auto* starts = reinterpret_cast<const std::byte**>(depths + most_runs);
  auto* spare =
      reinterpret_cast<std::byte*>(starts + (most_runs * rows.size()));

  const Line line = g.LineAt(rows.begin / g.x.output);
  const int64_t window = rows.begin % g.x.output;
  int64_t index = columns.begin / run_length;
  int64_t count = 0;
  for (; index * run_length < columns.end; ++index, ++count) {
    const int64_t origin = index * run_length;
    const Point tap = g.TapAt(index * run_taps_);
    const Run run = {tap,
                     {std::max<int64_t>(columns.begin - origin, 0),
                      std::min(columns.end - origin, run_length)},
                     {g.x.WindowsInside(tap.x).begin,
                      g.x.WindowsInside(tap.x + run_taps_ - 1).end}};
    depths[count] = run.elements.size();
    LocateRun(run, line, window, rows.size(), starts + (count * rows.size()),
              spare);
    if (run_taps_ > 1) spare += rows.size() * depths[count] * g.element_size;
  }
  return {count, depths, starts, rows.size()};
}

// For `count` windows, from `window` of `line` onwards.
void Patches::LocateRun(const Run& run, Line line, int64_t window,
                        int64_t count, const std::byte** starts,
                        std::byte* spare) const {
  const Geometry& g = geometry_;
  const int64_t step = g.window_step_bytes();
  const int64_t copy_size =
      run_taps_ > 1 ? run.elements.size() * g.element_size : 0;
  for (; count > 0; line = g.After(line), window = 0) {
    const int64_t end = std::min(g.x.output, window + count);
    count -= end - window;
    const int64_t offset = g.RowOffset(line, run.first_tap.z, run.first_tap.y);
    if (offset < 0) {
      starts = std::fill_n(starts, end - window, kZeros);
      continue;
    }
    const std::byte* row = input_ + offset;
    const auto edge_until = [&](int64_t limit) {
      for (; window < limit; ++window, spare += copy_size) {
        *starts++ = LocateAtEdge(run, row, window, spare);
      }
    };
    edge_until(std::min(end, run.windows_inside.begin));
    const int64_t inside = std::min(end, run.windows_inside.end) - window;
    if (inside > 0) {
      const std::byte* first =
          row +
          (g.x.Position(window, run.first_tap.x) * g.input_pixel_bytes()) +
          (run.elements.begin * g.element_size);
      for (int64_t i = 0; i < inside; ++i) *starts++ = first + (i * step);
      window += inside;
    }
    edge_until(end);
  }
}

const std::byte* Patches::LocateAtEdge(const Run& run, const std::byte* row,
                                       int64_t window, std::byte* spare) const {
  const Geometry& g = geometry_;
  const int64_t position = g.x.Position(window, run.first_tap.x);
  if (position <= -run_taps_ || position >= g.x.input) return kZeros;
  const int64_t first = (position * g.inputs) + run.elements.begin;
  const int64_t begin = std::max<int64_t>(first, 0);
  const int64_t end =
      std::min(first + run.elements.size(), g.x.input * g.inputs);
  if (begin >= end) return kZeros;
  const int64_t size = g.element_size;
  std::memset(spare, 0, run.elements.size() * size);
  std::memcpy(spare + ((begin - first) * size), row + (begin * size),
              (end - begin) * size);
  return spare;
}

void Patches::Copy(Range rows, Range columns, std::byte* matrix) const {
  const gemm::Runs runs = Locate(rows, columns);
  for (int64_t row = 0; row < rows.size(); ++row) {
    for (int64_t run = 0; run < runs.count; ++run) {
      const int64_t bytes = runs.depths[run] * geometry_.element_size;
      std::memcpy(matrix, runs.starts[(run * runs.rows) + row], bytes);
      matrix += bytes;
    }
  }
}

}  // namespace unified::conv
