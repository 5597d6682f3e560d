// For lowerings: the constants and the checks that several families need.

#ifndef UNIFIED_API_SRC_OPS_LOWERING_PARTS_H_
#define UNIFIED_API_SRC_OPS_LOWERING_PARTS_H_

#include <cstdint>

#include "absl/functional/function_ref.h"
#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "core/op_record.h"
#include "core/program/lowering.h"

namespace unified {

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

#endif  // UNIFIED_API_SRC_OPS_LOWERING_PARTS_H_
