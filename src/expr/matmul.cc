#include "unified_api/ops/matmul.h"

#include <string>
#include <string_view>

#include "unified_api/raw_op.h"

namespace unified {

// Attributes are set only where they differ from the default, since setting two
// takes longer than multiplying small matrices does.

Tensor MatMul(const Operand& a, const Operand& b, MatMulOptions options) {
  RawOp op("MatMul");
  if (options.transpose_a) op.Attr("transpose_a", true);
  if (options.transpose_b) op.Attr("transpose_b", true);
  return op.Inputs(a, b).Run();
}

Tensor BatchMatMul(const Operand& a, const Operand& b,
                   BatchMatMulOptions options) {
  RawOp op("BatchMatMulV2");
  if (options.adjoint_a) op.Attr("adj_x", true);
  if (options.adjoint_b) op.Attr("adj_y", true);
  return op.Inputs(a, b).Run();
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
