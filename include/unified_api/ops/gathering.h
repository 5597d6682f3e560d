// Reading and writing the slices of a tensor at integer indices. Indices count
// from 0, and one that is out of range is an error unless a function says
// otherwise. Everything here throws Error.

#ifndef UNIFIED_API_OPS_GATHERING_H_
#define UNIFIED_API_OPS_GATHERING_H_

#include <cstdint>
#include <vector>

#include "absl/types/span.h"
#include "unified_api/operand.h"
#include "unified_api/tensor.h"

namespace unified {

struct GatherOptions {
  int64_t axis = 0;
  // So many leading axes, at most `axis`, are common to `x` and the indices:
  // each part of `x` has indices of its own.
  int64_t batch_dims = 0;
};

// NumPy's take: the axes of `indices` replace `options.axis` of `x`.
Tensor Gather(const Operand& x, const Ints& indices,
              const GatherOptions& options = {});

// The last axis of `indices` holds positions along as many leading axes of `x`.
// Gives the slice at each such tuple: NumPy's x[i, j] for tuples (i, j).
Tensor GatherNd(const Operand& x, const Operand& indices);

// Zeros of `shape`, with `updates` added where GatherNd would read.
Tensor ScatterNd(const Operand& indices, const Operand& updates,
                 const Ints& shape);

// Each gives `x` with `updates` applied, in order, where GatherNd would read.
Tensor TensorScatterUpdate(const Operand& x, const Operand& indices,
                           const Operand& updates);
Tensor TensorScatterAdd(const Operand& x, const Operand& indices,
                        const Operand& updates);
Tensor TensorScatterSub(const Operand& x, const Operand& indices,
                        const Operand& updates);
Tensor TensorScatterMin(const Operand& x, const Operand& indices,
                        const Operand& updates);
Tensor TensorScatterMax(const Operand& x, const Operand& indices,
                        const Operand& updates);

struct SparseToDenseOptions {
  Operand default_value = 0;
  // Whether the indices must be distinct and in row-major order.
  bool validate_indices = true;
};

// A tensor of `shape` that has `values`, a vector or one scalar for all, at the
// positions in the rows of `indices`.
Tensor SparseToDense(const Operand& indices, const Ints& shape,
                     const Operand& values,
                     const SparseToDenseOptions& options = {});

struct OneHotOptions {
  Operand on = 1;
  Operand off = 0;
  // Where the new axis goes; -1 means last.
  int64_t axis = -1;
  // The dtype of the result, unless `on` or `off` is a tensor.
  DType dtype = kFloat;
};

// Adds an axis of size `depth`, along which only the position that the index
// names is on. An index out of range turns none on.
Tensor OneHot(const Operand& indices, const Operand& depth,
              const OneHotOptions& options = {});

// Deals out the slices of `x` among `count` tensors, in order. The int32
// `partitions` has the leading sizes of `x`, and says where each slice goes.
std::vector<Tensor> DynamicPartition(const Operand& x,
                                     const Operand& partitions, int64_t count);

// The tensor whose row `indices[i][j...]` is `parts[i][j...]`. The last of
// equal int32 indices wins, and a row that none names is zero.
Tensor DynamicStitch(absl::Span<const Tensor> indices,
                     absl::Span<const Tensor> parts);

}  // namespace unified

#endif  // UNIFIED_API_OPS_GATHERING_H_
