// Gather, Scatter and Sort at sizes that reach their chunks and their threads.

#include <algorithm>
#include <array>
#include <cstdint>
#include <numeric>
#include <random>
#include <utility>
#include <vector>

#include "core/program/view.h"
#include "tests/devices/cpu/every_device.h"

namespace unified {
namespace {

template <typename T>
std::vector<T> Draw(int64_t count, int low, int high, double scale = 1) {
  std::minstd_rand engine(count);
  std::uniform_int_distribution<int> numbers(low, high);
  std::vector<T> drawn(count);
  for (T& x : drawn) x = static_cast<T>(numbers(engine) * scale);
  return drawn;
}

// Indices of which a few are out of range, on either side.
struct Problem {
  View tensor() const {
    return View::Dense(0, kFloat, {batch, outer, n, inner});
  }
  View positions() const { return View::Dense(1, kInt32, {batch, m, 1}); }
  View rows() const { return View::Dense(2, kFloat, {batch, outer, m, inner}); }

  // Calls `visit(place in the tensor, place in the rows)` in the rows' order.
  template <typename Visitor>
  void ForEachPair(Visitor visit) const {
    for (int64_t row = 0; row < batch * outer * m; ++row) {
      const int64_t plane = row / m;
      const int64_t index = indices[plane / outer * m + row % m];
      if (index < 0 || index >= n) continue;
      for (int64_t i = 0; i < inner; ++i) {
        visit((plane * n + index) * inner + i, row * inner + i);
      }
    }
  }

  int64_t batch, outer, n, m, inner;
  std::vector<int32_t> indices =
      Draw<int32_t>(batch * m, -1, static_cast<int>(n));
};

std::vector<Problem> Problems() {
  return {{1, 1, 50, 30'001, 1}, {3, 7, 9, 1'100, 3},  {1, 9'000, 4, 2, 2},
          {1, 1, 37, 2'000, 67}, {2, 1, 5, 1'500, 32}, {1, 1, 1, 3, 40'000}};
}

TEST(GatherKernel, AgreesWithPlainLoops) {
  for (Problem& p : Problems()) {
    std::vector<float> source = Draw<float>(p.tensor().num_elements(), 1, 9999);
    std::vector<float> expected(p.rows().num_elements());
    p.ForEachPair(
        [&](int64_t from, int64_t to) { expected[to] = source[from]; });
    ForEveryDevice([&](CpuDevice& device) {
      std::vector<float> rows(expected.size(), -1);
      RunStep(device,
              {GatherPrimitive{OutOfRange::kSkip},
               {p.tensor(), p.positions()},
               {p.rows()}},
              {source.data(), p.indices.data(), rows.data()});
      EXPECT_TRUE(rows == expected) << "m = " << p.m;
    });
  }
}

TEST(ScatterKernel, AddsInOrderAndMayWorkInPlace) {
  for (Problem& p : Problems()) {
    std::vector<float> base = Draw<float>(p.tensor().num_elements(), 1, 9);
    std::vector<float> rows =
        Draw<float>(p.rows().num_elements(), -99, 99, 0.1);
    std::vector<float> expected = base;
    p.ForEachPair(
        [&](int64_t to, int64_t from) { expected[to] += rows[from]; });
    const Step step{ScatterPrimitive{ScatterOp::kAdd, OutOfRange::kSkip},
                    {p.tensor(), p.positions(), p.rows()},
                    {p.tensor()}};
    ForEveryDevice([&](CpuDevice& device) {
      std::vector<float> sums(base.size());
      RunStep(device, step,
              {base.data(), p.indices.data(), rows.data(), sums.data()});
      EXPECT_TRUE(sums == expected) << "m = " << p.m;
      sums = base;
      RunStep(device, step,
              {sums.data(), p.indices.data(), rows.data(), sums.data()});
      EXPECT_TRUE(sums == expected) << "in place, m = " << p.m;
    });
  }
}

TEST(ScatterKernel, ChangesNothingIfAnIndexFails) {
  Problem p{1, 1, 2, 2, 1, {0, 2}};
  CpuDevice device(SupportedSimdTargets().front(), 1);
  const auto kernel =
      device.Compile({ScatterPrimitive{ScatterOp::kAssign, OutOfRange::kFail},
                      {p.tensor(), p.positions(), p.rows()},
                      {p.tensor()}},
                     {});
  ASSERT_OK(kernel);
  std::vector<float> x = {1, 2};
  std::vector<float> rows = {3, 4};
  const std::array<void*, 4> operands = {x.data(), p.indices.data(),
                                         rows.data(), x.data()};
  EXPECT_EQ((*kernel)->Run(device, operands.data()).message(),
            "the index 2 at position 1 is not in [0, 2)");
  EXPECT_EQ(x, (std::vector<float>{1, 2}));
}

template <typename T>
void ExpectStableSort(std::vector<T> x, int64_t n, int64_t k) {
  const int64_t rows = std::ssize(x) / n;
  std::vector<T> expected_values;
  std::vector<int64_t> expected_positions;
  for (int64_t row = 0; row < rows; ++row) {
    std::vector<std::pair<double, int64_t>> order(n);
    for (int64_t i = 0; i < n; ++i) {
      order[i] = {-static_cast<double>(x[row * n + i]), i};
    }
    std::ranges::sort(order);
    for (int64_t i = 0; i < k; ++i) {
      expected_values.push_back(x[row * n + order[i].second]);
      expected_positions.push_back(order[i].second);
    }
  }
  ForEveryDevice([&](CpuDevice& device) {
    std::vector<T> values(rows * k);
    std::vector<int64_t> positions(rows * k);
    RunStep(device,
            {SortPrimitive{},
             {View::Dense(0, kDTypeOf<T>, {rows, n})},
             {View::Dense(1, kDTypeOf<T>, {rows, k}),
              View::Dense(2, kInt64, {rows, k})}},
            {x.data(), values.data(), positions.data()});
    EXPECT_TRUE(values == expected_values && positions == expected_positions)
        << kDTypeOf<T> << ", " << k << " of " << n;
  });
}

TEST(SortKernel, IsStableForEveryK) {
  for (const auto& [n, k] :
       {std::pair(100, 100), std::pair(100, 7), std::pair(1'003, 1),
        std::pair(1'003, 90), std::pair(1'003, 500)}) {
    const int64_t count = int64_t{8} * n;
    ExpectStableSort(Draw<float>(count, -300, 300, 0.1), n, k);
    ExpectStableSort(Draw<double>(count, -300, 300, 0.1), n, k);
    ExpectStableSort(Draw<int8_t>(count, -128, 127), n, k);
    ExpectStableSort(Draw<int64_t>(count, -300, 300, 0x1p50), n, k);
    std::vector<uint32_t> ascending(n);
    std::iota(ascending.begin(), ascending.end(), 0x7fff'fff0U);
    ExpectStableSort(ascending, n, k);
  }
}

}  // namespace
}  // namespace unified
