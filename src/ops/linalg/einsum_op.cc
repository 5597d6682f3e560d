// Einsum, lowered to views, sums and at most one matrix product.

#include <algorithm>
#include <cstdint>
#include <numeric>
#include <string>
#include <utility>
#include <vector>

#include "core/op_record.h"
#include "core/program/lowering.h"
#include "core/shape_inference.h"
#include "core/status.h"
#include "ops/linalg/einsum_equation.h"
#include "ops/linalg/einsum_gradient.h"
#include "ops/product_type.h"

namespace unified {
namespace {

// Names of axes, as Subscripts::AxisIds gives them.
using Ids = std::vector<int>;

int IndexOf(const Ids& ids, int id) {
  return static_cast<int>(std::ranges::find(ids, id) - ids.begin());
}
bool Has(const Ids& ids, int id) { return IndexOf(ids, id) < std::ssize(ids); }

// These keep the order of `a`.
Ids Intersection(Ids a, const Ids& b) {
  std::erase_if(a, [&](int id) { return !Has(b, id); });
  return a;
}
Ids Difference(Ids a, const Ids& b) {
  std::erase_if(a, [&](int id) { return Has(b, id); });
  return a;
}
Ids Union(Ids a, const Ids& b) {
  for (const int id : b) {
    if (!Has(a, id)) a.push_back(id);
  }
  return a;
}

// A view whose axes have distinct names and sizes above 1. Leaving out those of
// size 1 is all that broadcasting takes.
struct Term {
  // Repeated names select the diagonal.
  static Term Of(const View& x, const Ids& ids) {
    Term term = {{x.storage, x.dtype, {}, {}, x.offset}, {}};
    for (int axis = 0; axis < x.rank(); ++axis) {
      if (x.dims[axis] == 1) continue;
      if (Has(term.ids, ids[axis])) {
        term.view.strides[IndexOf(term.ids, ids[axis])] += x.strides[axis];
      } else {
        term.ids.push_back(ids[axis]);
        term.view.dims.push_back(x.dims[axis]);
        term.view.strides.push_back(x.strides[axis]);
      }
    }
    return term;
  }

  // The axes in this order, which names them all. Names that the term lacks,
  // and the repeats of a name, become axes of size 1.
  View Arranged(const Ids& order) const {
    View result = {view.storage, view.dtype, Dims(order.size(), 1),
                   Dims(order.size(), 0), view.offset};
    for (int axis = 0; axis < view.rank(); ++axis) {
      result.dims[IndexOf(order, ids[axis])] = view.dims[axis];
      result.strides[IndexOf(order, ids[axis])] = view.strides[axis];
    }
    return result;
  }

  Dims SizesOf(const Ids& some) const {
    Dims sizes;
    for (const int id : some) sizes.push_back(view.dims[IndexOf(ids, id)]);
    return sizes;
  }

