#include "unified_api/ops/cumulative.h"

#include <string_view>

#include "unified_api/raw_op.h"

namespace unified {
namespace {

Tensor Run(std::string_view type, const Operand& x, const Operand& axis,
           CumulativeOptions options) {
  return RawOp(type)
      .Input(x)
      .Input(axis)
      .Attr("exclusive", options.exclusive)
      .Attr("reverse", options.reverse)
      .Run();
}

}  // namespace

Tensor Cumsum(const Operand& x, const Operand& axis,
              CumulativeOptions options) {
  return Run("Cumsum", x, axis, options);
}

Tensor Cumprod(const Operand& x, const Operand& axis,
               CumulativeOptions options) {
  return Run("Cumprod", x, axis, options);
}

}  // namespace unified
