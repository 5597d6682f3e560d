#include <complex>
#include <cstdint>
#include <vector>

#include "tests/ops/labels.h"
#include "tests/ops/op_case.h"
#include "unified_api/ops/rearranging.h"
#include "unified_api/ops/shape_vectors.h"
#include "unified_api/ops/slicing.h"

namespace unified {
namespace {

using Tensors = std::vector<Tensor>;

auto Model(Tensor (*builder)(const Operand&, const Ints&)) {
  return [=](const Tensor& x, const Tensor& ints) { return builder(x, ints); };
}

OP_CASE(Tile, RepeatsAnyDType) {
  for (const DType dtype : kEveryDType) {
    Given({Labels({{1, 2}, {3, 4}}, dtype), Constant({2, 2})}, Model(Tile))
        .Gives(Labels({{1, 2, 1, 2}, {3, 4, 3, 4}, {1, 2, 1, 2}, {3, 4, 3, 4}},
                      dtype));
  }
  Given({Constant(7), Counting({0})}, Model(Tile)).Gives(7);
  Given({Counting({2, 1}), Constant({0, 3}, kInt64)}, Model(Tile))
      .Gives(Counting({0, 3}));
}

OP_CASE(Tile, RefusesBadMultiples) {
  const Tensor x = Counting({2});
  Given({x, Constant({-1})}, Model(Tile)).Fails({"negative size -1"});
  Given({x, Constant({1, 1})}, Model(Tile)).Fails({"one item per axis"});
  Given({x, Constant({int64_t{1} << 57})}, Model(Tile))
      .Fails({"too many elements"});
}

OP_CASE(ReverseV2, ReversesTheListedAxes) {
  const Tensor x = Counting({2, 3});
  Given({x, Constant({-1})}, Model(Reverse)).Gives({{2, 1, 0}, {5, 4, 3}});
  Given({Labels({{1, 2}, {3, 4}}, kString), Constant({1, 0}, kInt64)},
        Model(Reverse))
      .Gives(Labels({{4, 3}, {2, 1}}, kString));
  Given({x, Counting({0})}, Model(Reverse)).Gives(x);
  Given({Counting({0}), Constant({0})}, Model(Reverse)).Gives(Counting({0}));
  Given({x, Constant({1, -1})}, Model(Reverse))
      .Fails({"axis 1 is listed twice"});
  Given({x, Constant({2})}, Model(Reverse)).Fails({"axis 2 is out of range"});
}

OP_CASE(Reverse, TakesABoolForEachAxis) {
  const auto reverse = [](const Tensor& x, const Tensor& flags) {
    return RawOp("Reverse").Input(x).Input(flags).Run();
  };
  Given({Counting({2, 2}), Constant({true, false})}, reverse)
      .Gives({{2, 3}, {0, 1}});
  Given({Counting({2, 2}), Constant({true})}, reverse)
      .Fails({"one item per axis"});
}

OP_CASE(ReverseSequence, ReversesTheStartOfEach) {
  const auto along = [](int sequence, int batch) {
    return [=](const Tensor& x, const Tensor& lengths) {
      return ReverseSequence(x, lengths, sequence, batch);
    };
  };
  const Tensor x = Counting({2, 3});
  Given({x, Constant({2, 3})}, along(1, 0)).Gives({{1, 0, 2}, {5, 4, 3}});
  Given({x, Constant({2, 0, 1}, kInt64)}, along(0, 1))
      .Gives({{3, 1, 2}, {0, 4, 5}});
  Given({Counting({1, 2, 2}), Constant({1, 2})}, along(1, 2))
      .Gives({{{0, 3}, {2, 1}}});
  Given({Counting({2, 0}), Constant({0, 0})}, along(1, 0))
      .Gives(Counting({2, 0}));
  Given({x, Constant({2, 4})}, along(1, 0))
      .Fails({"length 4 is not in [0, 3]"});
  Given({x, Constant({-1, 1})}, along(1, 0)).Fails({"length -1"});
  Given({Counting({1, 0}), Constant({1})}, along(1, 0)).Fails({"length 1"});
  Given({x, Constant({1})}, along(1, 0)).Fails({"2 sequences"});
  Given({x, Constant({1, 1})}, along(0, 0)).Fails({"are 0 and 0"});
  Given({x, Constant({1, 1})}, along(2, 0)).Fails({"are 0 and 2"});
}

OP_CASE(Roll, WrapsAroundAndAddsShiftsUp) {
  const auto roll = [](const Tensor& x, const Tensor& shifts,
                       const Tensor& axes) { return Roll(x, shifts, axes); };
  const Tensor x = Counting({5});
  Given({x, Constant(2), Constant(0)}, roll).Gives({3, 4, 0, 1, 2});
  Given({x, Constant({2, -8}), Constant({0, -1})}, roll).Gives({1, 2, 3, 4, 0});
  Given({x, Constant({INT64_MAX, INT64_MAX}), Constant({0, 0})}, roll)
      .Gives({1, 2, 3, 4, 0});
  Given({Counting({2, 3}), Constant({1, 1}), Constant({0, 1})}, roll)
      .Gives({{5, 3, 4}, {2, 0, 1}});
  Given({Counting({0}), Constant(1), Constant(0)}, roll).Gives(Counting({0}));
  Given({x, Constant(1), Constant(1)}, roll).Fails({"axis 1 is out of range"});
  Given({x, Constant({1}), Constant(0)}, roll)
      .Fails({"shift and axis", "] and []"});
}

OP_CASE(ConjugateTranspose, ConjugatesOnlyComplexNumbers) {
  using C = std::complex<float>;
  Given({FromSpan(std::vector<C>{{1, 2}, {3, -4}}, {1, 2}), Constant({1, 0})},
        Model(ConjugateTranspose))
      .Gives(FromSpan(std::vector<C>{{1, -2}, {3, 4}}, {2, 1}));
  Given({Counting({2, 2}), Constant({1, 0})}, Model(ConjugateTranspose))
      .Gives({{0, 2}, {1, 3}});
}

OP_CASE(Concat, TakesTheAxisFirst) {
  Given({Counting({2, 1}), Counting({2, 2})}, [](const Tensors& parts) {
    return RawOp("Concat").Input(-1).InputList(parts).Run();
  }).Gives({{0, 0, 1}, {1, 2, 3}});
}

OP_CASE(SplitV, GivesTheRestToMinusOne) {
  const auto split = [](const Tensor& x, const Tensor& sizes) {
    return SplitInto(x, sizes, -1);
  };
  const auto given = [&](const Tensor& sizes) {
    return Given({Counting({2, 3}), sizes}, split).Needing(Needs::kSizes);
  };
  for (const DType dtype : {kInt8, kInt32, kInt64}) {
    given(Constant({1, 0, -1}, dtype))
        .GivesAll({Constant({{0}, {3}}), Counting({2, 0}),
                   Constant({{1, 2}, {4, 5}})});
  }
  given(Constant({1, 1})).Fails({"size 3 into the sizes [1,1]"});
  given(Constant({4, -1})).Fails({"size 3 into the sizes [4,-1]"});
  given(Constant({-1, -1})).Fails({"only one size may be -1"});
  given(Constant({5, -2})).Fails({"the size -2"});
  given(Constant({INT64_MAX, INT64_MAX, 5})).Fails({"too large"});
}

OP_CASE(TensorStridedSliceUpdate, BroadcastsTheValue) {
  const auto update = [](const Tensor& x, const Tensor& value) {
    return UpdateSlice(x, {kAll, Slice(kOpen, kOpen, -2)}, value);
  };
  for (const DType dtype : kEveryDType) {
    Given({Labels({{0, 2, 4}, {6, 8, 10}}, dtype), Labels({1, 3}, dtype)},
          update)
        .Gives(Labels({{3, 2, 1}, {3, 8, 1}}, dtype));
  }
  const Tensor x = Counting({2, 3});
  Given({x, Constant({{{7}, {8}}})}, update).Gives({{7, 1, 7}, {8, 4, 8}});
  Given({Counting({2, 1}), Constant(9)}, update).Gives({{9}, {9}});
  Given({Counting({2, 0}), Constant(9)}, update).Gives(Counting({2, 0}));
  Given({x, Counting({3})}, update).Fails({"cannot broadcast the value, [3]"});
  Given({x, Counting({2, 1, 1})}, update).Fails({"cannot broadcast"});
}

OP_CASE(TensorStridedSliceUpdate, TakesAPositionThatIsATensor) {
  const auto clear_column = [](const Tensor& x, const Tensor& i) {
    return UpdateSlice(x, {kEllipsis, i}, 0);
  };
  const Tensor x = Counting({2, 3});
  Given({x, Constant(-2)}, clear_column).Gives({{0, 0, 2}, {3, 0, 5}});
  Given({x, Constant(2, kInt64)}, clear_column).Gives({{0, 1, 0}, {3, 4, 0}});
  Given({x, Constant(3)}, clear_column).Fails({"index 3 is out of range"});
}

OP_CASE(StridedSliceGrad, PutsTheGradientAmongZeros) {
  const auto gradient = [](const Tensor& shape, const Tensor& dy) {
    return StridedSliceGrad(shape, {-1, kNewAxis, Slice(1, 3)}, dy);
  };
  const Tensor dy = Constant({{5, 6}});
  Given({Constant({2, 4}, kInt64), dy}, gradient)
      .Gives({{0, 0, 0, 0}, {0, 5, 6, 0}});
  Given({Constant({2, 1}), Counting({1, 0})}, gradient).Gives({{0}, {0}});
  Given({Constant({2, 2}), dy}, gradient).Fails({"the slice has shape [1,1]"});
  Given({Constant({0, 4}), dy}, gradient).Fails({"index -1 is out of range"});
  Given({Constant({2, -4}), dy}, gradient).Fails({"negative size -4"});
  const auto at_position = [](const Tensor& i) {
    return StridedSliceGrad({3}, {i}, 7);
  };
  Given({Constant(1, kInt64)}, at_position).Gives({0, 7, 0});
}

OP_CASE(BroadcastArgs, GivesTheCommonShape) {
  const auto common = [](const Tensor& a, const Tensor& b) {
    return BroadcastArgs(a, b);
  };
  Given({Constant({2, 1, 0}), Constant({3, 1})}, common).Gives({2, 3, 0});
  Given({Counting({0}, kInt64), Constant({4}, kInt64)}, common)
      .Gives({4}, kInt64);
  Given({Constant({2}), Constant({3})}, common).Fails({"[2] and [3]"});
  Given({Constant({-1}), Constant({1})}, common).Fails({"negative size -1"});
  Given({Constant(2), Constant({2})}, common).Fails({"must be a vector"});
}

OP_CASE(BroadcastGradientArgs, ListsTheAxesOfSizeOne) {
  const auto axes = [](const Tensor& a, const Tensor& b) -> Tensors {
    const auto [first, second] = BroadcastGradientArgs(a, b);
    return {first, second};
  };
  const Tensor none = Counting({0});
  Given({Constant({2, 3, 1}), Constant({1, 4})}, axes)
      .GivesAll({Constant({2}), Constant({0, 1})});
  Given({Constant({1, 3}), Constant({3})}, axes)
      .GivesAll({Constant({0}), Constant({0})});
  Given({Constant({1, 3}), Constant({1, 3})}, axes).GivesAll({none, none});
  Given({Constant({2}), Constant({3})}, axes).Fails({"[2] and [3]"});
}

OP_CASE(ConcatOffset, AddsUpTheSizesBefore) {
  const auto offsets = [](const Tensor& a, const Tensor& b,
                          const Tensor& axis) {
    return ConcatOffset({a, b, a}, axis);
  };
  const Tensor a = Constant({2, 3});
  Given({a, Constant({2, 4}), Constant(-1)}, offsets)
      .GivesAll({Constant({0, 0}), Constant({0, 3}), Constant({0, 7})});
  Given({a, Constant({2, 4}), Constant(0)}, offsets)
      .Fails({"only along axis 0"});
  Given({a, a, Constant(2)}, offsets).Fails({"axis 2 is out of range"});
  Given({a, Constant({2, INT32_MAX}), Constant(1)}, offsets)
      .Fails({"2147483650"});
}

OP_CASE(InvertPermutation, SwapsPositionsAndValues) {
  const auto invert = [](const Tensor& x) { return InvertPermutation(x); };
  Given({Constant({2, 0, 3, 1}, kInt64)}, invert).Gives({1, 3, 0, 2}, kInt64);
  Given({Counting({0})}, invert).Gives(Counting({0}));
  Given({Constant({1, 1})}, invert).Fails({"lists 1 twice"});
  Given({Constant({0, 2})}, invert).Fails({"index 2 is not in [0, 2)"});
  Given({Constant(0)}, invert).Fails({"must be a vector"});
}

}  // namespace
}  // namespace unified
