#include <vector>

#include "tests/ops/op_case.h"
#include "tests/ops/raw_gradients.h"
#include "unified_api/autodiff.h"
#include "unified_api/ops/filling.h"
#include "unified_api/ops/identity.h"
#include "unified_api/ops/shaping.h"
#include "unified_api/ops/slicing.h"

namespace unified {
namespace {

using T = const Tensor&;
using Tensors = std::vector<Tensor>;

OP_CASE(Identity, AndItsKinPassGradientsOn) {
  const Tensor x = Doubles({2});
  CheckOp("Identity", {x});
  CheckOp("Snapshot", {x});
  CheckOp("EnsureShape", {x}, {{"shape", Shape{kAny}}});
  CheckOp("PlaceholderWithDefault", {x}, {{"shape", Shape{2}}});
  Given({x, Constant(1), Doubles({})}, [](const Tensors& all) {
    return IdentityN(all);
  }).HasGradients();
}

OP_CASE(PreventGradient, FailsWithItsMessage) {
  Given({Doubles({2})}, [](T x) -> Tensor {
    return Grad([](T y) {
      return RawOp("PreventGradient").Input(y).Attr("message", "no way").Run();
    })(x);
  }).Fails({"PreventGradient", "no way"}, absl::StatusCode::kNotFound);
}

OP_CASE(ZerosLike, AndOnesLikeAreConstant) {
  Given({Doubles({2})}, [](T x) {
    return Constant(
        Grad([](T y) { return Stack({ZerosLike(y), OnesLike(y)}); })(x)
            .has_value());
  }).Gives(false);
}

OP_CASE(Reshape, AndItsKinHaveGradients) {
  CheckOp("Reshape", {Doubles({2, 3}), Constant({3, -1})});
  CheckOp("Reshape", {Doubles({0, 3}), Constant({2, 0})});
  CheckOp("ExpandDims", {Doubles({2}), Constant(-1)});
  CheckOp("Squeeze", {Doubles({1, 2, 1})});
}

OP_CASE(Transpose, HasGradients) {
  CheckOp("Transpose", {Doubles({2, 3, 1}), Constant({1, -1, 0}, kInt64)});
  CheckOp("Transpose", {Doubles({}), Counting({0})});
  CheckOp("ConjugateTranspose", {Noise({2, 2}, kComplex128), Constant({1, 0})});
}

OP_CASE(Tile, AndBroadcastToHaveGradients) {
  CheckOp("Tile", {Doubles({2, 1}), Constant({2, 3}, kInt64)});
  CheckOp("Tile", {Doubles({2}), Constant({0})});
  CheckOp("Tile", {Doubles({}), Counting({0})});
  CheckOp("BroadcastTo", {Doubles({2, 1}), Constant({2, 2, 3})});
}

OP_CASE(Reverse, AndOtherReorderingsHaveGradients) {
  const Tensor x = Doubles({3, 2});
  CheckOp("ReverseV2", {x, Constant({-2})});
  CheckOp("Reverse", {x, Constant({false, true})});
  CheckOp("ReverseSequence", {x, Constant({2, 3})},
          {{"seq_dim", 0}, {"batch_dim", 1}});
  CheckOp("Roll", {x, Constant({4, -1}), Constant({0, -1})});
  CheckOp("Roll", {x, Constant(1, kInt64), Constant(0)});
}

OP_CASE(Concat, HasGradients) {
  const Tensors parts = {Doubles({2, 1}), Doubles({2, 0}), Doubles({2, 2})};
  Given(parts, [](const Tensors& x) { return Concat(x, -1); }).HasGradients();
  Given({parts[0], parts[2], Constant(1, kInt64)}, [](T a, T b, T axis) {
    return Concat({a, b, a}, axis);
  }).HasGradients();
  Given({parts[0], parts[2], Constant({-1})}, [](T a, T b, T axis) {
    return RawOp("Concat").Input(axis).InputList({a, b}).Run();
  }).HasGradients();
}

OP_CASE(Split, GivesZerosForPartsThatAreNotUsed) {
  const Tensor x = Doubles({2, 3});
  Given({x, Constant(-1)}, [](T y, T axis) {
    return Split(y, 3, axis)[1];
  }).HasGradients();
  Given({x, Constant({-1, 1}), Constant(1)}, [](T y, T sizes, T axis) {
    return RawOp("SplitV")
        .Input(y)
        .Input(sizes)
        .Input(axis)
        .Attr("num_split", 2)
        .RunAll()[0];
  }).HasGradients();
  CheckOp("Split", {Constant(0), x}, {{"num_split", 1}});
}

OP_CASE(Pack, AndUnpackHaveGradients) {
  Given({Doubles({2}), Doubles({2})}, [](T a, T b) {
    return Stack({a, b, a}, -1);
  }).HasGradients();
  Given({Doubles({2, 3})}, [](T x) {
    return Unstack(x, 1, 3)[2];
  }).HasGradients();
}

OP_CASE(Fill, AndOthersHaveGradientsForTheirScalars) {
  CheckOp("Fill", {Constant({2, 3}), Doubles({})});
  CheckOp("Fill", {Constant({0}), Doubles({1})});
  CheckOp("Range", {Constant(0.25, kDouble), Constant(2.0, kDouble),
                    Constant(0.5, kDouble)});
  CheckOp("OneHot", {Constant({2, -1}), Constant(3), Doubles({}), Doubles({})},
          {{"axis", 0}});
}

OP_CASE(Pad, HasGradients) {
  const Tensor x = Doubles({2, 3});
  const Tensor margins = Constant({{1, 0}, {1, 2}});
  CheckOp("Pad", {x, Constant({{0, 2}, {1, 0}}, kInt64)});
  CheckOp("Pad", {Doubles({}), Counting({0, 2})});
  CheckOp("PadV2", {x, margins, Doubles({})});
  for (const char* mode : {"REFLECT", "SYMMETRIC"}) {
    CheckOp("MirrorPad", {x, margins}, {{"mode", mode}});
  }
  CheckOp("MirrorPadGrad", {Doubles({5}), Constant({{1, 1}})},
          {{"mode", "REFLECT"}});
}

OP_CASE(SpaceToDepth, AndOtherBlockOpsHaveGradients) {
  const AttrMap block = {{"block_size", 2}};
  const Tensor margins = Constant({{1, 0}, {0, 0}});
  CheckOp("SpaceToDepth", {Doubles({1, 2, 2, 2})},
          {{"block_size", 2}, {"data_format", "NCHW"}});
  CheckOp("DepthToSpace", {Doubles({1, 1, 2, 4})}, block);
  CheckOp("SpaceToBatch", {Doubles({1, 3, 2, 1}), margins}, block);
  CheckOp("BatchToSpace", {Doubles({4, 2, 1, 1}), margins}, block);
  CheckOp("SpaceToBatchND", {Doubles({1, 3, 2}), Constant({2, 1}), margins});
  CheckOp("BatchToSpaceND", {Doubles({2, 2, 2}), Constant({2, 1}), margins});
}

OP_CASE(Slice, HasGradients) {
  CheckOp("Slice", {Doubles({3, 3}), Constant({1, 1}), Constant({1, -1})});
  CheckOp("Slice",
          {Doubles({3}), Constant({3}, kInt64), Constant({0}, kInt64)});
}

OP_CASE(StridedSlice, HasGradients) {
  const Tensor x = Doubles({3, 2});
  Given({x}, [](T y) {
    return y[{Slice(kOpen, kOpen, -2), kNewAxis, kEllipsis, 1}];
  }).HasGradients();
  for (const int row : {1, -3}) {
    Given({x, Constant(row)}, [](T y, T i) { return y[i]; }).HasGradients();
  }
  Given({x}, [](T y) {
    return RawOp("StridedSlice")
        .Inputs(y)
        .Inputs(Constant({0}, kInt16), Constant({3}, kInt16),
                Constant({2}, kInt16))
        .Run();
  }).HasGradients();
  CheckOp("StridedSliceGrad", {Constant({5, 2}), Constant({4}), Constant({0}),
                               Constant({-2}), Doubles({2, 2})});
}

OP_CASE(TensorStridedSliceUpdate, SumsOverWhereTheValueWasBroadcast) {
  for (const Shape& shape : {Shape{}, Shape{2, 1}, Shape{1, 1, 2}}) {
    CheckOp("TensorStridedSliceUpdate",
            {Doubles({3, 2}), Constant({0}), Constant({3}), Constant({2}),
             Doubles(shape)});
  }
}

OP_CASE(MatrixDiag, AndItsKinHaveGradients) {
  const Tensor x = Doubles({2, 3});
  const Tensor band = Doubles({3, 2});
  const Tensor k = Constant({-1, 1});
  const Tensor padding = Doubles({});
  CheckOp("MatrixBandPart", {x, Constant(0), Constant(1)});
  CheckOp("MatrixDiag", {Doubles({2, 2})});
  CheckOp("MatrixDiagPart", {x});
  CheckOp("MatrixSetDiag", {x, Doubles({2})});
  CheckOp("MatrixDiagV2", {band, k, Constant(2), Constant(3), padding});
  CheckOp("MatrixDiagPartV2", {x, k, padding});
  CheckOp("MatrixSetDiagV2", {x, band, k});
  const AttrMap align = {{"align", "LEFT_RIGHT"}};
  CheckOp("MatrixDiagV3", {band, k, Constant(-1), Constant(-1), padding},
          align);
  CheckOp("MatrixDiagPartV3", {x, k, padding}, align);
  CheckOp("MatrixSetDiagV3", {x, band, k}, align);
}

}  // namespace
}  // namespace unified
