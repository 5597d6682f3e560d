// Every path through the kernel must give the bits of one plain definition.

#include <sys/mman.h>
#include <unistd.h>

#include <algorithm>
#include <cmath>
#include <complex>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <memory>
#include <numeric>
#include <random>
#include <string>
#include <type_traits>
#include <vector>

#include "devices/cpu/cpu_device.h"
#include "exec/plan/packed_constants.h"
#include "tests/support/matchers.h"

namespace unified {
namespace {

enum class Layout : uint8_t { kRows, kColumns, kScattered, kReversed };
constexpr Layout kLayouts[] = {Layout::kRows, Layout::kColumns,
                               Layout::kScattered, Layout::kReversed};

struct Case {
  int64_t m;
  int64_t k;
  int64_t n;
  Layout a_layout = Layout::kRows;
  Layout b_layout = Layout::kRows;
  // Of the same rank; sizes of 1 broadcast.
  Dims a_batch = {};
  Dims b_batch = {};
};

// A view that reaches both ends of its storage.
View Matrices(int storage, DType dtype, Dims dims, int64_t rows,
              int64_t columns, Layout layout) {
  const int axis = static_cast<int>(dims.size());
  if (layout == Layout::kColumns) {
    dims.insert(dims.end(), {columns, rows});
    return TransposeMatrices(View::Dense(storage, dtype, dims));
  }
  dims.insert(dims.end(), {rows, columns});
  if (layout == Layout::kRows) return View::Dense(storage, dtype, dims);
  if (layout == Layout::kReversed) {
    return SliceAxis(View::Dense(storage, dtype, dims), axis, rows - 1, rows,
                     -1);
  }
  dims.back() = (2 * columns) - 1;
  return SliceAxis(View::Dense(storage, dtype, dims), axis + 1, 0, columns, 2);
}

int64_t StorageSize(const View& view) {
  if (view.num_elements() == 0) return 0;
  int64_t last = view.offset;
  for (int axis = 0; axis < view.rank(); ++axis) {
    last += (view.dims[axis] - 1) * std::max<int64_t>(view.strides[axis], 0);
  }
  return last + 1;
}

// Where matrix number `index` of a batch begins.
int64_t MatrixOffset(const View& view, int64_t index) {
  int64_t offset = view.offset;
  for (int axis = view.rank() - 3; axis >= 0; --axis) {
    offset += index % view.dims[axis] * view.strides[axis];
    index /= view.dims[axis];
  }
  return offset;
}

// Elements that end where an inaccessible page begins, so that an overrun
// crashes, even one by vector instructions that sanitizers do not see.
template <typename T>
class Guarded {
 public:
  explicit Guarded(int64_t count) : count_(count) {
    const size_t page = getpagesize();
    size_ = ((count * sizeof(T) / page) + 2) * page;
    pages_ =
        static_cast<std::byte*>(mmap(nullptr, size_, PROT_READ | PROT_WRITE,
                                     MAP_PRIVATE | MAP_ANONYMOUS, -1, 0));
    EXPECT_EQ(mprotect(pages_ + size_ - page, page, PROT_NONE), 0);
    data_ = reinterpret_cast<T*>(pages_ + size_ - page) - count;
  }
  Guarded(const Guarded&) = delete;
  Guarded& operator=(const Guarded&) = delete;
  ~Guarded() { munmap(pages_, size_); }

  T* data() const { return data_; }

  void Randomize(uint64_t seed) {
    for (int64_t i = 0; i < count_; ++i) {
      seed = (seed * 6364136223846793005U) + 1442695040888963407U;
      const double fraction = static_cast<int32_t>(seed >> 32U) / 3e9;
      if constexpr (std::is_arithmetic_v<T>) {
        data_[i] = std::is_integral_v<T> ? static_cast<T>(seed >> 7U)
                                         : static_cast<T>(fraction);
      } else {
        data_[i] = T(fraction, static_cast<int32_t>(seed >> 16U) / 3e9);
      }
    }
  }

  Array ToArray() const {
    return OrThrow(Array::CopyOf(kDTypeOf<T>, data_, count_, {count_}));
  }

