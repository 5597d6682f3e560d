// Attributes to and from their messages.

#ifndef UNIFIED_API_SRC_GRAPH_PROTO_ATTR_PROTO_H_
#define UNIFIED_API_SRC_GRAPH_PROTO_ATTR_PROTO_H_

#include <functional>
#include <string>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "unified/proto/graph.pb.h"
#include "unified_api/abstract_function.h"
#include "unified_api/attr.h"

namespace unified {

using AttrEntries = google::protobuf::RepeatedPtrField<proto::AttrEntry>;

// Gives the name under which a function is written. If it is empty, functions
// go by their own names.
using FunctionNamer = std::function<std::string(const AbstractFunction&)>;

// Functions come out known by name only. Fails as ArrayFromProto and
// ShapeFromProto do, and for a message with no value or with a mixed list.
absl::StatusOr<AttrValue> AttrFromProto(const proto::AttrValue& message);
void AttrToProto(const AttrValue& value, proto::AttrValue& message,
                 const FunctionNamer& namer = {});

// Loses nothing: what AttrFromProto refuses becomes an OpaqueAttr.
AttrMap AttrsFromProto(const AttrEntries& entries);
void AttrsToProto(const AttrMap& attrs, AttrEntries& entries,
                  const FunctionNamer& namer = {});

// What AttrFromProto found wrong with the message in `attr`.
absl::Status WhyOpaque(const OpaqueAttr& attr);

}  // namespace unified

#endif  // UNIFIED_API_SRC_GRAPH_PROTO_ATTR_PROTO_H_
