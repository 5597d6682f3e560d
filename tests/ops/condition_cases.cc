#include <complex>
#include <limits>

#include "tests/ops/labels.h"
#include "tests/ops/op_case.h"
#include "unified_api/ops/conditions.h"
#include "unified_api/ops/shaping.h"

namespace unified {
namespace {

Tensor Nonzero(const Tensor& x) { return Where(x); }

OP_CASE(Where, ListsNonzeroElementsOfAnyNumericDType) {
  for (const DType dtype : kEveryDType) {
    if (dtype == kString) continue;
    Given({Labels({{{0, 1}, {0, 0}}, {{3, 0}, {0, 5}}}, dtype)}, &Nonzero)
        .Gives({{0, 0, 1}, {1, 0, 0}, {1, 1, 1}}, kInt64);
  }
  Given({Constant({"text"})}, &Nonzero).Fails({"string"});
  Given({Constant(true)}, &Nonzero).Fails({"scalar"});
}

OP_CASE(Where, MayFindNothing) {
  Given({Constant({{false, false}})}, &Nonzero).Gives(Counting({0, 2}, kInt64));
  Given({Counting({2, 0, 3})}, &Nonzero).Gives(Counting({0, 3}, kInt64));
}

OP_CASE(Where, CountsNansButNotDenormals) {
  using Limits = std::numeric_limits<float>;
  Given({Constant({-0.0F, Limits::quiet_NaN(), Limits::denorm_min(),
                   -Limits::min()})},
        &Nonzero)
      .Gives({{1}, {3}}, kInt64);
  Given({Constant({0, std::complex<float>(0, 1)})}, &Nonzero)
      .Gives({{1}}, kInt64);
}

OP_CASE(Where, FeedsOpsThatNeedItsSize) {
  Given({Constant({0, 7, 0, 7, 7})}, [](const Tensor& x) {
    const Tensor found = Where(x);
    return Reshape(found, {1, Dim(found, 0)});
  }).Gives({{1, 3, 4}}, kInt64);
}

// No output depends on the assertion, and it must run all the same.
Tensor Guarded(const Tensor& condition, const Tensor& x) {
  Assert(condition, "x is odd", {x, Constant(1.5), Constant({true})});
  return x;
}

OP_CASE(Assert, StopsAModelUnlessTheConditionHolds) {
  const Tensor x = Counting({2, 2}, kInt8);
  Given({Constant(true), x}, &Guarded).Gives(x);
  Given({Constant(false), x}, &Guarded)
      .Fails({"assertion failed: [x is odd] [0 1 2...] [1.5] [true]"});
  Given({Constant({true}), x}, &Guarded).Fails({"must be a scalar"});
}

OP_CASE(Assert, ShowsAsMuchAsAskedEvenWithoutOutputs) {
  const auto showing = [](int count) {
    return [count](const Tensor& x) {
      RawOp("Assert")
          .Input(false)
          .InputList({x})
          .Attr("summarize", count)
          .RunAll();
    };
  };
  Given({Counting({5}, kHalf)}, showing(-1)).Fails({"[0 1 2 3 4]"});
  Given({Counting({5})}, showing(0)).Fails({"[...]"});
  Given({Counting({0})}, showing(3)).Fails({"failed: []"});
}

}  // namespace
}  // namespace unified
