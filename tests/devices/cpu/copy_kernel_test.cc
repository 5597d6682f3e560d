#include <algorithm>
#include <cstdint>
#include <cstring>
#include <numeric>
#include <random>
#include <string>
#include <vector>

#include "core/program/view.h"
#include "core/status.h"
#include "tests/devices/cpu/every_device.h"

namespace unified {
namespace {

constexpr std::initializer_list<DType> kEverySize = {kUInt8, kHalf, kFloat,
                                                     kInt64, kComplex128};

// Where each element lies, in row-major order.
std::vector<int64_t> Offsets(const View& view) {
  std::vector<int64_t> offsets = {view.offset};
  for (int axis = 0; axis < view.rank(); ++axis) {
    const int64_t size = view.dims[axis];
    const int64_t stride = view.strides[axis];
    std::vector<int64_t> finer(offsets.size() * size);
    int64_t* next = finer.data();
    for (const int64_t offset : offsets) {
      for (int64_t i = 0; i < size; ++i) *next++ = offset + i * stride;
    }
    offsets.swap(finer);
  }
  return offsets;
}

// Compares with a copy made element by element, including the bytes around and
// between the elements, which must stay as they were.
void CheckCopy(const View& from, const View& to) {
  SCOPED_TRACE(Cat(to.dtype, "[", Join(to.dims), "] from strides ",
                   Join(from.strides), " to ", Join(to.strides)));
  constexpr size_t kMargin = 80;
  const size_t size = ElementSize(to.dtype);
  const std::vector<int64_t> sources = Offsets(from);
  const std::vector<int64_t> targets = Offsets(to);
  std::vector<uint8_t> input((std::ranges::max(sources) + 1) * size);
  uint32_t state = 1;
  for (uint8_t& byte : input)
    byte = (state = state * 1664525 + 1013904223) >> 24;
  const std::vector<uint8_t> blank(
      (std::ranges::max(targets) + 1) * size + 2 * kMargin, 0xEE);
  std::vector<uint8_t> expected = blank;
  for (size_t i = 0; i < sources.size(); ++i) {
    std::memcpy(&expected[kMargin + targets[i] * size],
                &input[sources[i] * size], size);
  }
  ForEveryDevice([&](CpuDevice& device) {
    std::vector<uint8_t> output = blank;
    RunStep(device, {CopyPrimitive{}, {from}, {to}},
            {&input[from.offset * size], &output[kMargin + to.offset * size]});
    EXPECT_TRUE(output == expected);
  });
}

View Dense(DType dtype, const Dims& dims) {
  return View::Dense(0, dtype, dims);
}

void CheckGather(const View& from) {
  CheckCopy(from, Dense(from.dtype, from.dims));
}

View Reversed(const View& view, int axis) {
  return SliceAxis(view, axis, view.dims[axis] - 1, view.dims[axis], -1);
}

TEST(CopyKernel, CopiesScalarsAndShortRuns) {
  for (const DType dtype : kEverySize) {
    CheckGather(Dense(dtype, {}));
    for (const int64_t size : {1, 2, 3, 4, 8, 16, 17}) {
      CheckGather(Dense(dtype, {1, size, 1}));
      CheckGather(Permute(Dense(dtype, {19, 21, size}), {1, 0, 2}));
      CheckGather(Broadcast(Dense(dtype, {size}), {37, size}));
    }
  }
}

TEST(CopyKernel, FillsRowsOfEveryLength) {
  for (const DType dtype : kEverySize) {
    for (int64_t length = 1; length < 70; ++length) {
      const View rows = SliceAxis(Dense(dtype, {3, 72}), 1, 1, length);
      CheckCopy(Broadcast(Dense(dtype, {3, 1}), rows.dims), rows);
    }
  }
}

TEST(CopyKernel, TransposesAroundTheSizesOfVectorsAndTiles) {
  for (const DType dtype : kEverySize) {
    for (const int64_t rows : {2, 3, 4, 9, 16, 17, 67}) {
      for (const int64_t columns : {2, 3, 5, 8, 16, 33, 131}) {
        CheckGather(TransposeMatrices(Dense(dtype, {rows, columns})));
      }
    }
  }
}

TEST(CopyKernel, TransposesColumnsThatCollideInTheCache) {
  for (const DType dtype : kEverySize) {
    CheckGather(
        TransposeMatrices(SliceAxis(Dense(dtype, {70, 1024}), 1, 1, 259)));
    CheckGather(TransposeMatrices(Dense(dtype, {9, 2048})));
  }
}

TEST(CopyKernel, SharesLargeCopiesAmongThreads) {
  CheckGather(Dense(kInt64, {50'001}));
  CheckGather(Reversed(Dense(kInt64, {50'001}), 0));
  CheckGather(Broadcast(Dense(kFloat, {}), {90'001}));
  CheckGather(SliceAxis(Dense(kInt64, {3, 20'000}), 1, 5, 17'000));
  CheckGather(Permute(Dense(kFloat, {3, 135, 2, 150}), {2, 0, 3, 1}));
  CheckGather(TransposeMatrices(Dense(kFloat, {30'000, 3})));
  CheckGather(TransposeMatrices(Dense(kFloat, {3, 30'000})));
}

// A view of `dims` with its axes in any order, some stepped or reversed.
View RandomView(DType dtype, const Dims& dims, std::mt19937& random) {
  Dims order(dims.size());
  std::iota(order.begin(), order.end(), 0);
  if (random() % 2 == 0) std::ranges::shuffle(order, random);
  View view = Dense(dtype, dims);
  int64_t extent = 1;
  for (size_t i = order.size(); i-- > 0;) {
    const int64_t axis = order[i];
    view.strides[axis] = random() % 5 == 0 ? 2 * extent : extent;
    extent = view.strides[axis] * dims[axis];
    if (random() % 5 == 0) view = Reversed(view, static_cast<int>(axis));
  }
  return view;
}

TEST(CopyKernel, FollowsAnyStrides) {
  std::mt19937 random(7);  // NOLINT(cert-msc32-c,cert-msc51-cpp)
  for (int trial = 0; trial < 60; ++trial) {
    for (const DType dtype : kEverySize) {
      Dims dims(1 + random() % 6);
      for (int64_t& size : dims) {
        size = static_cast<int64_t>(1 + random() % (dims.size() > 3 ? 4 : 20));
      }
      View from = RandomView(dtype, dims, random);
      if (trial % 3 == 0) from.strides[random() % dims.size()] = 0;
      CheckCopy(from, RandomView(dtype, dims, random));
    }
  }
}

TEST(CopyKernel, CopiesStringsByValue) {
  const std::string long_text(100, 'x');
  std::vector<std::string> input = {"a", "", long_text, "d", "e", "f"};
  const View from = Reversed(TransposeMatrices(Dense(kString, {2, 3})), 1);
  ForEveryDevice([&](CpuDevice& device) {
    std::vector<std::string> output(6, "old");
    RunStep(device, {CopyPrimitive{}, {from}, {Dense(kString, {3, 2})}},
            {&input[from.offset], output.data()});
    EXPECT_THAT(output,
                ::testing::ElementsAre("d", "a", "e", "", "f", long_text));
    EXPECT_NE(output[5].data(), input[2].data());
  });
}

}  // namespace
}  // namespace unified
