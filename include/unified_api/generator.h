// Random numbers that are new on each draw. Everything here throws Error.
//
//   Runtime runtime({.seed = 1});
//   Tensor weights = 0.05f * RandomNormal({784, 128});
//
// A draw is an effect on a generator's state. So one seed gives the same stream
// eager and traced, at any thread count, and each call of a function draws
// afresh. The numbers are not fit for cryptography.

#ifndef UNIFIED_API_GENERATOR_H_
#define UNIFIED_API_GENERATOR_H_

#include <cstdint>

#include "unified_api/dtype.h"
#include "unified_api/operand.h"
#include "unified_api/ops/sampling.h"
#include "unified_api/tensor.h"
#include "unified_api/variable.h"

namespace unified {

// A Philox generator whose state is a Variable: copies share it, and a trace
// captures it by reference. Threads that share one never get the same numbers.
// From the same state, it draws what tf.random.Generator does.
class Generator {
 public:
  // The seed is the key, and the counter starts at 0. So different seeds give
  // streams that never overlap.
  explicit Generator(uint64_t seed);
  // `state` holds three int64: the counter's low and high half, and the key.
  explicit Generator(Variable state);

  // The current context's, which starts from RuntimeOptions::seed.
  static Generator Default();

  // Read it and assign it to repeat a stretch of the stream.
  const Variable& state() const { return state_; }

  // In these three, `dtype` is a real floating-point type. Uniform numbers lie
  // in [0, 1). Normal ones have mean 0 and variance 1; the truncated ones are
  // drawn again until they lie within (-2, 2).
  Tensor Uniform(const Ints& shape, DType dtype = kFloat) const;
  Tensor Normal(const Ints& shape, DType dtype = kFloat) const;
  Tensor TruncatedNormal(const Ints& shape, DType dtype = kFloat) const;

  // Integers in [low, high), of the dtype of those scalars. They are
  // remainders, so a range that is no power of two is not quite uniform.
  Tensor UniformInt(const Ints& shape, const Operand& low,
                    const Operand& high) const;
  // Integers of 32 or 64 bits, all of which are random.
  Tensor Bits(const Ints& shape, DType dtype = kUInt64) const;

  // `x` with the positions along its first axis in a random order.
  Tensor Shuffle(const Operand& x) const;

  // For each row of the matrix `logits`, `count` positions in it, drawn with
  // the probabilities Softmax(logits). A logit that is not finite is never
  // drawn; a row of only such gives its length. `dtype` is int32 or int64.
  Tensor Categorical(const Operand& logits, const Operand& count = 1,
                     DType dtype = kInt64) const;

 private:
  // Skips a stretch of the stream for a tensor of `shape`, and gives its start.
  PhiloxState Reserve(const Ints& shape) const;

  Variable state_;
};

// These draw from Generator::Default().
inline Tensor RandomUniform(const Ints& shape, DType dtype = kFloat) {
  return Generator::Default().Uniform(shape, dtype);
}
inline Tensor RandomNormal(const Ints& shape, DType dtype = kFloat) {
  return Generator::Default().Normal(shape, dtype);
}
inline Tensor TruncatedNormal(const Ints& shape, DType dtype = kFloat) {
  return Generator::Default().TruncatedNormal(shape, dtype);
}
inline Tensor RandomUniformInt(const Ints& shape, const Operand& low,
                               const Operand& high) {
  return Generator::Default().UniformInt(shape, low, high);
}
inline Tensor RandomShuffle(const Operand& x) {
  return Generator::Default().Shuffle(x);
}
inline Tensor RandomCategorical(const Operand& logits, const Operand& count = 1,
                                DType dtype = kInt64) {
  return Generator::Default().Categorical(logits, count, dtype);
}

}  // namespace unified

#endif  // UNIFIED_API_GENERATOR_H_
