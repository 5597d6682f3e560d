// Linear algebra on batches of square matrices.

#include <cstdint>
#include <string_view>

#include "core/op_record.h"
#include "core/shapes.h"
#include "core/status.h"
#include "expr/backward.h"
#include "ops/accumulation.h"
#include "ops/chain_rule.h"
#include "ops/host_step.h"
#include "ops/linalg/matrix_routines.h"
#include "ops/lowering_parts.h"
#include "ops/shape_rules.h"
#include "unified_api/ops/diagonals.h"
#include "unified_api/ops/linalg.h"
#include "unified_api/ops/matmul.h"
#include "unified_api/ops/operators.h"
#include "unified_api/ops/shaping.h"

namespace unified {
namespace {

Shape BatchOf(const Shape& matrices) {
  return AxesOf(matrices, 0, matrices.rank() - 2);
}

// The number of rows and of columns of the first input's matrices, or kAny.
absl::StatusOr<int64_t> SquareSize(const ShapeContext& c) {
  UNIFIED_RETURN_IF_ERROR(CheckRankAtLeast(c, 0, 2, "the matrix"));
  const Shape& shape = c.shape(0);
  const absl::StatusOr<Shape> size =
      MergeShapes({shape[shape.rank() - 2]}, {shape[shape.rank() - 1]});
  if (size.ok()) return (*size)[0];
  return InvalidArgument("the matrix must be square, but has shape ", shape);
}

absl::Status SquareShapes(ShapeContext& c) {
  UNIFIED_ASSIGN_OR_RETURN(const int64_t n, SquareSize(c));
  c.set_output(0, Chained({BatchOf(c.shape(0)), {n, n}}));
  return absl::OkStatus();
}

absl::Status DeterminantShapes(ShapeContext& c) {
  UNIFIED_RETURN_IF_ERROR(SquareSize(c).status());
  c.set_output(0, BatchOf(c.shape(0)));
  return absl::OkStatus();
}

// `combine` is the rule for the batch axes.
ShapeRule SolutionShapes(absl::StatusOr<Shape> (*combine)(const Shape&,
                                                          const Shape&)) {
  return [combine](ShapeContext& c) -> absl::Status {
    UNIFIED_ASSIGN_OR_RETURN(const int64_t n, SquareSize(c));
    UNIFIED_RETURN_IF_ERROR(CheckRankAtLeast(c, 1, 2, "rhs"));
    const Shape& rhs = c.shape(1);
    const absl::StatusOr<Shape> sides =
        MergeShapes({n, kAny}, AxesOf(rhs, rhs.rank() - 2));
    if (!sides.ok()) {
      return InvalidArgument("the matrix ", c.shape(0), " and rhs ", rhs,
                             " must have equally many rows");
    }
    const absl::StatusOr<Shape> batch =
        combine(BatchOf(c.shape(0)), BatchOf(rhs));
    UNIFIED_RETURN_IF_ERROR(Annotate(batch.status(), "the batches differ"));
    c.set_output(0, Chained({*batch, *sides}));
    return absl::OkStatus();
  };
}

// Floats stay floats, so that the pivots that cancel in TensorFlow do so here.
DType RoutineType(DType dtype) {
  return IsComplex(dtype) ? kComplex128 : AccumulatorType(dtype);
}

View Widened(Lowering& c, int input) {
  return c.Cast(c.input(input), RoutineType(c.output_dtype()));
}

// The first input's matrices, or their adjoints if the op says so.
View Coefficients(Lowering& c) {
  View matrices = Widened(c, 0);
  if (!c.attr<bool>("adjoint")) return matrices;
  return TransposeMatrices(
      IsComplex(matrices.dtype) ? c.Map(MapOp::kConj, {matrices}) : matrices);
}

template <HostRoutine kRoutine>
View Compute(Lowering& c, std::initializer_list<View> inputs) {
  const DType dtype = c.output_dtype();
  return c.Cast(
      OnHost<kRoutine>(c, inputs, RoutineType(dtype), c.output_dims()), dtype);
}

absl::Status LowerCholesky(Lowering& c) {
  return c.Return(Compute<FactorCholesky>(c, {Widened(c, 0)}));
}

absl::Status LowerDeterminant(Lowering& c) {
  if (c.input(0).dims.back() == 0) {
    return c.Return(Broadcast(c.Number(c.output_dtype(), 1), c.output_dims()));
  }
  return c.Return(Compute<FindDeterminants>(c, {Widened(c, 0)}));
}

absl::Status LowerSolve(Lowering& c) {
  return c.Return(Compute<SolveByLu>(c, {Coefficients(c), Widened(c, 1)}));
}

absl::StatusOr<View> Positions(Lowering& c, const Dims& dims) {
  UNIFIED_ASSIGN_OR_RETURN(
      const View table,
      IndexTable(c, Shape(dims).num_elements(), [](int64_t i) { return i; }));
  return c.Reshape(table, dims);
}

absl::Status LowerInverse(Lowering& c) {
  const View matrices = Coefficients(c);
  UNIFIED_ASSIGN_OR_RETURN(const View rows,
                           Positions(c, {matrices.dims.back(), 1}));
  const View identity = c.Cast(
      c.Map(MapOp::kEqual, {rows, TransposeMatrices(rows)}), matrices.dtype);
  return c.Return(
      Compute<SolveByLu>(c, {matrices, Broadcast(identity, matrices.dims)}));
}

absl::Status LowerTriangularSolve(Lowering& c) {
  // With its equations and its unknowns reversed, a lower system is an upper
  // one.
  const bool is_lower = c.attr<bool>("lower") != c.attr<bool>("adjoint");
  const auto turned = [&](const View& x, int from_end) {
    const int axis = x.rank() - from_end;
    return is_lower ? SliceAxis(x, axis, x.dims[axis] - 1, x.dims[axis], -1)
                    : x;
  };
  const View matrices = turned(turned(Coefficients(c), 1), 2);
  const View sides = Broadcast(turned(Widened(c, 1), 2), c.output_dims());
  // Broadcasting their numbers saves copying the matrices.
  UNIFIED_ASSIGN_OR_RETURN(const View numbers,
                           Positions(c, BatchOf(Shape(matrices.dims)).dims()));
  const View which = Broadcast(numbers, BatchOf(Shape(sides.dims)).dims());
  return c.Return(
      turned(Compute<SolveUpperTriangular>(c, {matrices, sides, which}), 2));
}

Tensor Adjoint(const Tensor& x) {
  return ConjIfComplex(Einsum("...ij->...ji", x));
}

// As in TensorFlow, the input counts as Hermitian, and so is its gradient.
void CholeskyRule(Backward& b) {
  const Tensor& factor = b.output();
  const auto solve = [&](const Tensor& rhs) {
    return MatrixTriangularSolve(factor, rhs, {.adjoint = true});
  };
  const Tensor product = BatchMatMul(factor, b.dy(), {.adjoint_a = true});
  const Tensor half_diagonal = MatrixBandPart(product, 0, 0) * 0.5;
  const Tensor middle = MatrixBandPart(product, -1, 0) - half_diagonal;
  const Tensor half = solve(Adjoint(solve(middle))) * 0.5;
  b.set(0, half + Adjoint(half));
}

// As in TensorFlow, it fails for a singular matrix.
void DeterminantRule(Backward& b) {
  const Tensor determinant = ConjIfComplex(b.output());
  const Tensor factor = ExpandDims(ExpandDims(b.dy() * determinant, -1), -1);
  b.set(0, factor * MatrixInverse(b.input(0), {.adjoint = true}));
}

void InverseRule(Backward& b) {
  const bool adjoint = b.attr<bool>("adjoint");
  const Tensor right = BatchMatMul(
      b.dy(), b.output(), {.adjoint_a = adjoint, .adjoint_b = !adjoint});
  b.set(0, -BatchMatMul(b.output(), right, {.adjoint_a = !adjoint}));
}

// The gradient of a system's matrix, from that of its right-hand side.
Tensor MatrixGradient(const Backward& b, const Tensor& d_rhs) {
  return -(b.attr<bool>("adjoint")
               ? BatchMatMul(b.output(), d_rhs, {.adjoint_b = true})
               : BatchMatMul(d_rhs, b.output(), {.adjoint_b = true}));
}

void SolveRule(Backward& b) {
  const Tensor d_rhs =
      MatrixSolve(b.input(0), b.dy(), {.adjoint = !b.attr<bool>("adjoint")});
  b.Give(0, [&] { return MatrixGradient(b, d_rhs); });
  if (b.wants(1)) b.set(1, d_rhs);
}

void TriangularSolveRule(Backward& b) {
  const bool lower = b.attr<bool>("lower");
  const Tensor d_rhs = MatrixTriangularSolve(
      b.input(0), b.dy(),
      {.lower = lower, .adjoint = !b.attr<bool>("adjoint")});
  b.Give(0, [&] {
    return SumToInput(b, 0,
                      MatrixBandPart(MatrixGradient(b, d_rhs), lower ? -1 : 0,
                                     lower ? 0 : -1));
  });
  b.Give(1, [&] { return SumToInput(b, 1, d_rhs); });
}

const OpFamily kLinalgOps([](OpRegistry& ops) {
  constexpr std::string_view kType = "T: {half, float, double, complex}";
  constexpr std::string_view kAdjoint = "adjoint: bool = false";
  ops.Add("Cholesky",
          "The lower triangular factors of positive definite matrices.")
      .Attrs({kType})
      .Inputs({"input: T"})
      .Outputs({"output: T"})
      .Shapes(SquareShapes)
      .Lower(LowerCholesky)
      .Gradient({"output"}, CholeskyRule);
  ops.Add("MatrixDeterminant", "The determinants of square matrices.")
      .Attrs({kType})
      .Inputs({"input: T"})
      .Outputs({"output: T"})
      .Shapes(DeterminantShapes)
      .Lower(LowerDeterminant)
      .Gradient({"input", "output"}, DeterminantRule);
  ops.Add("MatrixInverse", "The inverses of square matrices.")
      .Attrs({kAdjoint, kType})
      .Inputs({"input: T"})
      .Outputs({"output: T"})
      .Shapes(SquareShapes)
      .Lower(UnlessEmpty(LowerInverse))
      .Gradient({"output"}, InverseRule);
  ops.Add("MatrixSolve", "Solves systems of linear equations.")
      .Attrs({kAdjoint, kType})
      .Inputs({"matrix: T", "rhs: T"})
      .Outputs({"output: T"})
      .Shapes(SolutionShapes(MergeShapes))
      .Lower(LowerSolve)
      .Gradient({"matrix", "output for matrix"}, SolveRule);
  ops.Add("MatrixTriangularSolve",
          "Solves triangular systems of linear equations.")
      .Attrs({"lower: bool = true", kAdjoint, "T: {floating, complex}"})
      .Inputs({"matrix: T", "rhs: T"})
      .Outputs({"output: T"})
      .Shapes(SolutionShapes(BroadcastShapes))
      .Lower(UnlessEmpty(LowerTriangularSolve))
      .Gradient({"matrix", "output for matrix", "shapes"}, TriangularSolveRule);
});

}  // namespace
}  // namespace unified
