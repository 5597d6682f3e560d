#include "core/calls.h"

#include <algorithm>
#include <cstddef>

#include "core/dtypes.h"
#include "core/status.h"

namespace unified {
namespace {

bool MayBeSame(DType a, DType b) {
  return WithoutRef(a) == WithoutRef(b) || a == DType::kInvalid ||
         b == DType::kInvalid;
}

}  // namespace

bool IsCallOp(const OpRecord& record) {
  static const OpRecord* const kPlain =
      OpRegistry::Global().Find("PartitionedCall");
  static const OpRecord* const kStateful =
      OpRegistry::Global().Find("StatefulPartitionedCall");
  return &record == kPlain || &record == kStateful;
}

bool HasOwnAttrs(const AbstractFunction& function) {
  return function.call_record() != nullptr &&
         !function.call_record()->signature.attrs.empty();
}

absl::Status CheckArgumentCount(const AbstractFunction& function,
                                size_t count) {
  if (count == function.inputs().size()) return absl::OkStatus();
  const size_t captured = function.captures().size();
  const absl::Span<const Spec> declared =
      function.inputs().first(function.inputs().size() - captured);
  return InvalidArgument("the function ", Quoted(function.name()), " takes ",
                         Count(declared.size(), "input"), " (", Join(declared),
                         "), but got ",
                         count >= captured ? count - captured : count);
}

absl::Status CheckArgument(const AbstractFunction& function, size_t index,
                           DType dtype, const Shape& shape) {
  const Spec& spec = function.inputs()[index];
  if (MayBeSame(dtype, spec.dtype) && shape.IsCompatibleWith(spec.shape))
    return absl::OkStatus();
  return InvalidArgument("the input ", Quoted(spec.name), " of the function ",
                         Quoted(function.name()), " must be ", spec.dtype,
                         spec.shape, ", but is ", dtype, shape);
}

absl::Status CheckResults(const AbstractFunction& function,
                          absl::Span<const DType> expected) {
  DTypeList actual;
  for (const Spec& result : function.outputs()) actual.push_back(result.dtype);
  if (std::ranges::equal(actual, expected, MayBeSame)) return absl::OkStatus();
  return InvalidArgument("the function ", Quoted(function.name()), " gives (",
                         Join(actual), "), but the call expects (",
                         Join(expected), ")");
}

absl::Status InferCall(const AbstractFunction& function,
                       ShapeContext& context) {
  UNIFIED_RETURN_IF_ERROR(CheckArgumentCount(function, context.num_inputs()));
  for (int i = 0; i < context.num_inputs(); ++i) {
    UNIFIED_RETURN_IF_ERROR(
        CheckArgument(function, i, context.dtype(i), context.shape(i)));
  }
  DTypeList expected;
  for (int i = 0; i < context.num_outputs(); ++i)
    expected.push_back(context.output(i).dtype);
  UNIFIED_RETURN_IF_ERROR(CheckResults(function, expected));
  for (int i = 0; i < context.num_outputs(); ++i)
    context.set_output(i, function.outputs()[i].shape);
  return absl::OkStatus();
}

}  // namespace unified
