#include <cstdint>
#include <vector>

#include "tests/ops/labels.h"
#include "tests/ops/op_case.h"
#include "unified_api/ops/shaping.h"

namespace unified {
namespace {

using Tensors = std::vector<Tensor>;

Tensor TransposeBy(const Tensor& x, const Tensor& order) {
  return Transpose(x, order);
}

OP_CASE(Transpose, ReversesTheAxesOfAnyDType) {
  const auto reverse = [](const Tensor& x) { return Transpose(x); };
  for (const DType dtype : kEveryDType) {
    Given({Labels({{1, 2, 3}, {4, 5, 6}}, dtype)}, reverse)
        .Gives(Labels({{1, 4}, {2, 5}, {3, 6}}, dtype));
  }
  Given({Constant(7)}, reverse).Gives(7);
  Given({Counting({0, 2, 3})}, reverse).Gives(Counting({3, 2, 0}));
}

OP_CASE(Transpose, FollowsAPermutation) {
  const Tensor expected =
      Constant({{{0, 3}, {6, 9}}, {{1, 4}, {7, 10}}, {{2, 5}, {8, 11}}});
  const Tensor x = Counting({2, 2, 3});
  Given({x, Constant({2, 0, 1})}, &TransposeBy).Gives(expected);
  Given({x, Constant({-1, 0, -2}, kInt64)}, &TransposeBy).Gives(expected);
}

OP_CASE(Transpose, MovesLargeTensors) {
  Given({Counting({3, 301, 130}), Constant({0, 2, 1})}, &TransposeBy)
      .Gives(Tabulate({3, 130, 301}, kInt32, [](int64_t i) {
        return i / (130 * 301) * (130 * 301) + i % 301 * 130 + i / 301 % 130;
      }));
}

OP_CASE(Transpose, RefusesWhatIsNoPermutation) {
  const Tensor x = Counting({2, 3});
  Given({x, Constant({0})}, &TransposeBy).Fails({"must list 2 axes"});
  Given({x, Constant({1, -1})}, &TransposeBy).Fails({"axis 1 twice"});
  Given({x, Constant({0, 2})}, &TransposeBy).Fails({"axis 2 is out of range"});
  Given({x, Constant({{0, 1}})}, &TransposeBy).Fails({"must be a vector"});
}

Tensor Repeat(const Tensor& x, const Tensor& shape) {
  return BroadcastTo(x, shape);
}

OP_CASE(BroadcastTo, RepeatsAnyDType) {
  for (const DType dtype : kEveryDType) {
    Given({Labels({{1}, {2}}, dtype), Constant({2, 2, 3})}, &Repeat)
        .Gives(Labels({{{1, 1, 1}, {2, 2, 2}}, {{1, 1, 1}, {2, 2, 2}}}, dtype));
  }
  Given({Constant(7), Counting({0})}, &Repeat).Gives(7);
  Given({Counting({1, 2}), Constant({0, 2}, kInt64)}, &Repeat)
      .Gives(Counting({0, 2}));
}

OP_CASE(BroadcastTo, NeverShrinks) {
  const Tensor x = Counting({2});
  Given({x, Constant({1})}, &Repeat).Fails({"cannot broadcast [2] to [1]"});
  Given({x, Constant({0})}, &Repeat).Fails({"cannot broadcast [2] to [0]"});
  Given({x, Counting({0})}, &Repeat).Fails({"cannot broadcast", "to []"});
  Given({x, Constant({-1, 2})}, &Repeat).Fails({"negative size -1"});
  Given({x, Constant(2)}, &Repeat).Fails({"must be a vector"});
}

auto ConcatAlong(int axis) {
  return [axis](const Tensors& parts) { return Concat(parts, axis); };
}

OP_CASE(Concat, JoinsAnyDType) {
  for (const DType dtype : kEveryDType) {
    Given({Labels({{1, 2}, {4, 5}}, dtype), Labels({{3}, {6}}, dtype)},
          ConcatAlong(-1))
        .Gives(Labels({{1, 2, 3}, {4, 5, 6}}, dtype));
  }
}

OP_CASE(Concat, TakesEmptyRepeatedAndSingleParts) {
  const Tensor row = Constant({{1, 2}});
  Given({row, Counting({0, 2}), row}, ConcatAlong(0)).Gives({{1, 2}, {1, 2}});
  Given({Counting({0, 2}), Counting({0, 3})}, ConcatAlong(1))
      .Gives(Counting({0, 5}));
  Given({row}, ConcatAlong(1)).Gives(row);
  Given({row, Constant(1, kInt64)}, [](const Tensor& x, const Tensor& axis) {
    return Concat({x, x}, axis);
  }).Gives({{1, 2, 1, 2}});
}

OP_CASE(Concat, RefusesPartsThatDoNotFit) {
  const Tensor x = Counting({2, 3});
  Given({x, Counting({2, 4})}, ConcatAlong(0)).Fails({"axis 1", "3 and 4"});
  Given({x, Counting({0})}, ConcatAlong(0)).Fails({"part 1 has rank 1"});
  Given({x, Counting({2, 3}, kFloat)}, ConcatAlong(0)).Fails({"float32"});
  Given({x, x}, ConcatAlong(2)).Fails({"axis 2 is out of range"});
  Given({x}, ConcatAlong(2)).Fails({"axis 2 is out of range"});
  Given({Constant(1), Constant(2)}, ConcatAlong(0)).Fails({"stack them"});
  Given({}, ConcatAlong(0)).Fails({"ConcatV2"});
  Given(Tensors(64, Counting({0, int64_t{1} << 57})), ConcatAlong(1))
      .Fails({"too large"});
}

auto StackAlong(int axis) {
  return [axis](const Tensors& parts) { return Stack(parts, axis); };
}

OP_CASE(Stack, JoinsAnyDType) {
  for (const DType dtype : kEveryDType) {
    Given({Labels({1, 3, 5}, dtype), Labels({2, 4, 6}, dtype)}, StackAlong(-1))
        .Gives(Labels({{1, 2}, {3, 4}, {5, 6}}, dtype));
  }
  Given({Constant(1), Constant(2)}, StackAlong(0)).Gives({1, 2});
  Given({Constant({1, 2})}, StackAlong(0)).Gives({{1, 2}});
  Given({Counting({0}), Counting({0})}, StackAlong(1)).Gives(Counting({0, 2}));
}

OP_CASE(Stack, RefusesPartsThatDiffer) {
  const Tensor x = Counting({2});
  Given({x, Counting({3})}, StackAlong(0)).Fails({"part 1 has shape [3]"});
  Given({x, x}, StackAlong(-3)).Fails({"axis -3 is out of range"});
}

auto UnstackAlong(int axis, int64_t count) {
  return [=](const Tensor& x) { return Unstack(x, axis, count); };
}

OP_CASE(Unstack, DividesAnyDType) {
  for (const DType dtype : kEveryDType) {
    Given({Labels({{1, 2}, {3, 4}, {5, 6}}, dtype)}, UnstackAlong(-1, 2))
        .GivesAll({Labels({1, 3, 5}, dtype), Labels({2, 4, 6}, dtype)});
  }
  Given({Constant({5, 6})}, UnstackAlong(0, kAny))
      .Needing(Needs::kSizes)
      .GivesAll({Constant(5), Constant(6)});
  Given({Counting({0, 1})}, UnstackAlong(1, 1)).Gives(Counting({0}));
  Given({Counting({0, 2})}, UnstackAlong(0, 0)).GivesAll({});
}

OP_CASE(Unstack, RefusesAWrongCountOrAxis) {
  const Tensor x = Counting({2, 3});
  Given({x}, UnstackAlong(1, 2)).Fails({"size 3 into 2 parts"});
  Given({x}, UnstackAlong(2, 2)).Fails({"axis 2 is out of range"});
  Given({Constant(1)}, UnstackAlong(0, 1)).Fails({"rank 0"});
}

auto SplitInto(int64_t count) {
  return [count](const Tensor& x, const Tensor& axis) {
    return Split(x, count, axis);
  };
}

OP_CASE(Split, DividesAnyDType) {
  for (const DType dtype : kEveryDType) {
    Given({Labels({{1, 2, 3, 4}, {5, 6, 7, 8}}, dtype), Constant(-1)},
          SplitInto(2))
        .GivesAll(
            {Labels({{1, 2}, {5, 6}}, dtype), Labels({{3, 4}, {7, 8}}, dtype)});
  }
  Given({Counting({0, 2}), Constant(0)}, SplitInto(2))
      .GivesAll({Counting({0, 2}), Counting({0, 2})});
}

OP_CASE(Split, RefusesUnevenParts) {
  const Tensor x = Counting({2, 3});
  Given({x, Constant(1)}, SplitInto(2)).Fails({"size 3 into 2 equal parts"});
  Given({x, Constant(2)}, SplitInto(2)).Fails({"axis 2 is out of range"});
  Given({x, Constant({0})}, SplitInto(2)).Fails({"must be a scalar"});
  Given({x, Constant(0)}, SplitInto(0)).Fails({"num_split"});
  Given({Counting({0}), Constant(0)}, SplitInto(int64_t{1} << 40))
      .Fails({"num_split"});
}

}  // namespace
}  // namespace unified
