#include <cstdint>
#include <string_view>

#include "tests/ops/labels.h"
#include "tests/ops/op_case.h"
#include "unified_api/ops/padding.h"

namespace unified {
namespace {

Tensor PadBy(const Tensor& x, const Tensor& margins) { return Pad(x, margins); }

Tensor PadWith(const Tensor& x, const Tensor& value) {
  return Pad(x, {{1, 0}, {0, 2}}, value);
}

OP_CASE(Pad, AddsZeros) {
  Given({Constant({{1, 2}}), Constant({{1, 1}, {2, 0}}, kInt64)}, &PadBy)
      .Gives({{0, 0, 0, 0}, {0, 0, 1, 2}, {0, 0, 0, 0}});
  Given({Constant({"a"}), Constant({{0, 1}})}, &PadBy).Gives({"a", ""});
  Given({Counting({0}), Constant({{1, 1}})}, &PadBy).Gives({0, 0});
  Given({Counting({0, 1}), Constant({{0, 0}, {1, 1}})}, &PadBy)
      .Gives(Counting({0, 3}));
  Given({Constant(7), Counting({0, 2})}, &PadBy).Gives(7);
  Given({Constant({5}), Constant(2)}, [](const Tensor& x, const Tensor& n) {
    return Pad(x, {{n, 1}});
  }).Gives({0, 0, 5, 0});
}

OP_CASE(Pad, RefusesBadMargins) {
  const Tensor x = Counting({2});
  Given({x, Constant({{1, -1}})}, &PadBy).Fails({"negative amount -1"});
  Given({x, Constant({1, 1})}, &PadBy).Fails({"must have shape [1,2]"});
  Given({x, Constant({{INT64_MAX, 1}})}, &PadBy).Fails({"too large"});
}

OP_CASE(PadV2, AddsAConstantOfAnyDType) {
  for (const DType dtype : kEveryDType) {
    Given({Labels({{2}, {4}}, dtype), Labels(9, dtype)}, &PadWith)
        .Gives(Labels({{9, 9, 9}, {2, 9, 9}, {4, 9, 9}}, dtype));
  }
  Given({Counting({1, 1}), Constant({9})}, &PadWith)
      .Fails({"must be a scalar"});
}

auto Mirroring(Tensor (*op)(const Operand&, const Margins&, Mirror),
               Mirror mode) {
  return [=](const Tensor& x, const Tensor& margins) {
    return op(x, margins, mode);
  };
}

OP_CASE(MirrorPad, RepeatsTheEdgeOrNot) {
  const auto reflect = Mirroring(MirrorPad, Mirror::kReflect);
  const auto repeat = Mirroring(MirrorPad, Mirror::kSymmetric);
  for (const DType dtype : {kInt8, kDouble, kString}) {
    Given({Labels({{1, 2, 3}, {4, 5, 6}}, dtype), Constant({{1, 0}, {2, 1}})},
          reflect)
        .Gives(
            Labels({{6, 5, 4, 5, 6, 5}, {3, 2, 1, 2, 3, 2}, {6, 5, 4, 5, 6, 5}},
                   dtype));
  }
  const Tensor x = Constant({1, 2, 3});
  Given({x, Constant({{3, 1}})}, repeat).Gives({3, 2, 1, 1, 2, 3, 3});
  Given({x, Constant({{3, 1}})}, reflect)
      .Fails({"size 3", "margin of 3", "REFLECT"});
  Given({x, Constant({{0, 4}})}, repeat).Fails({"size 3", "margin of 4"});
}

OP_CASE(MirrorPadGrad, AddsEachMarginToWhatItMirrors) {
  const auto reflect = Mirroring(MirrorPadGrad, Mirror::kReflect);
  const auto repeat = Mirroring(MirrorPadGrad, Mirror::kSymmetric);
  const Tensor dy = Constant({1, 2, 4, 8, 16, 32}, kFloat);
  Given({dy, Constant({{2, 1}})}, reflect).Gives({4, 42, 17}, kFloat);
  Given({dy, Constant({{2, 1}})}, repeat).Gives({6, 9, 48}, kFloat);
  Given({Counting({2, 3}), Constant({{1, 0}, {1, 1}})}, repeat)
      .Gives(Constant({{15}}));
  Given({dy, Constant({{3, 0}})}, reflect).Fails({"size 3", "margin of 3"});
  Given({dy, Constant({{4, 4}})}, repeat).Fails({"cannot take 4 and 4"});
}

OP_CASE(SpaceToDepth, AndBackInBothFormats) {
  const auto check = [](DataFormat format, const Tensor& space,
                        const Tensor& depth) {
    Given({space}, [=](const Tensor& x) {
      return SpaceToDepth(x, 2, format);
    }).Gives(depth);
    Given({depth}, [=](const Tensor& x) {
      return DepthToSpace(x, 2, format);
    }).Gives(space);
  };
  check(
      kChannelsLast, Counting({1, 2, 4, 2}),
      Constant({{{{0, 1, 2, 3, 8, 9, 10, 11}, {4, 5, 6, 7, 12, 13, 14, 15}}}}));
  check(kChannelsFirst, Counting({1, 2, 2, 4}),
        Constant({{{{0, 2}},
                   {{8, 10}},
                   {{1, 3}},
                   {{9, 11}},
                   {{4, 6}},
                   {{12, 14}},
                   {{5, 7}},
                   {{13, 15}}}}));
  check(kChannelsLast, Counting({3, 0, 2, 1}), Counting({3, 0, 1, 4}));
}

OP_CASE(SpaceToDepth, NeedsWholeBlocks) {
  const auto there = [](const Tensor& x) { return SpaceToDepth(x, 2); };
  Given({Counting({1, 3, 2, 1})}, there).Fails({"3, is not a multiple of 2"});
  Given({Counting({2, 2, 1})}, there).Fails({"4 axes"});
  Given({Counting({1, 1, 1, 6})}, [](const Tensor& x) {
    return DepthToSpace(x, 2);
  }).Fails({"the depth, 6, is not a multiple of 4"});
  Given({Counting({1, 0, 0, 1})}, [](const Tensor& x) {
    return SpaceToDepth(x, INT64_MAX);
  }).Fails({"too large"});
}

Tensor ToBatch(const Tensor& x, const Tensor& block, const Tensor& margins) {
  return SpaceToBatch(x, block, margins);
}

Tensor ToSpace(const Tensor& x, const Tensor& block, const Tensor& margins) {
  return BatchToSpace(x, block, margins);
}

OP_CASE(SpaceToBatchND, AndBack) {
  const auto check = [](const Tensor& space, const Tensor& block,
                        const Tensor& margins, const Tensor& batch) {
    Given({space, block, margins}, &ToBatch).Gives(batch);
    Given({batch, block, margins}, &ToSpace).Gives(space);
  };
  check(Constant({{1, 2, 3}, {4, 5, 6}}), Constant({2}), Constant({{1, 0}}),
        Constant({{0, 2}, {0, 5}, {1, 3}, {4, 6}}));
  check(Counting({1, 2, 3, 2}), Constant({2, 3}, kInt64),
        Constant({{0, 0}, {0, 0}}), Counting({6, 1, 1, 2}));
  check(Counting({2, 3}), Counting({0}), Counting({0, 2}), Counting({2, 3}));
  check(Counting({1, 0}), Constant({2}), Constant({{1, 1}}),
        Constant({{0}, {0}}));
}

OP_CASE(SpaceToBatchND, RefusesBadBlocks) {
  const Tensor x = Counting({2, 3});
  const Tensor none = Constant({{0, 0}});
  Given({x, Constant({2}), none}, &ToBatch)
      .Fails({"3, is not a multiple of 2"});
  Given({x, Constant({0}), none}, &ToBatch).Fails({"is empty"});
  Given({x, Constant({-1}), none}, &ToSpace).Fails({"negative size -1"});
  Given({x, Constant({1, 1}), none}, &ToBatch).Fails({"rank of at least 3"});
  Given({x, Constant({3}), none}, &ToSpace).Fails({"the batch, 2,"});
  Given({x, Constant({2}), Constant({{3, 4}})}, &ToSpace)
      .Fails({"cannot take 3 and 4", "size 6"});
}

OP_CASE(SpaceToBatch, TakesSquareBlocks) {
  const auto model = [](std::string_view type) {
    return [type](const Tensor& x) {
      return RawOp(type)
          .Input(x)
          .Input(Constant({{0, 0}, {0, 1}}))
          .Attr("block_size", 2)
          .Run();
    };
  };
  const Tensor space = Constant({{{{1}}, {{2}}}});
  const Tensor batch = Constant({{{{1}}}, {{{0}}}, {{{2}}}, {{{0}}}});
  Given({space}, model("SpaceToBatch")).Gives(batch);
  Given({batch}, model("BatchToSpace")).Gives(space);
  Given({Counting({1, 2, 1})}, model("SpaceToBatch")).Fails({"4 axes"});
}

}  // namespace
}  // namespace unified
