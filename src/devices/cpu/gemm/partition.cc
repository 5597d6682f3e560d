#include "devices/cpu/gemm/partition.h"

#include <algorithm>
#include <cstdint>
#include <limits>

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
      part_rows_(product.m),
      part_columns_(product.n) {
  const int64_t useful = UsefulTasks(routines, product, matrices);
  const int64_t tasks = std::min(
      useful, threads * std::clamp<int64_t>(useful / kLargeTask / threads, 1,
                                            kMostTasksPerThread));
  runs_ = std::min(matrices, tasks);
  // Of the grids with enough regions, take the one whose regions cost least.
  const int64_t regions = DivideUp(tasks, runs_);
  for (int64_t down = 1; down <= regions; ++down) {
    const int64_t rows = std::min(m_, RoundUp(DivideUp(m_, down), kTileRows));
    const int64_t columns = std::min(
        n_, RoundUp(DivideUp(n_, regions / down), routines.panel_width));
    if (RegionCost(rows, columns) < RegionCost(part_rows_, part_columns_)) {
      part_rows_ = rows;
      part_columns_ = columns;
    }
  }
  row_parts_ = DivideUp(m_, part_rows_);
  column_parts_ = DivideUp(n_, part_columns_);
}

Partition::Task Partition::task(int64_t index) const {
  // A thread gets neighbouring tasks. They share their part of the larger
  // factor, which the same thread may have written or read before.
  const int64_t run = index / (row_parts_ * column_parts_);
  const int64_t part = index % (row_parts_ * column_parts_);
  const bool by_rows = m_ >= n_;
  const int64_t row =
      (by_rows ? part / column_parts_ : part % row_parts_) * part_rows_;
  const int64_t column =
      (by_rows ? part % column_parts_ : part / row_parts_) * part_columns_;
  const auto start_of = [&](int64_t i) {
    return (i * (matrices_ / runs_)) + std::min(i, matrices_ % runs_);
  };
  return {start_of(run),
          start_of(run + 1),
          {row, std::min(part_rows_, m_ - row), column,
           std::min(part_columns_, n_ - column)}};
}

}  // namespace unified::gemm
