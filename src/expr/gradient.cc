#include "unified_api/gradient.h"

#include <algorithm>
#include <cstddef>

#include "core/status.h"
#include "unified_api/ops/cast.h"
#include "unified_api/ops/segments.h"
#include "unified_api/ops/shaping.h"
#include "unified_api/raw_op.h"

namespace unified {
namespace {

Tensor Plus(const Tensor& a, const Tensor& b) {
  return a.dtype() == kVariant ? RawOp("AddN").InputList({a, b}).Run()
                               : RawOp("AddV2").Inputs(a, b).Run();
}

}  // namespace

Gradient Gradient::OfRows(Tensor rows, Tensor values, Tensor num_rows) {
  Gradient sparse;
  if (rows.dtype() != kInt64) rows = Cast(rows, kInt64);
  sparse.parts_.push_back({std::move(rows), std::move(values)});
  sparse.num_rows_ = std::move(num_rows);
  return sparse;
}

Tensor Gradient::rows() const { return Joined(&Part::rows); }
Tensor Gradient::values() const { return Joined(&Part::values); }

Tensor Gradient::Joined(Tensor Part::* member) const {
  if (!is_sparse()) {
    internal::Throw(
        FailedPrecondition("only a sparse gradient has rows and values"));
  }
  std::vector<Tensor> tensors;
  tensors.reserve(parts_.size());
  for (const Part& part : parts_) tensors.push_back(part.*member);
  return tensors.size() == 1 ? tensors[0] : Concat(tensors);
}

Tensor Gradient::Dense() const {
  if (!has_value()) {
    internal::Throw(
        FailedPrecondition("the gradient is absent, since the result does not "
                           "depend on its subject; ask has_value() first"));
  }
  // A term for each of x[0], x[1], ... would take quadratic time. Single rows
  // that are not widened have the same sums either way.
  constexpr size_t kFewParts = 16;
  if (parts_.size() > kFewParts &&
      std::ranges::all_of(parts_, [](const Part& part) {
        return part.rows.shape() == Shape{1} &&
               ElementSize(part.values.dtype()) >= sizeof(float);
      })) {
    const Tensor all = values();
    return UnsortedSegmentSum(all, rows(), num_rows_);
  }
  Tensor sum = dense_;
  for (const auto& [rows, values] : parts_) {
    const Tensor term = UnsortedSegmentSum(values, rows, num_rows_);
    sum = sum.handle() ? Plus(sum, term) : term;
  }
  return sum;
}

void Gradient::Accumulate(const Gradient& other) {
  if (!other.has_value()) return;
  if (!has_value()) {
    *this = other;
  } else if (is_sparse() && other.is_sparse()) {
    // By index, since `other` may be this one.
    for (size_t i = 0, count = other.parts_.size(); i < count; ++i) {
      parts_.push_back(Part(other.parts_[i]));
    }
  } else {
    const Tensor sum = Dense();
    *this = Plus(sum, other.Dense());
  }
}

Operand::Operand(const Gradient& gradient, SourceLocation location)
    : tensor_(gradient.Dense()), location_(location) {}

}  // namespace unified
