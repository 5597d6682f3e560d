// For training a model whose numbers will have few bits. Everything here throws
// Error.

#ifndef UNIFIED_API_OPS_QUANTIZATION_H_
#define UNIFIED_API_OPS_QUANTIZATION_H_

#include "unified_api/operand.h"
#include "unified_api/tensor.h"

namespace unified {

struct FakeQuantOptions {
  // From 2 to 16.
  int bits = 8;
  // Leaves out the lowest level, so that their number is odd.
  bool narrow_range = false;
};

// Clips the float32 `x` and rounds it to one of 2^bits evenly spaced levels.
// They reach from `min` to `max`, shifted so that one of them is zero. The
// gradient of an element goes to `x`, or to the bound that clipped it.
Tensor FakeQuant(const Operand& x, const Operand& min, const Operand& max,
                 FakeQuantOptions options = {});
// The same, with vectors of bounds for the last axis.
Tensor FakeQuantPerChannel(const Operand& x, const Operand& min,
                           const Operand& max, FakeQuantOptions options = {});

}  // namespace unified

#endif  // UNIFIED_API_OPS_QUANTIZATION_H_
