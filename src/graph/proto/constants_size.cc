#include "graph/proto/constants_size.h"

#include <string_view>
#include <vector>

#include "graph/proto/message.h"
#include "graph/proto/tensor_proto.h"

namespace unified {

void ConstantsSize::Add(const Graph& graph) {
  for (const auto& node : graph.nodes()) {
    for (const auto& [name, value] : node->attrs()) {
      if (const auto* array = value.get_if<Array>()) {
        Add(*array);
      } else if (const auto* arrays = value.get_if<std::vector<Array>>()) {
        for (const Array& item : *arrays) Add(item);
      }
    }
  }
}

void ConstantsSize::Add(const Array& array) {
  if (array.dtype() != kString && array.num_elements() <= 1) return;
  const auto [entry, is_new] =
      known_.try_emplace({array.buffer().get(), array.dtype()});
  if (is_new) entry->second = LeastWrittenBytes(array);
  bytes_ += entry->second;
}

absl::Status ConstantsSize::Check(std::string_view type) const {
  return CheckSizeToWrite(type, bytes_);
}

}  // namespace unified
