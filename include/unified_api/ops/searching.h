// Finding where elements stand among others. Positions are int32. Everything
// here throws Error.

#ifndef UNIFIED_API_OPS_SEARCHING_H_
#define UNIFIED_API_OPS_SEARCHING_H_

#include <vector>

#include "unified_api/operand.h"
#include "unified_api/tensor.h"

namespace unified {

struct TopKResult {
  Tensor values;
  Tensor indices;
};

// The `k` greatest elements along the last axis, greatest first, and their
// positions. Equal elements keep their order, and NaN counts as the greatest.
TopKResult TopK(const Operand& x, const Operand& k);

// For each row of the float `predictions`, whether fewer than `k` are greater
// than the target's. False if the target is out of range, or if the row holds a
// number that is not finite.
Tensor InTopK(const Operand& predictions, const Ints& targets,
              const Operand& k);

// For matrices with equally many rows: the first and the last position at which
// each value could join its ascending row of `sorted`. NumPy's searchsorted.
Tensor LowerBound(const Operand& sorted, const Operand& values);
Tensor UpperBound(const Operand& sorted, const Operand& values);

// How many of the ascending `boundaries` are at most each element.
Tensor Bucketize(const Operand& x, std::vector<float> boundaries);

struct UniqueResult {
  Tensor values;
  // Where each element of the input is among the values.
  Tensor indices;
};
struct UniqueWithCountsResult {
  Tensor values;
  Tensor indices;
  Tensor counts;
};

// The distinct elements of a vector, in the order in which they first occur.
// Each NaN is distinct.
UniqueResult Unique(const Operand& x);
UniqueWithCountsResult UniqueWithCounts(const Operand& x);

struct ListDiffResult {
  Tensor values;
  // Where each of the values is in `x`.
  Tensor indices;
};

// The elements of the vector `x` that the vector `y` lacks, in their order and
// with their repeats.
ListDiffResult ListDiff(const Operand& x, const Operand& y);

}  // namespace unified

#endif  // UNIFIED_API_OPS_SEARCHING_H_
