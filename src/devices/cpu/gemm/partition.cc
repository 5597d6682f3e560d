#include "devices/cpu/gemm/partition.h"

#include <algorithm>
#include <cstdint>
#include <limits>
#include <utility>

#include "core/rounding.h"

namespace unified::gemm {
namespace {

// In multiply-adds of whole vectors. Handing a task to another core and its
// results back takes up to two microseconds, and this a few times as long.
constexpr double kLeastTaskWork = 24 << 10;

// Several tasks per thread even out cores that are slow or late. Smaller tasks
// read their operands more often, so each must still be this many of the least.
constexpr int64_t kMostTasksPerThread = 4;
constexpr int64_t kLargeTask = 10;

// Fetching the operands of a region takes about as long as computing so many
// more rows and columns.
constexpr double kFetchRows = 4;
constexpr double kFetchColumns = 4;

double RegionCost(int64_t rows, int64_t columns) {
  return (static_cast<double>(rows) + kFetchRows) *
         (static_cast<double>(columns) + kFetchColumns);
}

// The start and length of one of `parts` of `size`, in whole units but for the
// last. Any run of parts is within a unit of its fair share.
std::pair<int64_t, int64_t> Share(int64_t size, int64_t unit, int64_t part,
                                  int64_t parts) {
  if (parts == 1) return {0, size};
  const int64_t units = DivideRoundingUp(size, unit);
  const auto start_of = [&](int64_t i) {
    return std::min(size,
                    ((units / parts * i) + (units % parts * i / parts)) * unit);
  };
  return {start_of(part), start_of(part + 1) - start_of(part)};
}

}  // namespace

int64_t Partition::UsefulTasks(const Routines& routines, const Product& product,
                               int64_t matrices) {
  const double work =
      RegionCost(product.m, RoundUp(product.n, routines.lanes)) /
      static_cast<double>(routines.lanes) * static_cast<double>(product.k) *
      static_cast<double>(matrices);
  return static_cast<int64_t>(std::clamp<double>(
      work / kLeastTaskWork, 1, std::numeric_limits<int>::max()));
}

Partition::Partition(const Routines& routines, const Product& product,
                     int64_t matrices, int threads)
    : matrices_(matrices),
      m_(product.m),
      n_(product.n),
      panel_width_(routines.panel_width) {
  const int64_t useful = UsefulTasks(routines, product, matrices);
  const int64_t tasks = std::min(
      useful, threads * std::clamp<int64_t>(useful / kLargeTask / threads, 1,
                                            kMostTasksPerThread));
  runs_ = std::min(matrices, tasks);
  // Of the grids with enough regions, take the one whose largest costs least.
  const int64_t regions = DivideRoundingUp(tasks, runs_);
  const int64_t tiles = DivideRoundingUp(m_, kTileRows);
  const int64_t panels = DivideRoundingUp(n_, panel_width_);
  double least = std::numeric_limits<double>::infinity();
  for (int64_t down = 1; down <= std::min(regions, tiles); ++down) {
    const int64_t across = std::min(panels, regions / down);
    const double cost = RegionCost(
        std::min(m_, DivideRoundingUp(tiles, down) * kTileRows),
        std::min(n_, DivideRoundingUp(panels, across) * panel_width_));
    // Threads that get unequal numbers of tasks wait for the one with most.
    const double total = cost * static_cast<double>(DivideRoundingUp(
                                    runs_ * down * across, threads));
    if (total >= least) continue;
    least = total;
    row_parts_ = down;
    column_parts_ = across;
  }
}

Partition::Task Partition::task(int64_t index) const {
  // A thread gets neighbouring tasks. They share their part of the larger
  // factor, which the same thread may have written or read before.
  const int64_t run = index / (row_parts_ * column_parts_);
  const int64_t part = index % (row_parts_ * column_parts_);
  const bool by_rows = m_ >= n_;
  const auto [row, rows] =
      Share(m_, kTileRows, by_rows ? part / column_parts_ : part % row_parts_,
            row_parts_);
  const auto [column, columns] =
      Share(n_, panel_width_,
            by_rows ? part % column_parts_ : part / row_parts_, column_parts_);
  const auto [matrix, matrices] = Share(matrices_, 1, run, runs_);
  return {matrix, matrix + matrices, {row, rows, column, columns}};
}

}  // namespace unified::gemm