 private:
  int64_t count_;
  size_t size_;
  std::byte* pages_;
  T* data_;
};

class GemmTest : public testing::TestWithParam<SimdTarget> {
 protected:
  // Runs with and without packed constants, on 1, 2 and 5 threads.
  template <typename T>
  void Check(const Case& c) {
    const Step step = StepFor(c, kDTypeOf<T>);
    Guarded<T> a(StorageSize(step.inputs[0]));
    Guarded<T> b(StorageSize(step.inputs[1]));
    Guarded<T> result(StorageSize(step.outputs[0]));
    a.Randomize(1);
    b.Randomize(2);
    const std::vector<T> expected = Definition(step, a.data(), b.data());
    const size_t bytes = expected.size() * sizeof(T);
    void* const operands[] = {a.data() + step.inputs[0].offset,
                              b.data() + step.inputs[1].offset, result.data()};
    const Array arrays[] = {a.ToArray(), b.ToArray()};
    const Array* const constants[] = {&arrays[0], &arrays[1]};
    PackedConstants packed;
    for (PackedConstants* keeper : {&packed, decltype(&packed){}}) {
      const auto kernel =
          OrThrow(CpuDevice(GetParam(), 1).Compile(step, {constants, keeper}));
      for (CpuDevice& device : devices_) {
        std::memset(operands[2], 0xFF, bytes);
        ASSERT_OK(kernel->Run(device, operands));
        ASSERT_EQ(std::memcmp(result.data(), expected.data(), bytes), 0)
            << kDTypeOf<T> << " m=" << c.m << " k=" << c.k << " n=" << c.n
            << " strides " << Shape(step.inputs[0].strides) << " and "
            << Shape(step.inputs[1].strides) << ", " << device.threads()
            << " threads" << (keeper != nullptr ? ", packed" : "");
      }
    }
  }

  template <typename T>
  void CheckAllLayouts(Case c) {
    for (const Layout layout : kLayouts) {
      c.a_layout = c.b_layout = layout;
      Check<T>(c);
    }
  }

  static Step StepFor(const Case& c, DType dtype) {
    Dims batch = c.a_batch;
    for (size_t i = 0; i < batch.size(); ++i) {
      batch[i] = std::max(batch[i], c.b_batch[i]);
    }
    const auto full = [&](int64_t rows, int64_t columns) {
      return Matrices(2, dtype, batch, rows, columns, Layout::kRows);
    };
    return {GemmPrimitive{},
            {Broadcast(Matrices(0, dtype, c.a_batch, c.m, c.k, c.a_layout),
                       full(c.m, c.k).dims),
             Broadcast(Matrices(1, dtype, c.b_batch, c.k, c.n, c.b_layout),
                       full(c.k, c.n).dims)},
            {full(c.m, c.n)}};
  }

  CpuDevice& one_thread() { return devices_[0]; }

 private:
  // Products are summed in order, 256 at a time, and so are those sums.
  template <typename T>
  static T Dot(const T* a, int64_t a_step, const T* b, int64_t b_step,
               int64_t length, bool fused) {
    T total = T();
    for (int64_t first = 0; first < length; first += 256) {
      const int64_t end = std::min(length, first + 256);
      T sum = T();
      for (int64_t i = first; i < end; ++i) {
        const T x = a[i * a_step];
        const T y = b[i * b_step];
        if constexpr (std::is_integral_v<T>) {
          sum = static_cast<T>(static_cast<uint64_t>(sum) +
                               (static_cast<uint64_t>(x) * y));
        } else if constexpr (std::is_floating_point_v<T>) {
          sum = fused ? std::fma(x, y, sum) : sum + (x * y);
        } else {
          sum += x * y;
        }
      }
      if constexpr (std::is_integral_v<T>) {
        total = static_cast<T>(static_cast<uint64_t>(total) + sum);
      } else {
        total += sum;
      }
    }
    return total;
  }

  template <typename T>
  static std::vector<T> Definition(const Step& step, const T* a, const T* b) {
    const View& left = step.inputs[0];
    const View& right = step.inputs[1];
    const int row = left.rank() - 2;
    const int64_t m = left.dims[row];
    const int64_t n = right.dims.back();
    std::vector<T> result(step.outputs[0].num_elements());
    for (int64_t i = 0; i < std::ssize(result) / n; ++i) {
      const T* a_row =
          a + MatrixOffset(left, i / m) + (i % m * left.strides[row]);
      const T* b_matrix = b + MatrixOffset(right, i / m);
      for (int64_t j = 0; j < n; ++j) {
        result[(i * n) + j] =
            Dot(a_row, left.strides.back(),
                b_matrix + (j * right.strides.back()), right.strides[row],
                left.dims.back(), GetParam() != SimdTarget::kBaseline);
      }
    }
    return result;
  }

