// Random numbers that are functions of a Philox key and counter, for callers
// that advance the counter themselves. PhiloxNormal has the contract of
// StatelessRandomNormal in random.h, and gives the same numbers for the state
// of a seed; and so on for the others.

#ifndef UNIFIED_API_OPS_SAMPLING_H_
#define UNIFIED_API_OPS_SAMPLING_H_

#include "unified_api/dtype.h"
#include "unified_api/operand.h"
#include "unified_api/ops/random.h"
#include "unified_api/tensor.h"

namespace unified {

// Vectors of uint64.
struct PhiloxState {
  // [1]
  Tensor key;
  // [2], the low half first. It counts blocks of 128 random bits.
  Tensor counter;
};

// Where the stream of a seed of two integers begins.
PhiloxState PhiloxStateOf(const Ints& seed);

Tensor PhiloxUniform(const Ints& shape, const PhiloxState& state,
                     DType dtype = kFloat);
Tensor PhiloxNormal(const Ints& shape, const PhiloxState& state,
                    DType dtype = kFloat);
Tensor PhiloxTruncatedNormal(const Ints& shape, const PhiloxState& state,
                             DType dtype = kFloat);
// This one also takes uint32 and uint64.
Tensor PhiloxUniformInt(const Ints& shape, const PhiloxState& state,
                        const Operand& low, const Operand& high);
Tensor PhiloxBits(const Ints& shape, const PhiloxState& state,
                  DType dtype = kUInt64);

}  // namespace unified

#endif  // UNIFIED_API_OPS_SAMPLING_H_
