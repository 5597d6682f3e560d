// Builders of random numbers that are functions of a seed:
//
//   Tensor noise = StatelessRandomNormal({2, 3}, {7, step});
//
// A seed is two integers, and `dtype` is a real floating-point type. One seed
// gives the same numbers in every run, at any thread count. They are
// TensorFlow's: the uniform ones exactly, the normal ones up to rounding. They
// are not fit for cryptography.

#ifndef UNIFIED_API_OPS_RANDOM_H_
#define UNIFIED_API_OPS_RANDOM_H_

#include "unified_api/dtype.h"
#include "unified_api/operand.h"
#include "unified_api/tensor.h"

namespace unified {

// Uniform in [0, 1).
Tensor StatelessRandomUniform(const Ints& shape, const Ints& seed,
                              DType dtype = kFloat);

// Normal, with mean 0 and variance 1.
Tensor StatelessRandomNormal(const Ints& shape, const Ints& seed,
                             DType dtype = kFloat);

// Normal, with mean 0 and variance 1, but drawn again until within (-2, 2).
Tensor StatelessTruncatedNormal(const Ints& shape, const Ints& seed,
                                DType dtype = kFloat);

// Integers in [low, high), of the dtype of those scalars: int32 or int64. They
// are remainders, so a range that is no power of two is not quite uniform.
Tensor StatelessRandomUniformInt(const Ints& shape, const Ints& seed,
                                 const Operand& low, const Operand& high);

// Integers of 32 or 64 bits, all of which are random.
Tensor StatelessRandomBits(const Ints& shape, const Ints& seed,
                           DType dtype = kUInt64);

}  // namespace unified

#endif  // UNIFIED_API_OPS_RANDOM_H_
