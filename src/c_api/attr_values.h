// Attribute values from the arguments of C setters, checked and copied.

#ifndef UNIFIED_API_SRC_C_API_ATTR_VALUES_H_
#define UNIFIED_API_SRC_C_API_ATTR_VALUES_H_

#include <cstddef>
#include <cstdint>
#include <utility>
#include <vector>

#include "absl/status/statusor.h"
#include "c_api/status.h"
#include "tensorflow/c/tf_attrtype.h"
#include "tensorflow/c/tf_tensor.h"
#include "unified_api/attr.h"

namespace unified::c_api {

using AttrOr = absl::StatusOr<AttrValue>;

AttrOr StringAttr(const void* value, size_t length);
AttrOr ShapeAttr(const int64_t* dims, int num_dims);
AttrOr TensorAttr(const TF_Tensor* tensor);
// A function that is known by name only.
AttrOr FunctionNameAttr(const char* name, size_t length);
// From a serialized AttrValue message.
AttrOr ProtoAttr(const void* proto, size_t length);

// A list of `T`, whose items `item(i)` gives as a `T` or a StatusOr of one.
template <typename T, typename Item>
AttrOr ListAttr(const void* values, int count, Item item) {
  UNIFIED_REQUIRE_ARRAY(values, count);
  std::vector<T> list;
  list.reserve(count);
  for (int i = 0; i < count; ++i) {
    UNIFIED_ASSIGN_OR_RETURN(T value, absl::StatusOr<T>(item(i)));
    list.push_back(std::move(value));
  }
  return AttrValue(std::move(list));
}

AttrOr StringListAttr(const void* const* values, const size_t* lengths,
                      int count);
AttrOr IntListAttr(const int64_t* values, int count);
AttrOr FloatListAttr(const float* values, int count);
AttrOr BoolListAttr(const unsigned char* values, int count);
AttrOr TypeListAttr(const TF_DataType* values, int count);
AttrOr ShapeListAttr(const int64_t* const* dims, const int* num_dims,
                     int count);
AttrOr TensorListAttr(TF_Tensor* const* values, int count);

// How C describes a kind of attribute other than kOpaque.
struct AttrType {
  TF_AttrType type;
  bool is_list;
};
AttrType ToAttrType(AttrValue::Kind kind);

}  // namespace unified::c_api

#endif  // UNIFIED_API_SRC_C_API_ATTR_VALUES_H_
