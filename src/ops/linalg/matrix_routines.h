// Host routines on batches of square matrices, [batch..., n, n], whose dtype is
// float, double or complex128. Right-hand sides are [batch..., n, k].

#ifndef UNIFIED_API_SRC_OPS_LINALG_MATRIX_ROUTINES_H_
#define UNIFIED_API_SRC_OPS_LINALG_MATRIX_ROUTINES_H_

#include "absl/status/status.h"
#include "core/op_context.h"

namespace unified {

// Reads only the lower triangles. That of the factor is all NaN for a matrix
// that is not positive definite.
absl::Status FactorCholesky(const KernelContext& c, Array& result);

absl::Status FindDeterminants(const KernelContext& c, Array& result);

// From matrices and right-hand sides. Fails if a pivot is zero.
absl::Status SolveByLu(const KernelContext& c, Array& result);

// From matrices, right-hand sides, and the int64 number of the matrix for each
// of those. Reads only the upper triangles.
absl::Status SolveUpperTriangular(const KernelContext& c, Array& result);

}  // namespace unified

#endif  // UNIFIED_API_SRC_OPS_LINALG_MATRIX_ROUTINES_H_
