// Builders for products of matrices and of tensors.
//
// The operands share one dtype. Integers wrap around. 16-bit floats are summed
// as floats and rounded once. A constant right-hand side of a traced function
// is rearranged for speed once, rather than at every call.

#ifndef UNIFIED_API_OPS_MATMUL_H_
#define UNIFIED_API_OPS_MATMUL_H_

#include <string_view>

#include "unified_api/operand.h"
#include "unified_api/tensor.h"

namespace unified {

// Transposing here is cheaper than an eager Transpose, which makes a copy.
struct MatMulOptions {
  bool transpose_a = false;
  bool transpose_b = false;
};

// [m, k] times [k, n] gives [m, n]. BatchMatMul takes higher ranks.
//
//   Tensor scores = MatMul(queries, keys, {.transpose_b = true});
Tensor MatMul(const Operand& a, const Operand& b, MatMulOptions options = {});

// The adjoint of a matrix is its transpose, conjugated if it is complex.
struct BatchMatMulOptions {
  bool adjoint_a = false;
  bool adjoint_b = false;
};

// [..., m, k] times [..., k, n] gives [..., m, n]. The leading axes broadcast,
// so either side may be a single matrix. The op is BatchMatMulV2.
Tensor BatchMatMul(const Operand& a, const Operand& b,
                   BatchMatMulOptions options = {});

// A sum of products in Einstein's notation, with one character for each axis.
// The "->" is required, and labels that do not follow it are summed over. A
// repeated label means a diagonal, and "..." any number of axes that broadcast.
//
//   Einsum("ii->", x)                     // The trace.
//   Einsum("...qd,...kd->...qk", q, k)    // Attention scores.
Tensor Einsum(std::string_view equation, const Operand& a);
Tensor Einsum(std::string_view equation, const Operand& a, const Operand& b);

}  // namespace unified

#endif  // UNIFIED_API_OPS_MATMUL_H_
