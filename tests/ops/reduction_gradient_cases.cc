// The gradients of the ops that sum over axes: reductions, scans, softmax, the
// losses and the products of matrices.

#include <cstdint>
#include <string>
#include <utility>
#include <vector>

#include "gtest/gtest.h"
#include "tests/ops/op_case.h"
#include "unified_api/autodiff.h"
#include "unified_api/ops/complex_parts.h"
#include "unified_api/ops/cumulative.h"
#include "unified_api/ops/filling.h"
#include "unified_api/ops/losses.h"
#include "unified_api/ops/math.h"
#include "unified_api/ops/matmul.h"
#include "unified_api/ops/operators.h"
#include "unified_api/ops/reduction.h"
#include "unified_api/ops/softmax.h"

namespace unified {
namespace {

using Tensors = std::vector<Tensor>;

Tensor AsDoubles(const Literal& values) { return Constant(values, kDouble); }

Tensor Scattered(const Shape& shape, DType dtype = kDouble, int seed = 0) {
  Tensor real = Noise(shape, kDouble, seed);
  if (!IsComplex(dtype)) return real;
  return MakeComplex(real, Noise(shape, kDouble, seed + 10));
}

Tensor Reduce(const char* op, const Tensor& x, const Tensor& axes,
              bool keep_dims = false) {
  return RawOp(op).Input(x).Input(axes).Attr("keep_dims", keep_dims).Run();
}

// The gradient of the sum of a reduction along axis 0.
struct SlopeCase {
  Tensor operator()(const Tensor& x) const {
    return Grad([&](const Tensor& y) { return Reduce(op, y, Constant(0)); })(x);
  }

