// The descriptions from which language bindings generate their op wrappers.

#ifndef UNIFIED_API_SRC_GRAPH_PROTO_API_DEF_MAP_H_
#define UNIFIED_API_SRC_GRAPH_PROTO_API_DEF_MAP_H_

#include <functional>
#include <map>
#include <string>
#include <string_view>

#include "absl/status/status.h"
#include "unified/proto/op_catalog.pb.h"

namespace unified {

class ApiDefMap {
 public:
  // Starts with what the signatures say.
  explicit ApiDefMap(const proto::OpList& ops);

  // Lays an ApiDefs message in text form over the map, or fails and changes
  // nothing. Other ops than the map's are skipped. A string may be written as
  // `field: <<END`, then its lines, then `END` at the start of a line.
  absl::Status Override(std::string_view text);

  // The op's description, whose text uses the new names of renamed arguments.
  // Null if the map has none.
  const proto::ApiDef* Find(std::string_view op);

 private:
  std::map<std::string, proto::ApiDef, std::less<>> defs_;
  // After the first Find, the texts are final and Override fails.
  bool is_final_ = false;
};

}  // namespace unified

#endif  // UNIFIED_API_SRC_GRAPH_PROTO_API_DEF_MAP_H_
