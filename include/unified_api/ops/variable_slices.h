// Reading and updating parts of a variable. Each costs as much as those parts
// do, except that an update copies a variable whose value is still held.
//
// Indices are int32 or int64 and count from 0. Each update is atomic: if an
// index is out of range, it throws Error and leaves the variable as it was.

#ifndef UNIFIED_API_OPS_VARIABLE_SLICES_H_
#define UNIFIED_API_OPS_VARIABLE_SLICES_H_

#include <cstdint>

#include "absl/types/span.h"
#include "unified_api/operand.h"
#include "unified_api/ops/slicing.h"
#include "unified_api/tensor.h"
#include "unified_api/variable.h"

namespace unified {

// Gather along the first axis after `batch_dims`, and GatherNd.
Tensor SparseRead(const Variable& variable, const Ints& indices,
                  int64_t batch_dims = 0);
Tensor SparseReadNd(const Variable& variable, const Operand& indices);

// Each applies `updates`, in order, to the rows at `indices`, which may repeat.
// `updates` has the shape that SparseRead would give, or is a scalar.
void ScatterUpdate(const Variable& variable, const Ints& indices,
                   const Operand& updates);
void ScatterAdd(const Variable& variable, const Ints& indices,
                const Operand& updates);
void ScatterSub(const Variable& variable, const Ints& indices,
                const Operand& updates);
void ScatterMul(const Variable& variable, const Ints& indices,
                const Operand& updates);
// Integers round towards zero.
void ScatterDiv(const Variable& variable, const Ints& indices,
                const Operand& updates);
void ScatterMin(const Variable& variable, const Ints& indices,
                const Operand& updates);
void ScatterMax(const Variable& variable, const Ints& indices,
                const Operand& updates);

// The same where SparseReadNd would read. `updates` has the shape of that.
void ScatterNdUpdate(const Variable& variable, const Operand& indices,
                     const Operand& updates);
void ScatterNdAdd(const Variable& variable, const Operand& indices,
                  const Operand& updates);
void ScatterNdSub(const Variable& variable, const Operand& indices,
                  const Operand& updates);
void ScatterNdMin(const Variable& variable, const Operand& indices,
                  const Operand& updates);
void ScatterNdMax(const Variable& variable, const Operand& indices,
                  const Operand& updates);

// NumPy's `variable[indices...] = value`, where `value` broadcasts:
// `AssignSlice(v, {Slice(1, 3), 0}, 1)`. See slicing.h for the indices.
void AssignSlice(const Variable& variable, absl::Span<const Index> indices,
                 const Operand& value);

}  // namespace unified

#endif  // UNIFIED_API_OPS_VARIABLE_SLICES_H_