  const char* op;
};

// The axes are an input, so some modes know them and others do not.
void CheckReduction(const char* op, const Tensor& x, const Tensor& axes,
                    bool keep_dims = false) {
  SCOPED_TRACE(::testing::Message() << op << " of " << x.shape() << axes);
  Given({x, axes}, [&](const Tensor& y, const Tensor& along) {
    return Reduce(op, y, along, keep_dims);
  }).HasGradients();
}

OP_CASE(Reductions, HaveGradients) {
  const Tensor x = Scattered({2, 3, 2});
  const Tensor no_axes = Counting({0});
  for (const char* op : {"Sum", "Mean", "Prod", "Max", "Min"}) {
    CheckReduction(op, x, Constant(1));
    CheckReduction(op, x, Constant({-1, 0}, kInt64));
    CheckReduction(op, x, Constant({-2}), /*keep_dims=*/true);
    CheckReduction(op, x, Constant({2, 0, 1}));
    CheckReduction(op, Scattered({2}), no_axes);
    CheckReduction(op, Scattered({}), no_axes);
    CheckReduction(op, Scattered({0, 2}), Constant(1));
  }
  for (const char* op : {"Sum", "Mean", "Prod"}) {
    CheckReduction(op, Scattered({3, 2}, kComplex128), Constant(0));
  }
}

OP_CASE(Reductions, OfNothingHaveEmptyGradients) {
  const Tensor x = Scattered({0, 2});
  for (const char* op : {"Sum", "Mean", "Prod", "Max"}) {
    Given({x}, SlopeCase{op}).Gives(x);
  }
}

OP_CASE(Reductions, TiesShareTheGradient) {
  const Tensor x = AsDoubles({{1, 5}, {1, 2}});
  Given({x}, SlopeCase{"Max"}).Gives({{0.5, 1}, {0.5, 0}}, kDouble);
  Given({x}, SlopeCase{"Min"}).Gives({{0.5, 0}, {0.5, 1}}, kDouble);
}

OP_CASE(Reductions, GradientsCountBeyondTheRangeOfHalf) {
  constexpr int kCount = 1 << 16;
  for (const char* op : {"Mean", "Max"}) {
    Given({Ones({kCount}, kHalf)}, SlopeCase{op})
        .Gives(Fill({kCount}, 1.0 / kCount, kHalf));
  }
}

OP_CASE(Prod, HasAGradientAtZeros) {
  Given({AsDoubles({{0, 0}, {2, 0}, {3, 4}})}, SlopeCase{"Prod"})
      .Gives({{6, 0}, {0, 0}, {0, 0}}, kDouble);
}

OP_CASE(L2Loss, HasGradients) {
  Given({Scattered({2, 2})}, [](const Tensor& x) {
    return L2Loss(x);
  }).HasGradients();
}

OP_CASE(Scans, HaveGradients) {
  for (const auto scan : {Cumsum, Cumprod}) {
    for (const CumulativeOptions options :
         {CumulativeOptions{}, {true, false}, {false, true}, {true, true}}) {
      const DType dtype = options.reverse ? kComplex128 : kDouble;
      Given({Scattered({3, 2}, dtype) + 1.5, Constant(-2)},
            [&](const Tensor& x, const Tensor& axis) {
              return scan(x, axis, options);
            })
          .HasGradients();
    }
  }
}

OP_CASE(Softmax, HasGradients) {
  for (const auto normalize : {Softmax, LogSoftmax}) {
    for (const Shape& shape : {Shape{3}, {2, 1, 3}, {0, 2}}) {
      Given({Scattered(shape)}, [&](const Tensor& x) {
        return normalize(x);
      }).HasGradients();
    }
  }
}

OP_CASE(CrossEntropy, HasGradientsWithProbabilities) {
  const auto both = [](const Tensor& logits, const Tensor& scores) {
    const auto [loss, gradient] =
        SoftmaxCrossEntropyWithLogits(logits, Softmax(scores));
    return Tensors{loss, gradient};
  };
  for (const auto& [logits, labels] : {std::pair<Shape, Shape>{{2, 3}, {2, 3}},
                                       {{2, 3}, {1, 3}},
                                       {{3}, {2, 3}},
                                       {{2, 1}, {2, 3}}}) {
    Given({Scattered(logits), Scattered(labels, kDouble, 1)}, both)
        .HasGradients();
  }
}

OP_CASE(CrossEntropy, HasGradientsWithClasses) {
  for (const auto result :
       {&LossAndGradient::loss, &LossAndGradient::gradient}) {
    Given({Scattered({2, 3}), Constant({2, 0})}, [&](const Tensor& logits,
                                                     const Tensor& classes) {
      return SparseSoftmaxCrossEntropyWithLogits(logits, classes).*result;
    }).HasGradients();
  }
}

// Checks the op with each choice of inputs to transpose.
void CheckProduct(const char* op, std::pair<const char*, const char*> attrs,
                  const Dims& a_batch, const Dims& b_batch, DType dtype) {
  const auto matrices = [&](Dims dims, int rows, int columns, bool transposed) {
    if (transposed) std::swap(rows, columns);
    dims.insert(dims.end(), {rows, columns});
    return Scattered(Shape(dims), dtype, rows);
  };
  for (const bool transpose_a : {false, true}) {
    for (const bool transpose_b : {false, true}) {
      SCOPED_TRACE(::testing::Message() << op << transpose_a << transpose_b);
      Given({matrices(a_batch, 3, 2, transpose_a),
             matrices(b_batch, 2, 1, transpose_b)},
            [&](const Tensor& a, const Tensor& b) {
              return RawOp(op)
                  .Inputs(a, b)
                  .Attr(attrs.first, transpose_a)
                  .Attr(attrs.second, transpose_b)
                  .Run();
            })
          .HasGradients();
    }
  }
}

OP_CASE(MatMul, HasGradients) {
  for (const DType dtype : {kDouble, kComplex128}) {
    CheckProduct("MatMul", {"transpose_a", "transpose_b"}, {}, {}, dtype);
  }
}

OP_CASE(BatchMatMul, HasGradients) {
  CheckProduct("BatchMatMul", {"adj_x", "adj_y"}, {2}, {2}, kComplex128);
  CheckProduct("BatchMatMulV2", {"adj_x", "adj_y"}, {2, 1}, {2}, kDouble);
  CheckProduct("BatchMatMulV2", {"adj_x", "adj_y"}, {0}, {}, kDouble);
}

void CheckEinsum(const std::string& equation, const std::vector<Shape>& shapes,
                 DType dtype = kDouble) {
  SCOPED_TRACE(equation);
  Tensors inputs;
  for (int seed = 0; const Shape& shape : shapes) {
    inputs.push_back(Scattered(shape, dtype, seed++));
  }
  Given(inputs, [&](const Tensors& x) {
    return RawOp("Einsum").InputList(x).Attr("equation", equation).Run();
  }).HasGradients();
}

OP_CASE(Einsum, HasGradients) {
  CheckEinsum("ij,jk->ki", {{2, 3}, {3, 2}}, kComplex128);
  CheckEinsum("ij->ji", {{2, 3}});
  CheckEinsum("ij,->ji", {{2, 3}, {}});
  CheckEinsum("ij,jk->ik", {{2, 0}, {0, 2}});
}

OP_CASE(Einsum, HasGradientsOfSumsAndDiagonals) {
  CheckEinsum("i,j->", {{2}, {3}});
  CheckEinsum("abc,cd->b", {{2, 3, 2}, {2, 1}});
  CheckEinsum("ii->", {{3, 3}});
  CheckEinsum("iji->i", {{2, 3, 2}});
  CheckEinsum("i->ii", {{3}});
  CheckEinsum("iij,j->i", {{2, 2, 3}, {3}});
}

OP_CASE(Einsum, HasGradientsOfEllipses) {
  CheckEinsum("...j,jk->...k", {{2, 2, 3}, {3, 2}});
  CheckEinsum("...j,jk->...k", {{0, 3}, {3, 2}});
  CheckEinsum("j,i...j->...i", {{3}, {2, 3}});
  CheckEinsum("...ij,...j->...i", {{2, 1, 2, 3}, {2, 3}});
  CheckEinsum("i...j,j...k->k...", {{2, 1, 3}, {3, 2, 2, 1}});
  CheckEinsum("i...,i...->i...", {{2, 3}, {2, 2, 1}});
  CheckEinsum("i...i->...", {{2, 3, 2}});
  CheckEinsum("...i,i->", {{2}, {2}});
  CheckEinsum("ij->...j", {{2, 3}});
}

}  // namespace
}  // namespace unified
