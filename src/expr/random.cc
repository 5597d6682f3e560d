#include "unified_api/ops/random.h"

#include <string_view>

#include "unified_api/raw_op.h"

namespace unified {
namespace {

Tensor Sample(std::string_view type, const Ints& shape, const Ints& seed,
              DType dtype) {
  return RawOp(type)
      .IntsInput(shape)
      .IntsInput(seed)
      .Attr("dtype", dtype)
      .Run();
}

}  // namespace

Tensor StatelessRandomUniform(const Ints& shape, const Ints& seed,
                              DType dtype) {
  return Sample("StatelessRandomUniform", shape, seed, dtype);
}

Tensor StatelessRandomNormal(const Ints& shape, const Ints& seed, DType dtype) {
  return Sample("StatelessRandomNormal", shape, seed, dtype);
}

Tensor StatelessTruncatedNormal(const Ints& shape, const Ints& seed,
                                DType dtype) {
  return Sample("StatelessTruncatedNormal", shape, seed, dtype);
}

Tensor StatelessRandomUniformInt(const Ints& shape, const Ints& seed,
                                 const Operand& low, const Operand& high) {
  return RawOp("StatelessRandomUniformInt")
      .IntsInput(shape)
      .IntsInput(seed)
      .Inputs(low, high)
      .Run();
}

Tensor StatelessRandomBits(const Ints& shape, const Ints& seed, DType dtype) {
  return Sample("StatelessRandomUniformFullInt", shape, seed, dtype);
}

}  // namespace unified
