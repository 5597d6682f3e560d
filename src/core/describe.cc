#include "core/describe.h"

#include <cstddef>
#include <string>
#include <string_view>
#include <vector>

#include "core/pending_tensor.h"
#include "core/shape_inference.h"
#include "core/status.h"

namespace unified {
namespace {

std::string TypeOf(const TensorInfo* info) {
  return Cat(info->dtype, info->shape);
}
std::string TypeOf(const Handle& handle) {
  // Asking for its shape would wait for its op.
  if (PendingTensor::classof(handle.get())) return Cat(handle->dtype());
  return Cat(handle->dtype(), handle->shape());
}

template <typename Input>
std::string DescribeCall(std::string_view type,
                         absl::Span<const Input> inputs) {
  constexpr size_t kMostListed = 8;
  std::vector<std::string> listed;
  for (const Input& input : inputs.subspan(0, kMostListed))
    listed.push_back(TypeOf(input));
  if (inputs.size() > kMostListed) listed.emplace_back("...");
  return Cat(type, "(", Join(listed), ")");
}

}  // namespace

std::string DescribeLocation(SourceLocation location) {
  return location.file == nullptr
             ? ""
             : Cat(" at ", location.file, ":", location.line);
}

std::string DescribeOp(std::string_view type,
                       absl::Span<const TensorInfo* const> inputs,
                       std::string_view node_name, SourceLocation location) {
  return DescribeCall(type, inputs) +
         (node_name.empty() ? "" : " in node " + Quoted(node_name)) +
         DescribeLocation(location);
}

std::string DescribeOp(std::string_view type, absl::Span<const Handle> inputs,
                       SourceLocation location) {
  return DescribeCall(type, inputs) + DescribeLocation(location);
}

}  // namespace unified