  View view;
  Ids ids;
};

Term SumAllBut(Lowering& c, const Term& term, const Ids& kept) {
  Dims axes;
  for (const int id : Difference(term.ids, kept)) {
    axes.push_back(IndexOf(term.ids, id));
  }
  return Term::Of(c.Reduce(ReduceOp::kSum, term.view, axes), term.ids);
}

// [batch..., all of `rows`, all of `columns`]
View AsMatrices(Lowering& c, const Term& term, const Ids& batch,
                const Ids& rows, const Ids& columns) {
  Dims dims = term.SizesOf(batch);
  dims.push_back(Shape(term.SizesOf(rows)).num_elements());
  dims.push_back(Shape(term.SizesOf(columns)).num_elements());
  return c.Reshape(term.Arranged(Union(Union(batch, rows), columns)), dims);
}

// An axis that only one of the terms has must be in `result`.
Term Multiply(Lowering& c, const Term& a, const Term& b, const Ids& result) {
  const Ids shared = Intersection(a.ids, b.ids);
  const Ids batch = Intersection(shared, result);
  const Ids summed = Difference(shared, result);
  const Ids rows = Difference(a.ids, shared);
  const Ids columns = Difference(b.ids, shared);
  // Outer and dot products gain nothing from the blocks of a matrix product.
  if (summed.empty() || (rows.empty() && columns.empty())) {
    const Ids all =
        Union(Intersection(Union({}, result), Union(a.ids, b.ids)), summed);
    const View products =
        c.Map(MapOp::kMul, {a.Arranged(all), b.Arranged(all)});
    return SumAllBut(c, {products, all}, result);
  }
  const View left = AsMatrices(c, a, batch, rows, summed);
  const View right = AsMatrices(c, b, batch, summed, columns);
  Dims dims = a.SizesOf(Union(batch, rows));
  for (const int64_t size : b.SizesOf(columns)) dims.push_back(size);
  return {c.Reshape(c.Gemm(left, right), dims),
          Union(Union(batch, rows), columns)};
}

// Where the result repeats a name, it is zero off that diagonal.
absl::StatusOr<View> Spread(Lowering& c, const Term& term, const Ids& result) {
  View y = term.Arranged(result);
  for (int axis = 0; axis < std::ssize(result); ++axis) {
    const int first = IndexOf(result, result[axis]);
    const int64_t size = y.dims[first];
    if (first == axis || size == 1) continue;
    UNIFIED_ASSIGN_OR_RETURN(Array counting, Array::Allocate(kInt64, {size}));
    const absl::Span<int64_t> values = counting.mutable_values<int64_t>();
    std::iota(values.begin(), values.end(), int64_t{0});
    const View indices = c.Constant(std::move(counting));
    const auto along = [&](int position) {
      Dims dims(result.size(), 1);
      dims[position] = size;
      return c.Reshape(indices, dims);
    };
    const View on_diagonal = c.Map(MapOp::kEqual, {along(first), along(axis)});
    y = c.Map(MapOp::kSelect, {on_diagonal, y, c.Number(y.dtype, 0)});
  }
  return y;
}

absl::Status LowerEinsum(Lowering& c) {
  const DType dtype = c.output_dtype();
  if (std::ranges::any_of(
          c.inputs(), [](const View& x) { return x.num_elements() == 0; })) {
    return c.Return(Broadcast(c.Number(dtype, 0), c.output_dims()));
  }
  UNIFIED_ASSIGN_OR_RETURN(
      const EinsumEquation equation,
      EinsumEquation::Parse(c.attr<std::string>("equation")));
  const Ids result =
      equation.output.AxisIds(static_cast<int>(c.output_dims().size()));
  const auto input = [&](int i) {
    const View& x = c.input(i);
    const Term term = Term::Of(x, equation.inputs[i].AxisIds(x.rank()));
    return Term{c.Cast(term.view, ProductType(dtype)), term.ids};
  };
  Term y = input(0);
  if (c.num_inputs() == 1) {
    y = SumAllBut(c, y, result);
  } else {
    const Term b = input(1);
    const Term left = SumAllBut(c, y, Union(b.ids, result));
    const Term right = SumAllBut(c, b, Union(y.ids, result));
    y = Multiply(c, left, right, result);
  }
  y.view = c.Cast(y.view, dtype);
  UNIFIED_ASSIGN_OR_RETURN(View spread, Spread(c, y, result));
  return c.Return(std::move(spread));
}

absl::Status EinsumShape(ShapeContext& c) {
  const DType dtype = c.attr<DType>("T");
  if (dtype != DType::kInvalid && !IsInteger(dtype) && !IsFloating(dtype) &&
      !IsComplex(dtype)) {
    return InvalidArgument("the inputs must be numbers, but are ", dtype);
  }
  UNIFIED_ASSIGN_OR_RETURN(
      const EinsumEquation equation,
      EinsumEquation::Parse(c.attr<std::string>("equation")));
  std::vector<Shape> shapes;
  shapes.reserve(c.num_inputs());
  for (int i = 0; i < c.num_inputs(); ++i) shapes.push_back(c.shape(i));
  UNIFIED_ASSIGN_OR_RETURN(Shape shape, equation.ResultShape(shapes));
  c.set_output(0, std::move(shape));
  return absl::OkStatus();
}

const OpFamily kEinsumOp([](OpRegistry& ops) {
  ops.Add("Einsum", "Sums products of one or two tensors, as an equation says.")
      .Attrs({"equation: string", "N: int >= 1", "T: type"})
      .Inputs({"inputs: N * T"})
      .Outputs({"output: T"})
      .Shapes(EinsumShape)
      .Lower(LowerEinsum)
      .Gradient({"inputs"}, EinsumGradient);
});

}  // namespace
}  // namespace unified