  CpuDevice devices_[3] = {{GetParam(), 1}, {GetParam(), 2}, {GetParam(), 5}};
};

TEST_P(GemmTest, EveryEdgeOfATile) {
  for (const int64_t m : {1, 2, 3, 4, 5, 6, 7, 14}) {
    for (const int64_t n : {1, 2, 3, 4, 7, 8, 9, 16, 21, 32, 47, 63, 64, 145}) {
      Check<float>({m, 5, n});
      Check<double>({m, 5, n, Layout::kRows, Layout::kColumns});
    }
  }
}

TEST_P(GemmTest, EveryPairOfLayouts) {
  for (const Layout a : kLayouts) {
    for (const Layout b : kLayouts) {
      Check<float>({53, 259, 19, a, b});
      Check<double>({9, 7, 37, a, b});
    }
  }
}

TEST_P(GemmTest, SumsOfEveryLengthAroundABlock) {
  for (const int64_t k : {1, 2, 3, 4, 255, 256, 257, 515}) {
    CheckAllLayouts<float>({7, k, 17});
  }
}

TEST_P(GemmTest, AnEmptySumIsZero) { Check<float>({3, 0, 5}); }

TEST_P(GemmTest, RowsAndColumnsAlone) {
  for (const Case& c : {Case{1, 300, 531}, Case{2, 300, 131}, Case{531, 300, 1},
                        Case{1, 600, 1}}) {
    CheckAllLayouts<float>(c);
    CheckAllLayouts<double>(c);
  }
}

TEST_P(GemmTest, SeveralBlocksInEveryDirection) {
  Check<float>({19, 260, 530});
  Check<double>({50, 260, 270, Layout::kColumns, Layout::kColumns});
  Check<float>({401, 40, 35});
}

TEST_P(GemmTest, FewRowsTimesALargeMatrix) {
  Check<float>({1, 275, 4133});
  Check<double>({7, 260, 515});
  Check<int32_t>({2, 260, 1013});
}

TEST_P(GemmTest, FewRowsTimesATransposedMatrix) {
  for (const int64_t m : {1, 2, 3, 4, 5, 6}) {
    Check<float>({m, 276, 37, Layout::kScattered, Layout::kColumns});
    Check<double>({m, 259, 19, Layout::kRows, Layout::kColumns});
  }
}

TEST_P(GemmTest, BatchesThatBroadcast) {
  const Dims batches[] = {{1, 1}, {3, 1}, {1, 7}, {3, 7}};
  for (const Dims& a : batches) {
    for (const Dims& b : batches) {
      for (const Layout layout : {Layout::kRows, Layout::kColumns}) {
        Check<float>({5, 20, 18, layout, layout, a, b});
        Check<float>({1, 9, 5, layout, layout, a, b});
        Check<float>({5, 9, 1, layout, layout, a, b});
      }
    }
  }
}

TEST_P(GemmTest, BatchesLargeEnoughForThreads) {
  Check<float>({8, 40, 20, Layout::kRows, Layout::kRows, {101}, {101}});
  Check<float>({40, 90, 80, Layout::kRows, Layout::kColumns, {3}, {3}});
}

TEST_P(GemmTest, IntegersWrapAround) {
  CheckAllLayouts<int32_t>({13, 260, 11});
  CheckAllLayouts<int64_t>({13, 260, 11});
  Check<int32_t>({50, 260, 5, Layout::kColumns});
}

TEST_P(GemmTest, ComplexNumbers) {
  CheckAllLayouts<std::complex<float>>({7, 260, 6});
  CheckAllLayouts<std::complex<double>>({7, 260, 6});
}

TEST_P(GemmTest, AConstantIsPackedOnceForAllSizesOfTheOtherFactor) {
  const std::vector<float> ones(64, 1);
  Array weights = OrThrow(Array::CopyOf<float>(ones, {4, 16}));
  const Array* const constants[] = {nullptr, &weights};
  PackedConstants packed;
  const auto compile = [&](int64_t m) {
    return OrThrow(
        CpuDevice(GetParam(), 1)
            .Compile(StepFor({m, 4, 16}, kFloat), {constants, &packed}));
  };
  const auto first = compile(3);
  // A kernel that packed again, or read the original, would now see zeros.
  std::ranges::fill(weights.mutable_values<float>(), 0);
  std::vector<float> a = {1, 2, 3, 4};
  std::vector<float> result(16);
  void* const operands[] = {a.data(), weights.mutable_data(), result.data()};
  ASSERT_OK(compile(1)->Run(one_thread(), operands));
  EXPECT_THAT(result, testing::Each(10));
}

INSTANTIATE_TEST_SUITE_P(EveryTarget, GemmTest,
                         testing::ValuesIn(SupportedSimdTargets()),
                         [](const auto& info) {
                           std::string name(SimdTargetName(info.param));
                           std::erase(name, '-');
                           return name;
                         });

}  // namespace
}  // namespace unified
