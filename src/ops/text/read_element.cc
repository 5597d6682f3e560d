#include "ops/text/read_element.h"

#include <string>

#include "absl/strings/numbers.h"
#include "core/status.h"

namespace unified {
namespace {

bool Read(absl::string_view text, Array& result, int64_t i) {
  switch (result.dtype()) {
    case kString:
      result.mutable_values<std::string>()[i].assign(text.data(), text.size());
      return true;
    case kFloat:
      return absl::SimpleAtof(text, &result.mutable_values<float>()[i]);
    case kDouble:
      return absl::SimpleAtod(text, &result.mutable_values<double>()[i]);
    case kInt32:
      return absl::SimpleAtoi(text, &result.mutable_values<int32_t>()[i]);
    case kInt64:
      return absl::SimpleAtoi(text, &result.mutable_values<int64_t>()[i]);
    case kUInt32:
      return absl::SimpleAtoi(text, &result.mutable_values<uint32_t>()[i]);
    case kUInt64:
      return absl::SimpleAtoi(text, &result.mutable_values<uint64_t>()[i]);
    default:
      return false;
  }
}

}  // namespace

absl::Status ReadElement(std::string_view text, Array& result, int64_t i) {
  if (Read({text.data(), text.size()}, result, i)) return absl::OkStatus();
  return InvalidArgument("cannot read ", Quoted(text), " as ", result.dtype());
}

}  // namespace unified
