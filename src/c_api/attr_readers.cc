#include "c_api/attr_readers.h"

#include "c_api/tensor.h"

namespace unified::c_api {

absl::Status CopyString(const std::string& text, void* value,
                        size_t max_length) {
  const size_t length = std::min(text.size(), max_length);
  UNIFIED_REQUIRE_ARRAY(value, length);
  text.copy(static_cast<char*>(value), length);
  return absl::OkStatus();
}

int64_t TotalSize(const AttrValue& value) {
  if (const auto* text = value.get_if<std::string>()) return std::ssize(*text);
  if (const auto* shape = value.get_if<Shape>()) return shape->rank();
  int64_t total = 0;
  if (const auto* texts = value.get_if<std::vector<std::string>>()) {
    for (const std::string& text : *texts) total += std::ssize(text);
    return total;
  }
  if (const auto* shapes = value.get_if<std::vector<Shape>>()) {
    for (const Shape& shape : *shapes) total += std::ssize(shape.dims());
    return total;
  }
  return -1;
}

absl::StatusOr<TF_Tensor*> NewTensorCopy(const Array& array) {
  UNIFIED_ASSIGN_OR_RETURN(Array copy, array.Clone());
  return NewTensor(std::move(copy));
}

}  // namespace unified::c_api
