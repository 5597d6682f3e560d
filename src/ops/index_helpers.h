// What the shape rules and lowerings of the ops that take indices share.

#ifndef UNIFIED_API_SRC_OPS_INDEX_HELPERS_H_
#define UNIFIED_API_SRC_OPS_INDEX_HELPERS_H_

#include <cstdint>
#include <initializer_list>
#include <optional>
#include <string_view>

#include "absl/functional/function_ref.h"
#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "core/program/lowering.h"
#include "core/shape_inference.h"

namespace unified {

// The axes [begin, end) of `shape`, or all from `begin` on. A rank that is
// unknown stays so.
Shape AxesOf(const Shape& shape, int begin,
             std::optional<int> end = std::nullopt);

// The axes of all the `parts`, one after another.
Shape Chained(std::initializer_list<Shape> parts);

// The axes that input `whole` has after those of input `leading`. Fails unless
// its shape starts with that one's. The names are for the message.
absl::StatusOr<Shape> AxesAfter(const ShapeContext& c, int whole,
                                std::string_view whole_name, int leading,
                                std::string_view leading_name);

// Fails if an input is known to have fewer axes than `rank`.
absl::Status CheckRankAtLeast(const ShapeContext& c, int input, int rank,
                              std::string_view name);

// The value of a scalar input that must not be negative, or kAny.
absl::StatusOr<int64_t> SizeFromInput(const ShapeContext& c, int input,
                                      std::string_view name);

// Zeros, false or empty strings.
absl::StatusOr<View> ZerosOf(ProgramBuilder& builder, DType dtype,
                             const Dims& dims);

// A constant int64 vector whose element i is `element(i)`.
absl::StatusOr<View> IndexTable(ProgramBuilder& builder, int64_t length,
                                absl::FunctionRef<int64_t(int64_t)> element);

// The op behind AfterCheck. Records live as long as the process.
const OpRecord* NewCheckRecord(absl::Status (*check)(const Array&));

// Gives `value` once `kCheck` has accepted `indices` on the host. For the rules
// that neither a shape rule nor a primitive can see to.
template <absl::Status (*kCheck)(const Array& indices)>
View AfterCheck(ProgramBuilder& builder, const View& indices,
                const View& value) {
  static const OpRecord* const kRecord = NewCheckRecord(kCheck);
  View checked = builder.Allocate(value.dtype, value.dims);
  builder.Emit(HostPrimitive{kRecord, {}},
               {builder.Whole(indices), builder.Whole(value)}, {checked});
  return checked;
}

// Wraps the lowering of an op with one output, so that it need not cope with an
// empty result, beside which the other sizes may be huge.
LoweringRule UnlessEmpty(LoweringRule rule);

}  // namespace unified

#endif  // UNIFIED_API_SRC_OPS_INDEX_HELPERS_H_
