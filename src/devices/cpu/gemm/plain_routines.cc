// Products of integers and of complex numbers, as plain loops.

#include <algorithm>
#include <array>
#include <complex>
#include <cstdint>

#include "devices/cpu/gemm/routines.h"

namespace unified::gemm {
namespace {

// A loop of this fixed length is one that compilers vectorise.
constexpr int kWidth = 4;

template <typename T>
T Times(T a, T b) {
  return a * b;
}

// The standard's operator calls into the C library to recover infinities.
template <typename T>
std::complex<T> Times(std::complex<T> a, std::complex<T> b) {
  return {(a.real() * b.real()) - (a.imag() * b.imag()),
          (a.real() * b.imag()) + (a.imag() * b.real())};
}

template <typename T>
T Read(const T* element) {
  return *element;
}

// Volatile, or GCC 12 reads one element past the end of a strided row.
template <typename T>
std::complex<T> Read(const std::complex<T>* element) {
  const volatile T* parts = reinterpret_cast<const T*>(element);
  return {parts[0], parts[1]};
}

template <typename T>
std::array<T, kWidth> RowTimesPanel(const BlockProduct& block, int64_t row,
                                    int64_t column) {
  const std::byte* panel =
      block.b.data + (column / kWidth * block.b.panel_stride);
  std::array<T, kWidth> sums = {};
  if (const auto* partial = reinterpret_cast<const T*>(block.partial_sums)) {
    std::copy_n(partial + (row * block.columns) + column, kWidth, sums.begin());
  }
  for (int64_t run = 0; run < block.num_runs(); ++run) {
    const std::byte* start = block.RunStart(run, row);
    const int64_t depth = block.RunDepth(run);
    for (int64_t k = 0; k < depth; ++k) {
      const T a =
          Read(reinterpret_cast<const T*>(start + (k * block.a.column_stride)));
      const T* b = reinterpret_cast<const T*>(panel + (k * block.b.row_stride));
#pragma GCC unroll 4
      for (int i = 0; i < kWidth; ++i) sums[i] += Times(a, b[i]);
    }
    panel += depth * block.b.row_stride;
  }
  return sums;
}

template <typename T>
void Multiply(const BlockProduct& block) {
  for (int64_t row = 0; row < block.rows; ++row) {
    T* c = reinterpret_cast<T*>(block.c + (row * block.c_row_stride));
    for (int64_t column = 0; column < block.columns; column += kWidth) {
      const std::array<T, kWidth> sums = RowTimesPanel<T>(block, row, column);
      const int64_t count = std::min<int64_t>(kWidth, block.columns - column);
      for (int64_t i = 0; i < count; ++i) {
        c[column + i] = block.accumulate ? c[column + i] + sums[i] : sums[i];
      }
    }
  }
}

template <typename T>
void Pack(const BlockCopy& copy) {
  PackOneByOne<T, kWidth, kWidth>(copy, 0);
}

template <typename T>
constexpr Routines kRoutines = {sizeof(T), kWidth, kWidth, Pack<T>,
                                Multiply<T>};

}  // namespace

const Routines* PlainRoutines(DType dtype) {
  // Unsigned arithmetic gives the same bits as signed, and may wrap around.
  if (dtype == kInt32) return &kRoutines<uint32_t>;
  if (dtype == kInt64) return &kRoutines<uint64_t>;
  if (dtype == kComplex64) return &kRoutines<std::complex<float>>;
  if (dtype == kComplex128) return &kRoutines<std::complex<double>>;
  return nullptr;
}

}  // namespace unified::gemm
