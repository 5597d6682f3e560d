#include "graph/proto/memory_check.h"

#include <unistd.h>

#include <cstdint>

#include "core/status.h"
#include "graph/proto/tensor_proto.h"

namespace unified {
namespace {

// Adds up the tensors in messages.
class Tally {
 public:
  template <typename M>
  void Add(const google::protobuf::RepeatedPtrField<M>& messages) {
    for (const M& message : messages) Add(message);
  }
  void Add(const proto::TensorProto& tensor) { bytes_ += ArrayBytes(tensor); }
  void Add(const proto::AttrValue& value) {
    if (value.has_tensor()) Add(value.tensor());
    if (value.has_func()) Add(value.func());
    Add(value.list().tensor());
    Add(value.list().func());
  }
  void Add(const proto::AttrEntry& entry) { Add(entry.value()); }
  void Add(const proto::NameAttrList& function) { Add(function.attr()); }
  void Add(const proto::NodeDef& node) { Add(node.attr()); }
  void Add(const proto::FunctionDef& function) {
    Add(function.node_def());
    Add(function.attr());
    for (const auto& entry : function.arg_attr()) Add(entry.value().attr());
    for (const auto& def : function.signature().attr())
      Add(def.default_value());
  }

  absl::Status Check() const {
    static const int64_t kMemory =
        int64_t{sysconf(_SC_PHYS_PAGES)} * sysconf(_SC_PAGESIZE);
    if (kMemory <= 0 || bytes_ <= kMemory / 2) return absl::OkStatus();
    return ResourceExhausted("its tensors take ", bytes_, " bytes, which is",
                             " over half of this machine's ", kMemory);
  }

 private:
  int64_t bytes_ = 0;
};

}  // namespace

absl::Status CheckTensorsFitMemory(const proto::GraphDef& message) {
  Tally tally;
  tally.Add(message.node());
  tally.Add(message.library().function());
  return Annotate(tally.Check(), "the GraphDef");
}

absl::Status CheckTensorsFitMemory(const proto::FunctionDef& message) {
  Tally tally;
  tally.Add(message);
  return tally.Check();
}

}  // namespace unified
