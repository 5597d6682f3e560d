// Reducing the rows that share an id: row i of a result comes from the rows
// with the id i. Everything here throws Error.

#ifndef UNIFIED_API_OPS_SEGMENTS_H_
#define UNIFIED_API_OPS_SEGMENTS_H_

#include <optional>

#include "unified_api/operand.h"
#include "unified_api/tensor.h"

namespace unified {

// These take sorted ids from 0 up, one for each row of `x`, and give rows up to
// the last id. An id that does not occur gives 0, or 1 for the product.
Tensor SegmentSum(const Operand& x, const Ints& ids);
Tensor SegmentMean(const Operand& x, const Ints& ids);
Tensor SegmentProd(const Operand& x, const Ints& ids);
Tensor SegmentMax(const Operand& x, const Ints& ids);
Tensor SegmentMin(const Operand& x, const Ints& ids);

// The same on Gather(x, indices), as for bags of embeddings. The last divides
// each sum by the square root of its number of rows. With a `count`, which must
// be above every id, the result has that many rows.
Tensor SparseSegmentSum(const Operand& x, const Ints& indices, const Ints& ids,
                        const std::optional<Operand>& count = std::nullopt);
Tensor SparseSegmentMean(const Operand& x, const Ints& indices, const Ints& ids,
                         const std::optional<Operand>& count = std::nullopt);
Tensor SparseSegmentSqrtN(const Operand& x, const Ints& indices,
                          const Ints& ids,
                          const std::optional<Operand>& count = std::nullopt);

// These take ids below `count` in any order, with the leading sizes of `x`, and
// leave out the rows whose id is negative. Each segment starts from 0, 1, or
// the least or greatest finite number of the dtype.
Tensor UnsortedSegmentSum(const Operand& x, const Ints& ids,
                          const Operand& count);
Tensor UnsortedSegmentProd(const Operand& x, const Ints& ids,
                           const Operand& count);
Tensor UnsortedSegmentMax(const Operand& x, const Ints& ids,
                          const Operand& count);
Tensor UnsortedSegmentMin(const Operand& x, const Ints& ids,
                          const Operand& count);

struct BincountOptions {
  // What each element adds to its bin; the result has their dtype. Without
  // them, each adds an int32 1.
  std::optional<Tensor> weights = std::nullopt;
  // Whether to give 1 for every bin that is hit, whatever the weights.
  bool binary = false;
};

// How often each number in [0, size) is in a vector, or in each row of a
// matrix. Greater numbers are left out, and a negative one is an error.
Tensor Bincount(const Operand& x, const Operand& size,
                const BincountOptions& options = {});

}  // namespace unified

#endif  // UNIFIED_API_OPS_SEGMENTS_H_
