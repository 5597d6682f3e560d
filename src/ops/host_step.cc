#include "ops/host_step.h"

#include <utility>
#include <vector>

#include "core/status.h"

namespace unified {

const OpRecord* NewHostRecord(HostRoutine routine) {
  const auto kernel = [routine](KernelContext& c) -> absl::Status {
    UNIFIED_ASSIGN_OR_RETURN(
        Array result,
        Array::Allocate(c.attr<DType>("dtype"), c.attr<Shape>("shape")));
    UNIFIED_RETURN_IF_ERROR(routine(c, result));
    c.set_output(0, std::move(result));
    return absl::OkStatus();
  };
  return new OpRecord{.signature = {"HostStep"}, .kernel = kernel};
}

View EmitHostRecord(ProgramBuilder& builder, const OpRecord* record,
                    std::initializer_list<View> inputs, DType dtype,
                    const Dims& dims, AttrMap attrs) {
  View result = builder.Allocate(dtype, dims);
  if (result.num_elements() == 0) return result;
  std::vector<View> arrays;
  for (const View& input : inputs) arrays.push_back(builder.Whole(input));
  attrs.Set("dtype", dtype);
  attrs.Set("shape", Shape(dims));
  builder.Emit(HostPrimitive{record, std::move(attrs)}, std::move(arrays),
               {result});
  return result;
}

}  // namespace unified
