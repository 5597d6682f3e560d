// Signatures to and from OpDef messages.

#ifndef UNIFIED_API_SRC_GRAPH_PROTO_SIGNATURE_PROTO_H_
#define UNIFIED_API_SRC_GRAPH_PROTO_SIGNATURE_PROTO_H_

#include "absl/status/statusor.h"
#include "core/op_signature.h"
#include "unified/proto/graph.pb.h"

namespace unified {

// Drops what an OpSignature has no place for, such as descriptions. Fails if an
// argument has no type, or names an attribute that is not of the right kind.
absl::StatusOr<OpSignature> SignatureFromProto(const proto::OpDef& message);
// Leaves in place what `message` holds of such things.
void SignatureToProto(const OpSignature& signature, proto::OpDef& message);

}  // namespace unified

#endif  // UNIFIED_API_SRC_GRAPH_PROTO_SIGNATURE_PROTO_H_
