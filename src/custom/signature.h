// Reads and checks the signatures that users write.

#ifndef UNIFIED_API_SRC_CUSTOM_SIGNATURE_H_
#define UNIFIED_API_SRC_CUSTOM_SIGNATURE_H_

#include "absl/status/statusor.h"
#include "core/op_signature.h"
#include "unified_api/custom_op.h"

namespace unified {

// Takes the notation of core/op_signature.h, and also the rest of TensorFlow's:
// free spacing, `numbertype` and its kin, and defaults in protobuf's text form.
absl::StatusOr<OpSignature> SignatureOf(const CustomOp& op);

}  // namespace unified

#endif  // UNIFIED_API_SRC_CUSTOM_SIGNATURE_H_
