// Builders for running sums and products.
//
//   Cumsum(x)                           // [1, 2, 3] gives [1, 3, 6]
//   Cumsum(x, -1, {.exclusive = true})  // [0, 1, 3]

#ifndef UNIFIED_API_OPS_CUMULATIVE_H_
#define UNIFIED_API_OPS_CUMULATIVE_H_

#include "unified_api/operand.h"
#include "unified_api/tensor.h"

namespace unified {

struct CumulativeOptions {
  // Whether each result leaves its own element out.
  bool exclusive = false;
  // Whether they run from the end of the axis.
  bool reverse = false;
};

// The result has the shape of `x`. A negative axis counts from the end.
// Integers wrap around, long sums are added in blocks, and 16-bit floats are
// accumulated as float32.
Tensor Cumsum(const Operand& x, const Operand& axis = 0,
              CumulativeOptions options = {});
Tensor Cumprod(const Operand& x, const Operand& axis = 0,
               CumulativeOptions options = {});

}  // namespace unified

#endif  // UNIFIED_API_OPS_CUMULATIVE_H_
