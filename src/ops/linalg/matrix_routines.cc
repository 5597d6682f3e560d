// Each dtype, and each kind of product or triangle, adds seconds to the build,
// so the lowerings reduce every op to these few.

#include "ops/linalg/matrix_routines.h"

#include <Eigen/Cholesky>
#include <Eigen/LU>
#include <algorithm>
#include <cmath>
#include <complex>
#include <cstdint>
#include <limits>
#include <type_traits>

#include "core/interruption.h"
#include "core/memory/memory_charge.h"
#include "core/run_time.h"
#include "core/status.h"

namespace unified {
namespace {

template <typename T>
using Matrix =
    Eigen::Matrix<T, Eigen::Dynamic, Eigen::Dynamic, Eigen::RowMajor>;

int64_t Rows(const Array& matrices) {
  return matrices.shape().dims().rbegin()[1];
}
int64_t Columns(const Array& matrices) {
  return matrices.shape().dims().back();
}
int64_t BatchSize(const Array& matrices) {
  return matrices.num_elements() / (Rows(matrices) * Columns(matrices));
}

template <typename T>
Eigen::Map<const Matrix<T>> MatrixAt(const Array& matrices, int64_t i) {
  const int64_t rows = Rows(matrices);
  const int64_t columns = Columns(matrices);
  return {static_cast<const T*>(matrices.data()) + i * rows * columns, rows,
          columns};
}

template <typename T>
Eigen::Map<Matrix<T>> MutableMatrixAt(Array& matrices, int64_t i) {
  const int64_t rows = Rows(matrices);
  const int64_t columns = Columns(matrices);
  return {static_cast<T*>(matrices.mutable_data()) + i * rows * columns, rows,
          columns};
}

// Calls `routine` with a zero of the dtype.
template <typename Routine>
absl::Status WithElementType(DType dtype, const Routine& routine) {
  if (dtype == kFloat) return routine(0.0F);
  return dtype == kDouble ? routine(0.0) : routine(std::complex<double>());
}

// Eigen cannot be stopped within a matrix. Its work grows as the square of the
// rows times `width`, and it may copy the matrix.
absl::Status CheckRoutineFits(const Array& matrices, int64_t width) {
  const int64_t n = Rows(matrices);
  UNIFIED_RETURN_IF_ERROR(
      CheckRoomFor(n * n, ElementSize(matrices.dtype()), "a matrix's factors"));
  return CheckTimeFor(static_cast<double>(n * n) * static_cast<double>(width),
                      "one matrix");
}

double TimesTwoTo(double x, int exponent) { return std::ldexp(x, exponent); }
std::complex<double> TimesTwoTo(std::complex<double> x, int exponent) {
  return {std::ldexp(x.real(), exponent), std::ldexp(x.imag(), exponent)};
}

// The pivots' powers of two are summed apart, so that only a determinant that
// is itself out of range overflows.
template <typename T>
T Determinant(const Eigen::PartialPivLU<Matrix<T>>& lu) {
  using Wide = decltype(TimesTwoTo(T(), 0));
  int total = 0;
  const auto without_power = [&](Wide x) {
    int exponent = 0;
    if (std::isfinite(std::abs(x))) std::frexp(std::abs(x), &exponent);
    total += exponent;
    return TimesTwoTo(x, -exponent);
  };
  auto product = static_cast<Wide>(lu.permutationP().determinant());
  for (int64_t i = 0; i < lu.rows(); ++i) {
    product = without_power(product * without_power(lu.matrixLU()(i, i)));
  }
  return static_cast<T>(TimesTwoTo(product, total));
}

}  // namespace

absl::Status FactorCholesky(const KernelContext& c, Array& result) {
  UNIFIED_RETURN_IF_ERROR(CheckRoutineFits(c.input(0), Rows(result) / 3));
  return WithElementType(result.dtype(), [&]<typename T>(T zero) {
    using Real = typename Matrix<T>::RealScalar;
    for (int64_t i = 0, count = BatchSize(result); i < count; ++i) {
      UNIFIED_RETURN_IF_INTERRUPTED();
      Eigen::Map<Matrix<T>> factor = MutableMatrixAt<T>(result, i);
      factor = MatrixAt<T>(c.input(0), i);
      if (Eigen::LLT<Eigen::Ref<Matrix<T>>>(factor).info() != Eigen::Success) {
        factor.setConstant(std::numeric_limits<Real>::quiet_NaN());
      }
      factor.template triangularView<Eigen::StrictlyUpper>().setConstant(zero);
    }
    return absl::OkStatus();
  });
}

absl::Status FindDeterminants(const KernelContext& c, Array& result) {
  UNIFIED_RETURN_IF_ERROR(
      CheckRoutineFits(c.input(0), 2 * Rows(c.input(0)) / 3));
  return WithElementType(result.dtype(), [&]<typename T>(T) {
    Eigen::PartialPivLU<Matrix<T>> lu;
    int64_t i = 0;
    for (T& determinant : result.mutable_values<T>()) {
      UNIFIED_RETURN_IF_INTERRUPTED();
      determinant = Determinant<T>(lu.compute(MatrixAt<T>(c.input(0), i++)));
    }
    return absl::OkStatus();
  });
}

absl::Status SolveByLu(const KernelContext& c, Array& result) {
  UNIFIED_RETURN_IF_ERROR(
      CheckRoutineFits(c.input(0), 2 * (Rows(result) / 3 + Columns(result))));
  return WithElementType(result.dtype(), [&]<typename T>(T) {
    Eigen::PartialPivLU<Matrix<T>> lu;
    for (int64_t i = 0, count = BatchSize(result); i < count; ++i) {
      UNIFIED_RETURN_IF_INTERRUPTED();
      lu.compute(MatrixAt<T>(c.input(0), i));
      // As in TensorFlow, a NaN fails this only if it is the first pivot.
      if (!(lu.matrixLU().diagonal().cwiseAbs().minCoeff() > 0)) {
        return InvalidArgument("matrix ", i, " of the batch is not invertible");
      }
      MutableMatrixAt<T>(result, i) = lu.solve(MatrixAt<T>(c.input(1), i));
    }
    return absl::OkStatus();
  });
}

absl::Status SolveUpperTriangular(const KernelContext& c, Array& result) {
  UNIFIED_RETURN_IF_ERROR(CheckRoutineFits(c.input(0), Columns(result)));
  return WithElementType(result.dtype(), [&]<typename T>(T) {
    int64_t i = 0;
    for (const int64_t matrix : c.input(2).values<int64_t>()) {
      UNIFIED_RETURN_IF_INTERRUPTED();
      Eigen::Map<Matrix<T>> solution = MutableMatrixAt<T>(result, i);
      solution = MatrixAt<T>(c.input(1), i++);
      MatrixAt<T>(c.input(0), matrix)
          .template triangularView<Eigen::Upper>()
          .solveInPlace(solution);
    }
    return absl::OkStatus();
  });
}

}  // namespace unified
