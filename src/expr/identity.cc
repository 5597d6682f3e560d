#include "unified_api/ops/identity.h"

#include <string_view>
#include <vector>

#include "unified_api/raw_op.h"

namespace unified {

Tensor Identity(const Operand& x, std::string_view name) {
  return RawOp("Identity")
      .Name(name.empty() ? "Identity" : name)
      .Input(x)
      .Run();
}

std::vector<Tensor> IdentityN(absl::Span<const Tensor> tensors) {
  return RawOp("IdentityN").InputList(tensors).RunAll();
}

Tensor EnsureShape(const Operand& x, const Shape& shape) {
  return RawOp("EnsureShape").Input(x).Attr("shape", shape).Run();
}

}  // namespace unified
