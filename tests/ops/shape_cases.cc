#include <cstdint>
#include <limits>
#include <vector>

#include "tests/ops/labels.h"
#include "tests/ops/op_case.h"
#include "unified_api/ops/shape_vectors.h"
#include "unified_api/ops/shaping.h"

namespace unified {
namespace {

constexpr int64_t kHuge = int64_t{1} << 40;

OP_CASE(Shape, ListsTheSizes) {
  const auto shape = [](const Tensor& x) { return ShapeOf(x); };
  Given({Counting({2, 3, 4}, kFloat)}, shape).Gives({2, 3, 4});
  Given({Counting({3, 0})}, shape).Gives({3, 0});
  Given({Constant("text")}, shape).Gives(Counting({0}));
}

OP_CASE(Shape, NeedsInt64ForHugeSizes) {
  const Tensor empty = Counting({0, kHuge});
  Given({empty}, [](const Tensor& x) {
    return ShapeOf(x, kInt64);
  }).Gives({0, kHuge}, kInt64);
  Given({empty}, [](const Tensor& x) {
    return ShapeOf(x);
  }).Fails({"1099511627776", "int32"});
}

OP_CASE(ShapeN, ListsTheSizesOfEach) {
  Given({Counting({2, 3}), Counting({}), Counting({0})},
        [](const std::vector<Tensor>& all) { return ShapeN(all); })
      .GivesAll({Constant({2, 3}), Counting({0}), Constant({0})});
}

OP_CASE(Size, CountsElements) {
  const auto size = [](const Tensor& x) { return Size(x); };
  Given({Counting({2, 3, 4})}, size).Gives(24);
  Given({Counting({})}, size).Gives(1);
  Given({Counting({5, 0})}, size).Gives(0);
}

OP_CASE(Size, NeedsInt64ForHugeCounts) {
  // A broadcast that nothing reads takes no memory, but only in a trace.
  const auto count_as = [](DType dtype) {
    return [dtype] {
      return Trace("count", [&] {
        return Size(BroadcastTo(1, {1 << 16, 1 << 16}), dtype);
      })();
    };
  };
  Given({}, count_as(kInt64)).Gives(int64_t{1} << 32, kInt64);
  Given({}, count_as(kInt32)).Fails({"4294967296", "int32"});
}

OP_CASE(Rank, CountsAxes) {
  const auto rank = [](const Tensor& x) { return Rank(x); };
  Given({Counting({2, 0, 4})}, rank).Gives(3);
  Given({Constant("text")}, rank).Gives(0);
}

OP_CASE(Dim, IsOneSize) {
  Given({Counting({2, 3, 4})}, [](const Tensor& x) {
    return std::vector{Dim(x, 0), Dim(x, -1), Dim(x, 1, kInt64)};
  }).GivesAll({Constant(2), Constant(4), Constant(3, kInt64)});
  for (const int axis : {2, -3}) {
    Given({Counting({2, 3})}, [&](const Tensor& x) {
      return Dim(x, axis);
    }).Fails({"out of range"});
  }
}

OP_CASE(Reshape, KeepsTheOrderOfAnyDType) {
  for (const DType dtype : kEveryDType) {
    Given({Labels({{1, 2, 3}, {4, 5, 6}}, dtype)}, [](const Tensor& x) {
      return Reshape(x, {3, -1});
    }).Gives(Labels({{1, 2}, {3, 4}, {5, 6}}, dtype));
  }
}

OP_CASE(Reshape, TakesComputedSizes) {
  Given({Counting({2, 3, 2})}, [](const Tensor& x) {
    return Reshape(x, {Dim(x, 0), -1});
  }).Gives(Counting({2, 6}));
  Given({Counting({6}), Counting({3, 2})}, [](const Tensor& x,
                                              const Tensor& y) {
    return Reshape(x, ShapeOf(y, kInt64));
  }).Gives(Counting({3, 2}));
}

OP_CASE(Reshape, CopiesWhatStridesCannotExpress) {
  Given({Counting({2, 3})}, [](const Tensor& x) {
    return Reshape(Transpose(x), {2, 3});
  }).Gives({{0, 3, 1}, {4, 2, 5}});
}

Tensor ReshapeTo(const Tensor& x, const Tensor& shape) {
  return Reshape(x, shape);
}

OP_CASE(Reshape, HandlesScalarsAndEmptyTensors) {
  Given({Constant({{7}}), Counting({0})}, &ReshapeTo).Gives(7);
  Given({Constant(7), Constant({1, -1})}, &ReshapeTo).Gives({{7}});
  Given({Counting({2, 2}), Constant(4)}, &ReshapeTo).Gives({0, 1, 2, 3});
  Given({Counting({0, 3}), Constant({-1, 2})}, &ReshapeTo)
      .Gives(Counting({0, 2}));
  Given({Counting({0, 3, 2}), Constant({0, -1})}, &ReshapeTo)
      .Gives(Counting({0, 6}));
}

OP_CASE(Reshape, RefusesShapesThatDoNotFit) {
  const Tensor x = Counting({2, 3});
  Given({x, Constant({4, 2})}, &ReshapeTo).Fails({"6 elements", "[4,2]"});
  Given({x, Constant({4, -1})}, &ReshapeTo).Fails({"6 elements", "[4,-1]"});
  Given({x, Constant({0, -1})}, &ReshapeTo).Fails({"6 elements", "[0,-1]"});
  Given({x, Constant({-1, -1})}, &ReshapeTo).Fails({"only one size"});
  Given({x, Constant({-2, -3})}, &ReshapeTo).Fails({"negative size -2"});
  Given({x, Constant({{2, 3}})}, &ReshapeTo).Fails({"must be a vector"});
  Given({x, Constant({kHuge, kHuge, -1})}, &ReshapeTo).Fails({"too many"});
  Given({Constant(1), Tabulate({255}, kInt32, [](int64_t) { return 1; })},
        &ReshapeTo)
      .Fails({"rank of 255"});
}

OP_CASE(ExpandDims, InsertsAnAxis) {
  const auto expand = [](const Tensor& x, const Tensor& axis) {
    return ExpandDims(x, axis);
  };
  const Tensor x = Counting({2, 3});
  Given({x, Constant(0)}, expand).Gives(Counting({1, 2, 3}));
  Given({x, Constant(2, kInt64)}, expand).Gives(Counting({2, 3, 1}));
  Given({x, Constant({-2})}, expand).Gives(Counting({2, 1, 3}));
  Given({Constant("a"), Constant(-1)}, expand).Gives({"a"});
  Given({x, Constant(3)}, expand).Fails({"axis 3 is out of range"});
  Given({x, Constant(std::numeric_limits<int64_t>::min())}, expand)
      .Fails({"out of range"});
  Given({x, Constant({0, 1})}, expand).Fails({"must be one number"});
}

OP_CASE(Squeeze, RemovesAxesOfSizeOne) {
  const auto squeezing = [](const std::vector<int64_t>& axes) {
    return [axes](const Tensor& x) { return Squeeze(x, axes); };
  };
  const Tensor x = Counting({1, 2, 1, 3});
  Given({x}, squeezing({})).Gives(Counting({2, 3}));
  Given({x}, squeezing({-2})).Gives(Counting({1, 2, 3}));
  Given({x}, squeezing({0, 0, -4})).Gives(Counting({2, 1, 3}));
  Given({Counting({1, 0})}, squeezing({})).Gives(Counting({0}));
  Given({x}, squeezing({1})).Fails({"axis 1", "size is 2"});
  Given({x}, squeezing({4})).Fails({"axis 4 is out of range"});
}

OP_CASE(StopGradient, PassesItsInputOn) {
  Given({Constant({1.5, -2.0})}, [](const Tensor& x) {
    return StopGradient(x);
  }).Gives({1.5, -2.0});
}

}  // namespace
}  // namespace unified
