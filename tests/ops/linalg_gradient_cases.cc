// The gradients of linear algebra and of the Fourier transforms.

#include <complex>
#include <cstdint>
#include <vector>

#include "tests/ops/op_case.h"
#include "unified_api/autodiff.h"
#include "unified_api/ops/fourier.h"
#include "unified_api/ops/linalg.h"
#include "unified_api/ops/matmul.h"

namespace unified {
namespace {

using Tensors = std::vector<Tensor>;

constexpr GradientCheckOptions kFewEntries = {.order = 2, .max_elements = 8};

// Noise, with `diagonal` added to that of square matrices.
Tensor Numbers(const Shape& shape, DType dtype, double diagonal = 0) {
  const auto real = Noise(shape, kDouble).ToVector<double>();
  const auto imaginary = Noise(shape, kDouble, 1).ToVector<double>();
  const int64_t n = shape.dims().back();
  return Tabulate(shape, dtype, [&](int64_t i) -> Scalar {
    const double x = real[i] + (i % n == i / n % n ? diagonal : 0);
    if (dtype == kDouble) return x;
    return std::complex(x, imaginary[i]);
  });
}

OP_CASE(Linalg, FunctionsOfOneMatrixHaveGradients) {
  const auto model = [](const Tensor& x) -> Tensors {
    return {Cholesky(BatchMatMul(x, x, {.adjoint_b = true})),
            MatrixDeterminant(x), MatrixInverse(x),
            MatrixInverse(x, {.adjoint = true})};
  };
  Given({Numbers({2, 3, 3}, kDouble, 3)}, model).HasGradients(kFewEntries);
  Given({Numbers({2, 2}, kComplex128, 3)}, model).HasGradients(kFewEntries);
  Given({Numbers({2, 0, 0}, kDouble)}, model).HasGradients(kFewEntries);
}

OP_CASE(Cholesky, HasASymmetricGradient) {
  const auto factor = [](const Tensor& x) { return Cholesky(x); };
  Given({Constant({{1, 0}, {0, 4}}, kDouble)}, [&](const Tensor& x) {
    return Grad(factor)(x).Dense();
  }).Gives({{0.5, 0.5}, {0.5, 0.25}}, kDouble);
}

OP_CASE(MatrixSolve, HasGradients) {
  for (const DType dtype : {kDouble, kComplex128}) {
    Given({Numbers({2, 2, 2}, dtype, 3), Numbers({2, 2, 3}, dtype)},
          [](const Tensor& a, const Tensor& b) -> Tensors {
            return {MatrixSolve(a, b), MatrixSolve(a, b, {.adjoint = true})};
          })
        .HasGradients(kFewEntries);
  }
}

OP_CASE(MatrixTriangularSolve, HasGradientsThatUndoBroadcasting) {
  for (const bool lower : {true, false}) {
    const DType dtype = lower ? kDouble : kComplex128;
    Given({Numbers({2, 1, 2, 2}, dtype, 3), Numbers({3, 2, 1}, dtype)},
          [&](const Tensor& a, const Tensor& b) -> Tensors {
            return {
                MatrixTriangularSolve(a, b, {.lower = lower}),
                MatrixTriangularSolve(a, b, {.lower = lower, .adjoint = true})};
          })
        .HasGradients(kFewEntries);
  }
}

OP_CASE(FFT, HasGradients) {
  Given({Numbers({2, 2, 3}, kComplex128)}, [](const Tensor& x) -> Tensors {
    return {FFT(x), FFT2D(x), FFT3D(x), IFFT(x), IFFT2D(x), IFFT3D(x)};
  }).HasGradients(kFewEntries);
}

OP_CASE(RFFT, HasGradientsForOddEvenAndCutLengths) {
  Given({Numbers({2, 3, 4}, kDouble)}, [](const Tensor& x) -> Tensors {
    return {RFFT(x, {4}), RFFT2D(x, {2, 3}), RFFT3D(x, {2, 3, 2})};
  }).HasGradients(kFewEntries);
  Given({Numbers({2, 3, 3}, kComplex128)}, [](const Tensor& x) -> Tensors {
    return {IRFFT(x, {5}), IRFFT2D(x, {3, 4}), IRFFT3D(x, {2, 2, 1})};
  }).HasGradients(kFewEntries);
}

OP_CASE(RFFT, OfNothingHasAnEmptyGradient) {
  Given({Numbers({2, 0}, kDouble), Constant({4})}, [](const Tensor& x,
                                                      const Tensor& length) {
    return RFFT(x, length);
  }).HasGradients();
}

}  // namespace
}  // namespace unified
