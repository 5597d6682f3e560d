#include <utility>

#include "tests/ops/labels.h"
#include "tests/ops/op_case.h"
#include "unified_api/ops/diagonals.h"
#include "unified_api/ops/shaping.h"

namespace unified {
namespace {

using In = const Tensor&;

auto Keeping(int below, int above) {
  return [=](In x) { return MatrixBandPart(x, below, above); };
}

OP_CASE(MatrixBandPart, ZeroesTheCorners) {
  for (const DType dtype : kEveryDType) {
    if (dtype == kString) continue;
    const Tensor x = Labels({{{1, 2, 3}, {5, 7, 9}}}, dtype);
    Given({x}, Keeping(-1, 0)).Gives(Labels({{{1, 0, 0}, {5, 7, 0}}}, dtype));
    Given({x}, Keeping(0, 1)).Gives(Labels({{{1, 2, 0}, {0, 7, 9}}}, dtype));
  }
  Given({Counting({0, 3})}, Keeping(0, 0)).Gives(Counting({0, 3}));
  Given({Counting({2, 3})}, Keeping(3, 0)).Fails({"num_lower is 3", "[2,3]"});
  Given({Counting({2})}, Keeping(0, 0)).Fails({"rank"});
}

auto Making(const DiagonalOptions& options) {
  return [options](In x) { return MatrixDiag(x, options); };
}
auto Taking(const DiagonalOptions& options) {
  return [options](In x) { return MatrixDiagPart(x, options); };
}
auto Setting(const DiagonalOptions& options) {
  return [options](In x, In y) { return MatrixSetDiag(x, y, options); };
}

OP_CASE(MatrixDiag, InfersItsSizes) {
  const Tensor x = Constant({1, 2});
  Given({Constant({{1, 2}, {3, 4}})}, Making({}))
      .Gives({{{1, 0}, {0, 2}}, {{3, 0}, {0, 4}}});
  Given({x}, Making({.k = {1}})).Gives({{0, 1, 0}, {0, 0, 2}, {0, 0, 0}});
  Given({x}, Making({.k = {-1}, .padding = 9, .columns = 2}))
      .Gives({{9, 9}, {1, 9}, {9, 2}});
  Given({Counting({0})}, Making({.k = {1}})).Gives({{0}});
  Given({x}, Making({.rows = 3, .columns = 3})).Fails({"3 by 3", "2 long"});
  Given({x}, Making({.rows = 1})).Fails({"1 by 2"});
  Given({x}, Making({.k = {1, 0}})).Fails({"ascend"});
  Given({x}, Making({.k = {0, 1, 2}})).Fails({"[3]"});
  Given({Counting({3, 2})}, Making({.k = {0, 1}})).Fails({"[3,2]", "0 to 1"});
}

OP_CASE(MatrixDiag, AlignsShorterDiagonals) {
  using enum DiagonalAlignment;
  const Tensor matrix = Constant({{1, 2}, {3, 4}});
  for (const auto& [align, packed] :
       {std::pair(kRightLeft, Constant({{9, 2}, {1, 4}, {3, 9}})),
        std::pair(kLeftRight, Constant({{2, 9}, {1, 4}, {9, 3}})),
        std::pair(kLeftLeft, Constant({{2, 9}, {1, 4}, {3, 9}})),
        std::pair(kRightRight, Constant({{9, 2}, {1, 4}, {9, 3}}))}) {
    const DiagonalOptions options{.k = {-1, 1}, .align = align, .padding = 9};
    Given({packed}, Making(options)).Gives(matrix);
    Given({matrix}, Taking(options)).Gives(packed);
    Given({Counting({2, 2}), packed}, Setting(options)).Gives(matrix);
  }
}

OP_CASE(MatrixDiagPart, TakesOneDiagonal) {
  const Tensor x = Counting({2, 2, 3});
  Given({x}, Taking({})).Gives({{0, 4}, {6, 10}});
  Given({x}, Taking({.k = {2}})).Gives({{2}, {8}});
  Given({x}, [](In y) {
    return MatrixDiagPart(Transpose(y, {0, 2, 1}), {.k = {-1}});
  }).Gives({{1, 5}, {7, 11}});
  Given({Counting({2, 0})}, Taking({})).Gives(Counting({0}));
  Given({x}, Taking({.k = {-2}})).Fails({"no diagonal -2"});
}

OP_CASE(MatrixSetDiag, KeepsTheRest) {
  const Tensor x = Counting({2, 3});
  Given({x, Constant({7, 8})}, Setting({.k = {1}}))
      .Gives({{0, 7, 2}, {3, 4, 8}});
  Given({x, Constant({7, 8, 9})}, Setting({})).Fails({"[2]", "[3]"});
}

OP_CASE(MatrixDiag, OlderVersionsAlignLeft) {
  const Tensor matrix = Constant({{1, 2}, {3, 4}});
  const Tensor packed = Constant({{2, 0}, {1, 4}});
  const auto older = [](const char* type) {
    return [type](In x) { return RawOp(type).Input(x).Run(); };
  };
  Given({Constant({1, 2})}, older("MatrixDiag")).Gives({{1, 0}, {0, 2}});
  Given({matrix}, older("MatrixDiagPart")).Gives({1, 4});
  Given({matrix, Constant({7, 8})}, [](In x, In y) {
    return RawOp("MatrixSetDiag").Inputs(x, y).Run();
  }).Gives({{7, 2}, {3, 8}});
  Given({packed}, [](In x) {
    return RawOp("MatrixDiagV2")
        .Input(x)
        .IntsInput({0, 1})
        .Inputs(-1, -1, 0)
        .Run();
  }).Gives({{1, 2}, {0, 4}});
  Given({matrix}, [](In x) {
    return RawOp("MatrixDiagPartV2").Input(x).IntsInput({0, 1}).Input(0).Run();
  }).Gives(packed);
  Given({Counting({2, 2}), packed}, [](In x, In y) {
    return RawOp("MatrixSetDiagV2").Inputs(x, y).IntsInput({0, 1}).Run();
  }).Gives({{1, 2}, {2, 4}});
}

}  // namespace
}  // namespace unified
