// Tensors made out of a few numbers. Everything here throws Error.

#ifndef UNIFIED_API_OPS_FILLING_H_
#define UNIFIED_API_OPS_FILLING_H_

#include "unified_api/operand.h"
#include "unified_api/tensor.h"

namespace unified {

// A tensor of `shape` with the scalar `value` throughout. A C++ number gets
// `dtype`, or else its default one; a tensor keeps its own.
Tensor Fill(const Ints& shape, const Operand& value,
            DType dtype = DType::kInvalid);

// The zero of bool is false, and that of strings is the empty one.
Tensor Zeros(const Ints& shape, DType dtype = kFloat);
Tensor Ones(const Ints& shape, DType dtype = kFloat);
// The same, with the shape and dtype of `x`.
Tensor ZerosLike(const Operand& x);
Tensor OnesLike(const Operand& x);

// The vector start, start + delta, ... that stops short of `limit`. Steps that
// lead away from the limit are an error.
Tensor Range(const Operand& start, const Operand& limit,
             const Operand& delta = 1);
// 0, 1, ... up to `limit`, which is left out.
Tensor Range(const Operand& limit);

// A vector of `count` evenly spaced floating-point numbers, from `start` to
// `stop` inclusive. `count` is a positive integer; 1 gives only `start`.
Tensor LinSpace(const Operand& start, const Operand& stop,
                const Operand& count);

}  // namespace unified

#endif  // UNIFIED_API_OPS_FILLING_H_
