#include "c_api/attr_values.h"

#include <array>
#include <string>
#include <utility>

#include "c_api/buffer.h"
#include "c_api/message_buffers.h"
#include "c_api/tensor.h"
#include "graph/proto/attr_proto.h"

namespace unified::c_api {
namespace {

absl::StatusOr<std::string> ToString(const void* data, size_t length) {
  UNIFIED_ASSIGN_OR_RETURN(const auto bytes, BytesOf(data, length));
  return std::string(bytes);
}

}  // namespace

AttrOr StringAttr(const void* value, size_t length) {
  return ToString(value, length);
}

AttrOr ShapeAttr(const int64_t* dims, int num_dims) {
  return ToPartialShape(dims, num_dims);
}

AttrOr TensorAttr(const TF_Tensor* tensor) { return CopyValue(tensor); }

AttrOr FunctionNameAttr(const char* name, size_t length) {
  UNIFIED_ASSIGN_OR_RETURN(std::string text, ToString(name, length));
  return AttrValue(FunctionAttr{.name = std::move(text)});
}

AttrOr ProtoAttr(const void* proto, size_t length) {
  proto::AttrValue message;
  UNIFIED_RETURN_IF_ERROR(ReadMessage(proto, length, message));
  return AttrFromProto(message);
}

AttrOr StringListAttr(const void* const* values, const size_t* lengths,
                      int count) {
  UNIFIED_REQUIRE_ARRAY(lengths, count);
  return ListAttr<std::string>(
      values, count, [&](int i) { return ToString(values[i], lengths[i]); });
}

AttrOr IntListAttr(const int64_t* values, int count) {
  return ListAttr<int64_t>(values, count, [&](int i) { return values[i]; });
}

AttrOr FloatListAttr(const float* values, int count) {
  return ListAttr<float>(values, count, [&](int i) { return values[i]; });
}

AttrOr BoolListAttr(const unsigned char* values, int count) {
  return ListAttr<bool>(values, count, [&](int i) { return values[i] != 0; });
}

AttrOr TypeListAttr(const TF_DataType* values, int count) {
  return ListAttr<DType>(values, count,
                         [&](int i) { return ToDType(values[i]); });
}

AttrOr ShapeListAttr(const int64_t* const* dims, const int* num_dims,
                     int count) {
  UNIFIED_REQUIRE_ARRAY(num_dims, count);
  return ListAttr<Shape>(num_dims, count, [&](int i) {
    return ToPartialShape(dims == nullptr ? nullptr : dims[i], num_dims[i]);
  });
}

AttrOr TensorListAttr(TF_Tensor* const* values, int count) {
  return ListAttr<Array>(values, count,
                         [&](int i) { return CopyValue(values[i]); });
}

AttrType ToAttrType(AttrValue::Kind kind) {
  // In the order of the single kinds, which the lists repeat.
  constexpr std::array kTypes = {TF_ATTR_STRING, TF_ATTR_INT,  TF_ATTR_FLOAT,
                                 TF_ATTR_BOOL,   TF_ATTR_TYPE, TF_ATTR_SHAPE,
                                 TF_ATTR_TENSOR, TF_ATTR_FUNC};
  const auto index = static_cast<size_t>(kind);
  if (index >= 2 * kTypes.size()) return {TF_ATTR_PLACEHOLDER, false};
  return {kTypes[index % kTypes.size()], index >= kTypes.size()};
}

}  // namespace unified::c_api
