// Products of matrices, singly and in batches.

#include <cstdint>
#include <string_view>
#include <utility>

#include "core/op_record.h"
#include "core/program/lowering.h"
#include "core/shape_inference.h"
#include "core/shapes.h"
#include "core/status.h"
#include "ops/chain_rule.h"
#include "ops/product_type.h"
#include "unified_api/ops/matmul.h"

namespace unified {
namespace {

enum class Batching : uint8_t { kNone, kEqualShapes, kBroadcast };

// What tells the ops of this family apart.
struct MatMulVariant {
  Batching batching;
  // The attribute that transposes each input.
  std::string_view transposes[2];
  bool conjugates;
};

constexpr MatMulVariant kMatMul = {
    Batching::kNone, {"transpose_a", "transpose_b"}, false};
constexpr MatMulVariant kBatchMatMul = {
    Batching::kEqualShapes, {"adj_x", "adj_y"}, true};
constexpr MatMulVariant kBatchMatMulV2 = {
    Batching::kBroadcast, {"adj_x", "adj_y"}, true};

// The shape of an input, after any transposition.
struct ProductFactor {
  Shape batch = Shape::Unknown();
  int64_t rows = kAny;
  int64_t columns = kAny;
};

absl::StatusOr<ProductFactor> FactorOf(const ShapeContext& c,
                                       const MatMulVariant& variant,
                                       int input) {
  const Shape& shape = c.shape(input);
  if (!shape.has_rank()) return ProductFactor{};
  const int rank = shape.rank();
  if (variant.batching == Batching::kNone && rank != 2) {
    return InvalidArgument("the inputs must be matrices, but one has shape ",
                           shape,
                           rank > 2 ? "; BatchMatMul takes batches" : "");
  }
  if (rank < 2) {
    return InvalidArgument(
        "the inputs must have rank 2 or more, but one has shape ", shape);
  }
  ProductFactor factor = {
      Shape(absl::MakeConstSpan(shape.dims()).first(rank - 2)), shape[rank - 2],
      shape[rank - 1]};
  if (c.attr<bool>(variant.transposes[input])) {
    std::swap(factor.rows, factor.columns);
  }
  return factor;
}

absl::StatusOr<Shape> BatchShape(Batching batching, const Shape& a,
                                 const Shape& b) {
  if (batching == Batching::kNone) return Shape{};
  const bool broadcasts = batching == Batching::kBroadcast;
  absl::StatusOr<Shape> batch =
      broadcasts ? BroadcastShapes(a, b) : MergeShapes(a, b);
  if (batch.ok()) return batch;
  return InvalidArgument("the batch shapes ", a, " and ", b,
                         broadcasts ? " do not broadcast" : " must be equal");
}

template <const MatMulVariant& kVariant>
absl::Status ProductShape(ShapeContext& c) {
  UNIFIED_ASSIGN_OR_RETURN(const ProductFactor a, FactorOf(c, kVariant, 0));
  UNIFIED_ASSIGN_OR_RETURN(const ProductFactor b, FactorOf(c, kVariant, 1));
  if (a.columns != b.rows && a.columns != kAny && b.rows != kAny) {
    const auto note = [&](int input) {
      return c.attr<bool>(kVariant.transposes[input]) ? ", transposed," : "";
    };
    return InvalidArgument("the inner sizes differ: the left matrix", note(0),
                           " has ", Count(a.columns, "column"),
                           " and the right one", note(1), " has ",
                           Count(b.rows, "row"));
  }
  UNIFIED_ASSIGN_OR_RETURN(const Shape batch,
                           BatchShape(kVariant.batching, a.batch, b.batch));
  if (!batch.has_rank()) return absl::OkStatus();
  Dims dims = batch.dims();
  dims.insert(dims.end(), {a.rows, b.columns});
  c.set_output(0, Shape(std::move(dims)));
  return absl::OkStatus();
}

View LowerFactor(Lowering& c, const MatMulVariant& variant, int input) {
  View x = c.Cast(c.input(input), ProductType(c.output_dtype()));
  if (!c.attr<bool>(variant.transposes[input])) return x;
  if (variant.conjugates && IsComplex(x.dtype)) x = c.Map(MapOp::kConj, {x});
  return TransposeMatrices(x);
}

template <const MatMulVariant& kVariant>
absl::Status LowerProduct(Lowering& c) {
  const View a = LowerFactor(c, kVariant, 0);
  const View b = LowerFactor(c, kVariant, 1);
  return c.Return(c.Cast(c.Gemm(a, b), c.output_dtype()));
}

// A factor in the product that gives a gradient.
struct ProductMatrices {
  Tensor value;
  bool is_transposed;
};

Tensor Product(const MatMulVariant& variant, const ProductMatrices& a,
               const ProductMatrices& b) {
  if (variant.batching == Batching::kNone) {
    return MatMul(a.value, b.value, {a.is_transposed, b.is_transposed});
  }
  return BatchMatMul(a.value, b.value, {a.is_transposed, b.is_transposed});
}

// For C = A B, A gets dC B' and B gets A' dC. An input that the op transposes
// gets the transpose of that: the factors swapped, and each transposed.
Tensor FactorGradient(const Backward& b, const MatMulVariant& variant,
                      int input) {
  const bool is_transposed = b.attr<bool>(variant.transposes[input]);
  const Tensor& other = b.input(1 - input);
  const ProductMatrices dy = {b.dy(), is_transposed};
  const ProductMatrices factor = {
      variant.conjugates ? other : ConjIfComplex(other),
      b.attr<bool>(variant.transposes[1 - input]) == is_transposed};
  const Tensor product = (input == 0) != is_transposed
                             ? Product(variant, dy, factor)
                             : Product(variant, factor, dy);
  return variant.batching == Batching::kBroadcast
             ? SumToInput(b, input, product)
             : product;
}

template <const MatMulVariant& kVariant>
void ProductGradient(Backward& b) {
  for (const int i : {0, 1}) {
    b.Give(i, [&] { return FactorGradient(b, kVariant, i); });
  }
}

OpBuilder AddBatchProduct(OpBuilder op, std::string_view types) {
  return op
      .Attrs({types, "adj_x: bool = false", "adj_y: bool = false",
              "grad_x: bool = false", "grad_y: bool = false"})
      .Inputs({"x: T", "y: T"})
      .Outputs({"output: T"});
}

// The attributes named grad_* are hints to other compilers, and have no effect.
const OpFamily kMatmulOps([](OpRegistry& ops) {
  ops.Add("MatMul", "Multiplies two matrices.")
      .Attrs({"transpose_a: bool = false", "transpose_b: bool = false",
              "T: {floating, int32, int64, unsigned, complex}",
              "grad_a: bool = false", "grad_b: bool = false"})
      .Inputs({"a: T", "b: T"})
      .Outputs({"product: T"})
      .Shapes(ProductShape<kMatMul>)
      .Lower(LowerProduct<kMatMul>)
      .Gradient({"b for a", "a for b"}, ProductGradient<kMatMul>);
  AddBatchProduct(
      ops.Add("BatchMatMul", "Multiplies two equal batches of matrices.")
          .Shapes(ProductShape<kBatchMatMul>)
          .Lower(LowerProduct<kBatchMatMul>),
      "T: {floating, int32, int64, complex}")
      .Gradient({"y for x", "x for y"}, ProductGradient<kBatchMatMul>);
  AddBatchProduct(
      ops.Add("BatchMatMulV2", "Multiplies batches of matrices that broadcast.")
          .Shapes(ProductShape<kBatchMatMulV2>)
          .Lower(LowerProduct<kBatchMatMulV2>),
      "T: {floating, int16, int32, int64, unsigned, complex}")
      .Gradient({"y for x", "x for y", "shapes"},
                ProductGradient<kBatchMatMulV2>);
  ops.Add("BatchMatMulV3",
          "BatchMatMulV2, with a dtype of its own for the result.")
      .Attrs({"Ta: {floating, signed, uint8}", "Tb: {floating, signed, uint8}",
              "Tout: {floating, int16, int32, int64}", "adj_x: bool = false",
              "adj_y: bool = false", "grad_x: bool = false",
              "grad_y: bool = false"})
      .Inputs({"x: Ta", "y: Tb"})
      .Outputs({"output: Tout"})
      .Shapes(ProductShape<kBatchMatMulV2>)
      .Lower(LowerProduct<kBatchMatMulV2>);
});

}  // namespace
}  // namespace unified
