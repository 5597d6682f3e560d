#include <algorithm>
#include <cstdint>
#include <limits>
#include <optional>
#include <vector>

#include "tests/ops/labels.h"
#include "tests/ops/op_case.h"
#include "unified_api/ops/slicing.h"

namespace unified {
namespace {

constexpr int64_t kMin = std::numeric_limits<int64_t>::min();
constexpr int64_t kMax = std::numeric_limits<int64_t>::max();

Tensor Block(const Tensor& x, const Tensor& begin, const Tensor& size) {
  return SliceBlock(x, begin, size);
}

OP_CASE(Slice, TakesABlockOfAnyDType) {
  for (const DType dtype : kEveryDType) {
    Given({Labels({{1, 2, 3}, {4, 5, 6}, {7, 8, 9}}, dtype), Constant({1, 1}),
           Constant({-1, 1})},
          &Block)
        .Gives(Labels({{5}, {8}}, dtype));
  }
  Given({Counting({2}), Constant({2}), Constant({-1})}, &Block)
      .Gives(Counting({0}));
  Given({Constant(7), Counting({0}), Counting({0})}, &Block).Gives(7);
}

OP_CASE(Slice, RefusesBlocksOutsideTheTensor) {
  const auto block = [](const Literal& begin, const Literal& size) {
    return std::vector{Counting({4}), Constant(begin, kInt64),
                       Constant(size, kInt64)};
  };
  Given(block({-1}, {1}), &Block).Fails({"cannot begin at -1"});
  Given(block({5}, {-1}), &Block).Fails({"cannot begin at 5"});
  Given(block({2}, {3}), &Block).Fails({"cannot have the size 3"});
  Given(block({2}, {-2}), &Block).Fails({"cannot have the size -2"});
  Given(block({2}, {kMax}), &Block).Fails({"cannot have the size"});
  Given(block({0, 0}, {1, 1}), &Block).Fails({"one item per axis"});
  Given(block({0}, {1, 1}), &Block).Fails({"vectors of one length"});
  Given(block(0, 1), &Block).Fails({"vectors of one length"});
}

auto At(const std::vector<Index>& indices) {
  return [indices](const Tensor& x) { return StridedSlice(x, indices); };
}

OP_CASE(StridedSlice, IndexesAnyDType) {
  for (const DType dtype : kEveryDType) {
    Given({Labels({{1, 2, 3}, {4, 5, 6}}, dtype)}, [](const Tensor& x) {
      return x[{Slice(kOpen, kOpen, -1), Slice(0, 3, 2)}];
    }).Gives(Labels({{4, 6}, {1, 3}}, dtype));
  }
}

OP_CASE(StridedSlice, ReadsAsNumPyDoes) {
  const Tensor x = Counting({2, 2, 3});
  Given({x}, [](const Tensor& t) {
    return t[0];
  }).Gives({{0, 1, 2}, {3, 4, 5}});
  Given({x}, [](const Tensor& t) {
    return t[-1][0][Slice(1, {})];
  }).Gives({7, 8});
  Given({x}, At({1, -1, 2})).Gives(11);
  Given({x}, At({kAll, 1})).Gives({{3, 4, 5}, {9, 10, 11}});
  Given({x}, At({kEllipsis, 1})).Gives({{1, 4}, {7, 10}});
  Given({x}, At({1, kEllipsis, kNewAxis, 0})).Gives({{6}, {9}});
  Given({x}, At({0, 0, kEllipsis, 1})).Gives(1);
  Given({x}, At({Slice(0, 2), kNewAxis})).Gives(Counting({2, 1, 2, 3}));
  Given({x}, At({kAll, Slice(2, 1)})).Gives(Counting({2, 0, 3}));
  Given({x}, At({})).Gives(x);
  Given({Constant(7)}, At({kNewAxis, kEllipsis})).Gives({7});
  Given({Counting({0, 2})}, At({Slice(kOpen, kOpen, -1), 1}))
      .Gives(Counting({0}));
}

OP_CASE(StridedSlice, TakesTensorsAsPositionsAndEnds) {
  for (const DType dtype : {kInt32, kInt64}) {
    Given({Counting({3, 4}), Constant(-2, dtype)}, [](const Tensor& x,
                                                      const Tensor& i) {
      return std::vector{x[i], x[{0, Slice(i, kOpen)}],
                         x[{Slice(kOpen, kOpen, i), 1}]};
    }).GivesAll({Constant({4, 5, 6, 7}), Constant({2, 3}), Constant({9, 1})});
  }
}

using Bound = std::optional<int64_t>;

// What Python's [0, 1, 2, 3][begin:end:step] gives, by walking.
Tensor Walk(Bound begin, Bound end, int64_t step) {
  std::vector<int32_t> line = {0, 1, 2, 3};
  if (step < 0) std::ranges::reverse(line);
  const auto reached = [&](int64_t i, int64_t bound) {
    if (bound < 0) bound += 4;
    return step > 0 ? i >= bound : i <= bound;
  };
  std::vector<int32_t> taken;
  for (const int32_t i : line) {
    if ((begin && !reached(i, *begin)) || (end && reached(i, *end))) continue;
    if (taken.empty() || i - taken.back() == step) taken.push_back(i);
  }
  return FromSpan(taken);
}

OP_CASE(StridedSlice, ClipsEveryRangeAsPythonDoes) {
  const std::vector<Bound> bounds = {kOpen, kMin, -5, -4, -1, 0, 2, 4, kMax};
  for (const int64_t step : std::vector<int64_t>{kMin, -2, -1, 1, 3, kMax}) {
    std::vector<Index> ranges;
    std::vector<Tensor> expected;
    for (const Bound& begin : bounds) {
      for (const Bound& end : bounds) {
        ranges.push_back(Slice(begin, end, step));
        expected.push_back(Walk(begin, end, step));
      }
    }
    Given({Counting({4})}, [&](const Tensor& x) {
      std::vector<Tensor> slices;
      slices.reserve(ranges.size());
      for (const Index& range : ranges) slices.push_back(x[range]);
      return slices;
    }).GivesAll(expected);
  }
}

// The op on one item, 1:0:`step`, with bit 0 set in each of `masks`.
auto WithMasks(const std::vector<const char*>& masks, int step,
               DType dtype = kInt32) {
  return [=](const Tensor& x) {
    RawOp op("StridedSlice");
    op.Input(x);
    for (const int bound : {1, 0, step}) op.Input(Constant({bound}, dtype));
    for (const char* mask : masks) op.Attr(mask, 1);
    return op.Run();
  };
}

OP_CASE(StridedSlice, RanksOverlappingMasksAsTensorFlowDoes) {
  const Tensor x = Constant({5, 6});
  Given({x}, WithMasks({"shrink_axis_mask", "begin_mask"}, 2)).Gives(6);
  Given({x}, WithMasks({"shrink_axis_mask", "new_axis_mask"}, 0))
      .Gives({{5, 6}});
  Given({x}, WithMasks({"ellipsis_mask", "new_axis_mask"}, 0)).Gives({5, 6});
  Given({x}, WithMasks({"shrink_axis_mask"}, -1)).Fails({"positive step"});
}

OP_CASE(StridedSlice, TakesInt16Bounds) {
  Given({Constant({5, 6})}, WithMasks({"end_mask"}, -1, kInt16)).Gives({6, 5});
}

OP_CASE(StridedSlice, RefusesBadIndices) {
  const Tensor x = Counting({2, 3});
  Given({x}, At({2})).Fails({"index 2 is out of range for axis 0 of size 2"});
  Given({x}, At({kEllipsis, -4})).Fails({"index -4", "axis 1 of size 3"});
  Given({x}, At({kMax})).Fails({"out of range"});
  Given({x}, At({0, 0, 0})).Fails({"too many indices", "rank 2"});
  Given({x}, At({kEllipsis, 0, kEllipsis})).Fails({"only one ellipsis"});
  Given({x}, At({Slice(0, 1, 0)})).Fails({"must not be 0"});
  Given({x}, At({Slice(0.5, 1)})).Fails({"0.5"});
  Given({x}, At({Constant({0, 1})})).Fails({"vectors of one length"});
  Given({x}, At(std::vector<Index>(70, kNewAxis))).Fails({"31 items"});
  Given({Counting({0})}, At({0})).Fails({"size 0"});
}

}  // namespace
}  // namespace unified
