// An index in the form that the StridedSlice family of ops takes.

#ifndef UNIFIED_API_SRC_EXPR_ENCODED_INDEX_H_
#define UNIFIED_API_SRC_EXPR_ENCODED_INDEX_H_

#include <vector>

#include "absl/types/span.h"
#include "unified_api/ops/slicing.h"
#include "unified_api/raw_op.h"

namespace unified::internal {

class EncodedIndex {
 public:
  // `indices` must outlive it. `fallback` is the location of an empty index.
  EncodedIndex(absl::Span<const Index> indices, SourceLocation fallback);

  // That of the vectors: int32 or int64, unless a tensor has a wrong one.
  DType dtype() const { return dtype_; }
  SourceLocation location() const { return location_; }

  // Appends the vectors of beginnings, ends and steps, and sets the masks.
  // With `widen`, vectors of int32 become int64.
  RawOp& AddTo(RawOp& op, bool widen = false) const;

 private:
  absl::Span<const Index> indices_;
  std::vector<Operand> begins_;
  std::vector<Operand> ends_;
  std::vector<Operand> steps_;
  DType dtype_;
  SourceLocation location_;
};

}  // namespace unified::internal

#endif  // UNIFIED_API_SRC_EXPR_ENCODED_INDEX_H_
