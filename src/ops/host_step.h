// For lowerings: one step on the host, between primitives that bring its
// operands into the dtype and the layout that it wants.

#ifndef UNIFIED_API_SRC_OPS_HOST_STEP_H_
#define UNIFIED_API_SRC_OPS_HOST_STEP_H_

#include <initializer_list>
#include <utility>

#include "absl/status/status.h"
#include "core/op_context.h"
#include "core/op_record.h"
#include "core/program/lowering.h"

namespace unified {

// Fills `result`, which has been allocated and is not empty.
using HostRoutine = absl::Status (*)(const KernelContext& c, Array& result);

// What OnHost is made of. Records live as long as the process.
const OpRecord* NewHostRecord(HostRoutine routine);
View EmitHostRecord(ProgramBuilder& builder, const OpRecord* record,
                    std::initializer_list<View> inputs, DType dtype,
                    const Dims& dims, AttrMap attrs);

// The result of `kRoutine`, which is given `inputs` as arrays, and `attrs`.
template <HostRoutine kRoutine>
View OnHost(ProgramBuilder& builder, std::initializer_list<View> inputs,
            DType dtype, const Dims& dims, AttrMap attrs = {}) {
  static const OpRecord* const kRecord = NewHostRecord(kRoutine);
  return EmitHostRecord(builder, kRecord, inputs, dtype, dims,
                        std::move(attrs));
}

// The lowering of an op whose only output `kRoutine` fills from its only input.
template <HostRoutine kRoutine>
absl::Status LowerToHost(Lowering& c) {
  return c.Return(OnHost<kRoutine>(c, {c.input(0)}, c.output_dtype(),
                                   c.output_dims(), c.attrs()));
}

}  // namespace unified

#endif  // UNIFIED_API_SRC_OPS_HOST_STEP_H_
