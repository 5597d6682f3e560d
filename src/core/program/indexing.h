// For lowerings: the primitives that move elements by index.

#ifndef UNIFIED_API_SRC_CORE_PROGRAM_INDEXING_H_
#define UNIFIED_API_SRC_CORE_PROGRAM_INDEXING_H_

#include <cstdint>

#include "core/program/lowering.h"
#include "core/program/primitives.h"
#include "core/program/view.h"

namespace unified {

// How integer indices address a tensor. The slices that they pick have the
// tensor's dims, with those of the indices in place of the indexed axes.
struct Indexing {
  // The first indexed axis.
  int axis = 0;
  // So many leading axes, at most `axis`, are common to the tensor and the
  // indices: each part of the tensor has indices of its own.
  int batch_axes = 0;
  // Whether the last axis of the indices holds positions along as many
  // neighbouring axes. Otherwise each index is a position along `axis`.
  bool tuples = false;
  OutOfRange out_of_range = OutOfRange::kFail;
};

// The slices of `source` at `indices`; by default, NumPy's source[indices].
View Gather(ProgramBuilder& builder, const View& source, const View& indices,
            const Indexing& indexing = {});

// `base` with `updates` applied, in order, to the slices that Gather would
// pick. The updates broadcast to the dims of those.
View Scatter(ProgramBuilder& builder, ScatterOp op, const View& base,
             const View& indices, const View& updates,
             const Indexing& indexing = {});

struct Sorted {
  View values;
  View positions;
};

// The `k` greatest elements along the last axis. See SortPrimitive.
Sorted SortGreatest(ProgramBuilder& builder, const View& x, int64_t k);

}  // namespace unified

#endif  // UNIFIED_API_SRC_CORE_PROGRAM_INDEXING_H_
