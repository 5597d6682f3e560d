#include "formats/checkpoint/tensor_to_save.h"

#include "core/dtypes.h"
#include "core/status.h"

namespace unified {

absl::Status TensorToSave::Check() const {
  // Such keys are those of the header and of slices.
  if (name.empty() || name.front() == '\0') {
    return InvalidArgument("a tensor cannot be named ", Quoted(name));
  }
  if (!value.has_value()) return InvalidArgument(Quoted(name), " has no value");
  if (!VisitDType(value.dtype(), [](auto) {})) {
    return Unimplemented(Quoted(name), " is a ", value.dtype(),
                         ", which cannot be saved");
  }
  if (slice && slice->box.sizes != value.shape().dims()) {
    return InvalidArgument("the slice ", slice->box, " of ", Quoted(name),
                           " cannot take a value of shape ", value.shape());
  }
  return absl::OkStatus();
}

}  // namespace unified
