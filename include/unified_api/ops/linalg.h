// Linear algebra on the square matrices in the last two axes; the axes before
// them are a batch. It runs on the host, on one thread. Everything here throws
// Error.

#ifndef UNIFIED_API_OPS_LINALG_H_
#define UNIFIED_API_OPS_LINALG_H_

#include "unified_api/operand.h"
#include "unified_api/tensor.h"

namespace unified {

// The lower triangular L for which L times its adjoint is `x`, of which only
// the lower triangle is read. That of L is all NaN unless `x` is positive
// definite.
Tensor Cholesky(const Operand& x);

// One number for each matrix.
Tensor MatrixDeterminant(const Operand& x);

struct SolveOptions {
  // Whether to use the matrix's conjugate transpose in its place.
  bool adjoint = false;
};

// These two throw if elimination with partial pivoting meets an exact zero. A
// matrix that rounding keeps from that gives huge numbers instead.
Tensor MatrixInverse(const Operand& x, const SolveOptions& options = {});
// The x for which MatMul(matrix, x) is `rhs`. The batches must be equal.
Tensor MatrixSolve(const Operand& matrix, const Operand& rhs,
                   const SolveOptions& options = {});

struct TriangularSolveOptions {
  // Which triangle of the matrix is read; the rest counts as zeros.
  bool lower = true;
  // Whether to use that triangle's conjugate transpose in its place.
  bool adjoint = false;
};

// As MatrixSolve, but the batches broadcast, and a zero on the diagonal gives
// infinities or NaN.
Tensor MatrixTriangularSolve(const Operand& matrix, const Operand& rhs,
                             const TriangularSolveOptions& options = {});

}  // namespace unified

#endif  // UNIFIED_API_OPS_LINALG_H_
