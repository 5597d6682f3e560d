#include <algorithm>
#include <array>
#include <cmath>
#include <complex>
#include <cstdint>
#include <vector>

#include "tests/ops/op_case.h"
#include "unified_api/ops/linalg.h"

namespace unified {
namespace {

using In = const Tensor&;
using Complex = std::complex<double>;

constexpr Complex kImaginaryUnit(0, 1);
constexpr std::array kDTypes = {kHalf, kFloat, kDouble, kComplex64,
                                kComplex128};

Tensor Factor(In x) { return Cholesky(x); }
Tensor Determinant(In x) { return MatrixDeterminant(x); }
Tensor Inverse(In x) { return MatrixInverse(x); }
Tensor Solve(In a, In b) { return MatrixSolve(a, b); }
auto Substitute(TriangularSolveOptions options = {}) {
  return [options](In a, In b) { return MatrixTriangularSolve(a, b, options); };
}

OP_CASE(Cholesky, ReadsOnlyTheLowerTriangle) {
  for (const DType dtype : kDTypes) {
    Given({Constant({{{4, NAN}, {2, 10}}, {{1, 7}, {-3, 13}}}, dtype)}, &Factor)
        .Gives({{{2, 0}, {1, 3}}, {{1, 0}, {-3, 2}}}, dtype);
  }
  Given({Constant({{4, 0}, {2.0 * kImaginaryUnit, 5}})}, &Factor)
      .Within(0)
      .Gives({{2, 0}, {kImaginaryUnit, 2}});
}

OP_CASE(Cholesky, GivesNanOnlyForTheMatrixThatIsNotPositive) {
  Given({Constant({{{1, 2}, {2, 1.0}}, {{4, 0}, {0, 9}}})}, &Factor)
      .Gives({{{NAN, 0}, {NAN, NAN}}, {{2, 0}, {0, 3}}});
}

OP_CASE(MatrixDeterminant, CountsTheSwapsOfRows) {
  for (const DType dtype : kDTypes) {
    Given({Constant({{{1, 3}, {2, 1}}, {{4, 1}, {2, 3}}, {{1, 2}, {2, 4}}},
                    dtype)},
          &Determinant)
        .Within(0)
        .Gives({-5, 10, 0}, dtype);
  }
  Given({Constant({{kImaginaryUnit, 1}, {0, 2.0 * kImaginaryUnit}})},
        &Determinant)
      .Within(0)
      .Gives(-2, kComplex64);
  Given({Counting({2, 0, 0}, kFloat)}, &Determinant).Gives({1, 1}, kFloat);
}

OP_CASE(MatrixDeterminant, OverflowsOnlyIfTheResultDoes) {
  Given({Constant({{0x1p900, 0, 0}, {0, 0x1p900, 0}, {0, 0, 0x1p-1000}},
                  kDouble)},
        &Determinant)
      .Gives(0x1p800, kDouble);
  Given({Constant({{{1e30, 0}, {0, -1e30}},
                   {{INFINITY, 1}, {1, 2}},
                   {{4, NAN}, {1, 2}}})},
        &Determinant)
      .Gives({-INFINITY, INFINITY, NAN});
}

OP_CASE(MatrixInverse, PivotsAndTakesAdjoints) {
  for (const DType dtype : kDTypes) {
    Given({Constant({{{0, 2}, {1, 1}}, {{1, 2}, {0, 1}}}, dtype)}, &Inverse)
        .Within(0)
        .Gives({{{-0.5, 1}, {0.5, 0}}, {{1, -2}, {0, 1}}}, dtype);
  }
  Given({Constant({{1, kImaginaryUnit}, {0, 1}})},
        [](In x) { return MatrixInverse(x, {.adjoint = true}); })
      .Within(0)
      .Gives({{1, 0}, {kImaginaryUnit, 1}});
}

OP_CASE(MatrixInverse, TreatsSingularAndNonFiniteMatricesAsTensorFlowDoes) {
  for (const DType dtype : kDTypes) {
    Given({Constant({{{1, 0}, {0, 1}}, {{1, 2}, {2, 4}}}, dtype)}, &Inverse)
        .Fails({"matrix 1", "not invertible"});
  }
  Given({Constant({{1, 2, 3}, {4, 5, 6}, {7, 8, 9}}, kFloat)}, &Inverse)
      .Fails({"not invertible"});
  Given({Constant({{NAN, 1}, {1, 2}})}, &Inverse).Fails({"not invertible"});
  Given({Constant({{4, 1}, {1, NAN}})}, &Inverse)
      .Gives({{NAN, NAN}, {NAN, NAN}});
  Given({Constant({{INFINITY, 1}, {1, 2}})}, &Inverse)
      .Within(0)
      .Gives({{0, 0}, {0, 0.5}});
}

OP_CASE(MatrixSolve, SolvesForEachColumn) {
  for (const DType dtype : kDTypes) {
    Given({Constant({{0, 2}, {1, 1}}, dtype),
           Constant({{8, 10, 12}, {5, 7, 9}}, dtype)},
          &Solve)
        .Within(0)
        .Gives({{1, 2, 3}, {4, 5, 6}}, dtype);
  }
  Given({Constant({{1, kImaginaryUnit}, {0, 1}}),
         Constant({{2}, {0}}, kComplex64)},
        [](In a, In b) { return MatrixSolve(a, b, {.adjoint = true}); })
      .Within(0)
      .Gives({{2}, {2.0 * kImaginaryUnit}});
  Given({Constant({{0.0}}), Constant({{1.0}})}, &Solve)
      .Fails({"not invertible"});
}

OP_CASE(MatrixTriangularSolve, ReadsOneTriangle) {
  const std::vector<Tensor> inputs = {
      Constant({{1, 3.0 * kImaginaryUnit}, {2.0 * kImaginaryUnit, 2}}),
      Constant({{2}, {4}}, kComplex64)};
  Given(inputs, Substitute()).Within(0).Gives({{2}, {Complex(2, -2)}});
  Given(inputs, Substitute({.lower = false}))
      .Within(0)
      .Gives({{Complex(2, -6)}, {2}});
  Given(inputs, Substitute({.adjoint = true}))
      .Within(0)
      .Gives({{Complex(2, 4)}, {2}});
  Given(inputs, Substitute({.lower = false, .adjoint = true}))
      .Within(0)
      .Gives({{2}, {Complex(2, 3)}});
  Given({Constant({{0, 0}, {0, 0.0}}), Constant({{1}, {1.0}})}, Substitute())
      .Gives({{INFINITY}, {NAN}});
}

OP_CASE(MatrixTriangularSolve, BroadcastsTheBatches) {
  for (const DType dtype : {kHalf, kBFloat16, kFloat, kDouble}) {
    Given({Constant({{{{2}}}, {{{4}}}}, dtype),
           Constant({{{4}}, {{8}}, {{12}}}, dtype)},
          Substitute())
        .Gives({{{{2}}, {{4}}, {{6}}}, {{{1}}, {{2}}, {{3}}}}, dtype);
  }
}

// Element (i, j) is min(i, j) + 1, which is L times its transpose for an L of
// ones. The size is beyond where Eigen starts to work in blocks.
OP_CASE(LinearAlgebra, HandlesALargeMatrix) {
  constexpr int64_t kN = 70;
  const auto matrix = [](auto element) {
    return Tabulate({kN, kN}, kDouble,
                    [&](int64_t k) { return element(k / kN, k % kN); });
  };
  const Tensor x =
      matrix([](int64_t i, int64_t j) { return std::min(i, j) + 1; });
  const Tensor ones =
      matrix([](int64_t i, int64_t j) { return i >= j ? 1 : 0; });
  Given({x}, &Factor).Gives(ones);
  Given({x}, &Determinant).Gives(1, kDouble);
  Given({ones, x}, Substitute()).Gives(matrix([](int64_t i, int64_t j) {
    return i <= j ? 1 : 0;
  }));
  Given({x}, &Inverse).Within(0).Gives(matrix([](int64_t i, int64_t j) {
    if (i == j) return i == kN - 1 ? 1 : 2;
    return std::abs(i - j) == 1 ? -1 : 0;
  }));
}

OP_CASE(LinearAlgebra, ChecksShapes) {
  const auto floats = [](const Shape& shape) {
    return Counting(shape, kFloat);
  };
  for (const auto op : {Factor, Determinant, Inverse}) {
    Given({floats({2, 3})}, op).Fails({"square", "[2,3]"});
    Given({floats({2})}, op).Fails({"rank"});
  }
  for (const Shape& empty : {Shape{3, 0, 0}, Shape{0, 2, 2}}) {
    Given({floats(empty)}, &Factor).Gives(floats(empty));
    Given({floats(empty)}, &Inverse).Gives(floats(empty));
  }
  Given({floats({1, 1}), floats({1, 0})}, &Solve).Gives(floats({1, 0}));
  Given({floats({1, 1}), floats({0, 1, 2})}, Substitute())
      .Gives(floats({0, 1, 2}));
  Given({floats({2, 2}), floats({3, 1})}, &Solve).Fails({"[2,2]", "[3,1]"});
  Given({floats({2, 2}), floats({2})}, Substitute()).Fails({"rhs", "rank"});
  Given({floats({1, 1, 1}), floats({2, 1, 1})}, &Solve).Fails({"batches"});
  Given({floats({3, 1, 1}), floats({2, 1, 1})}, Substitute())
      .Fails({"batches"});
}

}  // namespace
}  // namespace unified
