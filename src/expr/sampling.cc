#include "unified_api/ops/sampling.h"

#include <string_view>

#include "unified_api/raw_op.h"

namespace unified {
namespace {

RawOp Keyed(std::string_view type, const Ints& shape,
            const PhiloxState& state) {
  constexpr int kPhilox = 1;
  RawOp op(type);
  op.IntsInput(shape).Input(state.key).Input(state.counter).Input(kPhilox);
  return op;
}

}  // namespace

PhiloxState PhiloxStateOf(const Ints& seed) {
  const Outputs state =
      RawOp("StatelessRandomGetKeyCounter").IntsInput(seed).RunAll();
  return {.key = state[0], .counter = state[1]};
}

Tensor PhiloxUniform(const Ints& shape, const PhiloxState& state, DType dtype) {
  return Keyed("StatelessRandomUniformV2", shape, state)
      .Attr("dtype", dtype)
      .Run();
}

Tensor PhiloxNormal(const Ints& shape, const PhiloxState& state, DType dtype) {
  return Keyed("StatelessRandomNormalV2", shape, state)
      .Attr("dtype", dtype)
      .Run();
}

Tensor PhiloxTruncatedNormal(const Ints& shape, const PhiloxState& state,
                             DType dtype) {
  return Keyed("StatelessTruncatedNormalV2", shape, state)
      .Attr("dtype", dtype)
      .Run();
}

Tensor PhiloxBits(const Ints& shape, const PhiloxState& state, DType dtype) {
  return Keyed("StatelessRandomUniformFullIntV2", shape, state)
      .Attr("dtype", dtype)
      .Run();
}

Tensor PhiloxUniformInt(const Ints& shape, const PhiloxState& state,
                        const Operand& low, const Operand& high) {
  return Keyed("StatelessRandomUniformIntV2", shape, state)
      .Inputs(low, high)
      .Run();
}

}  // namespace unified
