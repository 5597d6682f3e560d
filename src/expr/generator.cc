#include "unified_api/generator.h"

#include <utility>

#include "core/status.h"
#include "unified_api/ops/cast.h"
#include "unified_api/ops/reduction.h"
#include "unified_api/ops/shaping.h"
#include "unified_api/ops/slicing.h"
#include "unified_api/raw_op.h"
#include "unified_api/scopes.h"

namespace unified {
namespace {

constexpr int kPhilox = 1;

}  // namespace

Generator::Generator(uint64_t seed)
    : state_("generator",
             Constant({0, 0, static_cast<int64_t>(seed)}, kInt64)) {}

Generator::Generator(Variable state) : state_(std::move(state)) {
  if (state_.dtype() != kInt64 || !state_.shape().IsCompatibleWith({3})) {
    internal::Throw(InvalidArgument(
        "a generator's state must be int64[3], but the variable ",
        Quoted(state_.name()), " is ", state_.dtype(), state_.shape()));
  }
}

Generator Generator::Default() {
  Handle state = CurrentContext().random_state();
  if (!state) {
    internal::Throw(FailedPrecondition(
        "the current context has no default generator; make a Generator"));
  }
  return Generator(Variable::FromHandle(Tensor(std::move(state)),
                                        {kInt64, {3}, "generator"}));
}

PhiloxState Generator::Reserve(const Ints& shape) const {
  const Tensor sizes = Cast({shape.ToTensor(), shape.location()}, kInt64);
  const Tensor state = RawOp("RngReadAndSkip")
                           .At(shape.location())
                           .Input(state_.handle())
                           .Input(kPhilox)
                           .Input(Cast(Prod(sizes), kUInt64))
                           .Run();
  return {.key = Bitcast(SliceBlock(state, {2}, {1}), kUInt64),
          .counter = Bitcast(SliceBlock(state, {0}, {2}), kUInt64)};
}

Tensor Generator::Uniform(const Ints& shape, DType dtype) const {
  return PhiloxUniform(shape, Reserve(shape), dtype);
}

Tensor Generator::Normal(const Ints& shape, DType dtype) const {
  return PhiloxNormal(shape, Reserve(shape), dtype);
}

Tensor Generator::TruncatedNormal(const Ints& shape, DType dtype) const {
  return PhiloxTruncatedNormal(shape, Reserve(shape), dtype);
}

Tensor Generator::UniformInt(const Ints& shape, const Operand& low,
                             const Operand& high) const {
  return PhiloxUniformInt(shape, Reserve(shape), low, high);
}

Tensor Generator::Bits(const Ints& shape, DType dtype) const {
  return PhiloxBits(shape, Reserve(shape), dtype);
}

Tensor Generator::Shuffle(const Operand& x) const {
  const PhiloxState state = Reserve(Ints(ShapeOf(x, kInt64), x.location()));
  return RawOp("StatelessShuffle")
      .Input(x)
      .Input(state.key)
      .Input(state.counter)
      .Input(kPhilox)
      .Run();
}

Tensor Generator::Categorical(const Operand& logits, const Operand& count,
                              DType dtype) const {
  // The op takes a seed, not a key and a counter.
  const Tensor seed = Bits({2}, kInt64);
  return RawOp("StatelessMultinomial")
      .Input(logits)
      .Input(count, kInt32)
      .Input(seed)
      .Attr("output_dtype", dtype)
      .Run();
}

}  // namespace unified
