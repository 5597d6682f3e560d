// What the gradient rules of arithmetic ops are made of.

#ifndef UNIFIED_API_SRC_OPS_CHAIN_RULE_H_
#define UNIFIED_API_SRC_OPS_CHAIN_RULE_H_

#include "absl/functional/function_ref.h"
#include "core/op_record.h"
#include "expr/backward.h"  // IWYU pragma: export
#include "unified_api/ops/complex_parts.h"
#include "unified_api/tensor.h"

namespace unified {

// Real numbers need no op.
inline Tensor ConjIfComplex(const Tensor& x) {
  return IsComplex(x.dtype()) ? Conj(x) : x;
}

// Backward::Give for an op whose inputs broadcast: `compute` gives a tensor of
// the output's shape. The rule must need "shapes", or the input itself.
inline void GiveSummed(Backward& b, int i,
                       absl::FunctionRef<Tensor()> compute) {
  b.Give(i, [&] { return SumToInput(b, i, compute()); });
}

// The gradient of the only input of an op, from that of its output and the
// conjugate of one of the two.
using Chain = Tensor (*)(const Tensor& dy, const Tensor& at);

inline GradientRule AtInput(Chain chain) {
  return [chain](Backward& b) {
    b.set(0, chain(b.dy(), ConjIfComplex(b.input(0))));
  };
}
inline GradientRule AtOutput(Chain chain) {
  return [chain](Backward& b) {
    b.set(0, chain(b.dy(), ConjIfComplex(b.output())));
  };
}

}  // namespace unified

#endif  // UNIFIED_API_SRC_OPS_CHAIN_RULE_H_
