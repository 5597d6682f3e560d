#include "unified_api/ops/matmul.h"

#include <string>
#include <string_view>

#include "unified_api/raw_op.h"

namespace unified {

Tensor MatMul(const Operand& a, const Operand& b, MatMulOptions options) {
  return RawOp("MatMul")
      .Inputs(a, b)
      .Attr("transpose_a", options.transpose_a)
      .Attr("transpose_b", options.transpose_b)
      .Run();
}

Tensor BatchMatMul(const Operand& a, const Operand& b,
                   BatchMatMulOptions options) {
  return RawOp("BatchMatMulV2")
      .Inputs(a, b)
      .Attr("adj_x", options.adjoint_a)
      .Attr("adj_y", options.adjoint_b)
      .Run();
}

Tensor Einsum(std::string_view equation, const Operand& a) {
  return RawOp("Einsum").Input(a).Attr("equation", std::string(equation)).Run();
}

Tensor Einsum(std::string_view equation, const Operand& a, const Operand& b) {
  return RawOp("Einsum")
      .Inputs(a, b)
      .Attr("equation", std::string(equation))
      .Run();
}

}  // namespace unified
