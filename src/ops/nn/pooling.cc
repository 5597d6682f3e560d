#include "ops/nn/pooling.h"

#include <cstdint>
#include <initializer_list>
#include <utility>
#include <vector>

#include "ops/finite_limit.h"

namespace unified {

View Pool(ProgramBuilder& builder, PoolOp op, const Windows& windows,
          std::initializer_list<View> operands) {
  using enum PoolOp;
  const View& source = *operands.begin();
  const bool is_gradient =
      op == kSumGradient || op == kMaxGradient || op == kTiesGradient;
  PoolPrimitive pool = {op, {}, {}, {}};
  Dims dims = source.dims;
  for (size_t i = 0; i < windows.size(); ++i) {
    pool.taps.push_back(windows[i].taps);
    pool.strides.push_back(windows[i].stride);
    pool.padding.push_back(windows[i].before);
    dims[i + 1] = is_gradient ? windows[i].input : windows[i].output;
  }
  DType dtype = source.dtype;
  if (op == kArgMax) dtype = dtype == kFloat ? kInt32 : kInt64;

  if (source.num_elements() == 0) {
    const Scalar of_nothing = op == kMax ? FiniteLimit(dtype, /*least=*/true)
                                         : Scalar(op == kArgMax ? -1 : 0);
    return Broadcast(builder.Number(dtype, of_nothing), dims);
  }
  std::vector<View> inputs;
  for (const View& operand : operands) inputs.push_back(builder.Dense(operand));
  View result = builder.Allocate(dtype, std::move(dims));
  builder.Emit(std::move(pool), std::move(inputs), {result});
  return result;
}

}  // namespace unified
