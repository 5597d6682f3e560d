#include "core/program/indexing.h"

#include <algorithm>
#include <cstdint>
#include <functional>
#include <numeric>

#include "absl/types/span.h"

namespace unified {
namespace {

int64_t Product(absl::Span<const int64_t> dims) {
  return std::accumulate(dims.begin(), dims.end(), int64_t{1},
                         std::multiplies<>());
}

// The dims of an indexing as the primitives take them.
struct FlatDims {
  FlatDims(absl::Span<const int64_t> all, absl::Span<const int64_t> positions,
           const Indexing& indexing) {
    const int64_t depth = indexing.tuples ? positions.back() : 1;
    if (indexing.tuples) positions.remove_suffix(1);
    positions.remove_prefix(indexing.batch_axes);
    const auto before = all.first(indexing.axis);
    const auto sizes = all.subspan(indexing.axis, depth);
    const auto after = all.subspan(indexing.axis + depth);
    for (const auto part : {before, positions, after}) {
      result.insert(result.end(), part.begin(), part.end());
    }
    const int64_t batch = Product(before.first(indexing.batch_axes));
    const int64_t outer = Product(before.subspan(indexing.batch_axes));
    tensor = {batch, outer, Product(after)};
    tensor.insert(tensor.end() - 1, sizes.begin(), sizes.end());
    indices = {batch, Product(positions), depth};
    slices = {batch, outer, Product(positions), Product(after)};
  }

  Dims tensor;
  Dims indices;
  Dims slices;
  // Of the slices, before they are flattened.
  Dims result;
};

View AsIndices(ProgramBuilder& builder, const View& indices, const Dims& dims) {
  const View wide =
      indices.dtype == kInt64 ? indices : builder.Cast(indices, kInt32);
  return builder.Reshape(builder.Dense(wide), dims);
}

View WithDenseRows(ProgramBuilder& builder, const View& x, const Dims& dims) {
  const View rows = builder.Reshape(x, dims);
  return dims.back() == 1 || rows.strides.back() == 1 ? rows
                                                      : builder.Dense(rows);
}

}  // namespace

View Gather(ProgramBuilder& builder, const View& source, const View& indices,
            const Indexing& indexing) {
  const FlatDims flat(source.dims, indices.dims, indexing);
  View result = builder.Allocate(source.dtype, flat.result);
  builder.Emit(GatherPrimitive{indexing.out_of_range},
               {WithDenseRows(builder, source, flat.tensor),
                AsIndices(builder, indices, flat.indices)},
               {builder.Reshape(result, flat.slices)});
  return result;
}

View Scatter(ProgramBuilder& builder, ScatterOp op, const View& base,
             const View& indices, const View& updates,
             const Indexing& indexing) {
  const FlatDims flat(base.dims, indices.dims, indexing);
  if (std::ranges::count(flat.slices, 0) > 0) return base;
  View result = builder.Allocate(base.dtype, base.dims);
  builder.Emit(
      ScatterPrimitive{op, indexing.out_of_range},
      {builder.Reshape(base, flat.tensor),
       AsIndices(builder, indices, flat.indices),
       WithDenseRows(builder, Broadcast(updates, flat.result), flat.slices)},
      {builder.Reshape(result, flat.tensor)});
  return result;
}

Sorted SortGreatest(ProgramBuilder& builder, const View& x, int64_t k) {
  Dims dims = x.dims;
  dims.back() = k;
  const int64_t rows = Product(absl::MakeConstSpan(dims).first(x.rank() - 1));
  Sorted sorted{builder.Allocate(x.dtype, dims),
                builder.Allocate(kInt64, dims)};
  builder.Emit(SortPrimitive{},
               {builder.Reshape(builder.Dense(x), {rows, x.dims.back()})},
               {builder.Reshape(sorted.values, {rows, k}),
                builder.Reshape(sorted.positions, {rows, k})});
  return sorted;
}

}  // namespace unified
