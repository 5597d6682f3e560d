// Reading the attributes of an operation in a graph.

#include <algorithm>
#include <memory>
#include <string>
#include <utility>
#include <vector>

#include "c_api/attr_readers.h"
#include "c_api/attr_values.h"
#include "c_api/graphs/graph.h"
#include "c_api/messages.h"
#include "c_api/status.h"
#include "c_api/tensor.h"

namespace unified::c_api {
namespace {

using Kind = AttrValue::Kind;

// Which attribute a getter is asked for. TensorFlow's getters differ in the
// code that they give if it is missing.
struct Query {
  const TF_Operation* oper;
  const char* attr_name;
  absl::StatusCode if_missing = absl::StatusCode::kInvalidArgument;
};
constexpr absl::StatusCode kNotFound = absl::StatusCode::kNotFound;

// The body of a getter: `read` takes the AttrValue and returns a Status.
template <typename Read>
void ReadAny(const Query& query, TF_Status* status, Read read) {
  Guard(status, [&]() -> absl::Status {
    const auto& [oper, attr_name, if_missing] = query;
    UNIFIED_REQUIRE_NON_NULL(oper, attr_name);
    const auto lock = oper->graph->LockToRead();
    const AttrValue* value = oper->node->attrs().Find(attr_name);
    if (value != nullptr) return read(*value);
    return MakeStatus(if_missing, {"node ", Quoted(oper->node->name()),
                                   " has no attribute ", Quoted(attr_name)});
  });
}

// The same for an attribute that must be a `T`.
template <typename T, typename Reader>
void Read(const Query& query, TF_Status* status, Reader read) {
  ReadAny(query, status, [&](const AttrValue& value) -> absl::Status {
    return ReadAs<T>(query.attr_name, value, read);
  });
}

template <typename T, typename Out>
void GetNumber(const TF_Operation* oper, const char* attr_name, Out* value,
               TF_Status* status) {
  Read<T>({oper, attr_name, kNotFound}, status, [&](T number) -> absl::Status {
    UNIFIED_REQUIRE_NON_NULL(value);
    *value = static_cast<Out>(number);
    return absl::OkStatus();
  });
}

template <typename T, typename Out>
void GetNumbers(const Query& query, Out* values, int capacity,
                TF_Status* status) {
  Read<std::vector<T>>(query, status, [&](const std::vector<T>& items) {
    return CopyNumbers(items, values, capacity);
  });
}

template <typename T, typename Out, typename Make>
void GetObjects(const Query& query, Out** values, int capacity, Make make,
                void (*destroy)(Out*), TF_Status* status) {
  Read<std::vector<T>>(query, status, [&](const auto& items) -> absl::Status {
    return MakeObjects(items, values, capacity, make, destroy);
  });
}

absl::StatusOr<TF_AttrMetadata> Describe(const Node& node, const char* name,
                                         const AttrValue& value) {
  if (value.kind() == Kind::kOpaque) {
    return Unimplemented("attribute ", Quoted(name),
                         " can only be read as an AttrValue message");
  }
  // An empty list has the kind that the op gives it.
  const AttrSpec* spec = node.record() != nullptr && value.list_size() == 0
                             ? node.record()->signature.FindAttr(name)
                             : nullptr;
  const Kind kind = spec != nullptr ? spec->kind : value.kind();
  const bool has_size = kind == Kind::kStringList || kind == Kind::kShapeList;
  return TF_AttrMetadata{.is_list = value.list_size() >= 0,
                         .list_size = value.list_size(),
                         .type = ToAttrType(kind).type,
                         .total_size = value.list_size() == 0
                                           ? (has_size ? 0 : -1)
                                           : TotalSize(value)};
}

absl::StatusOr<std::string> AttrName(const TF_Operation* oper, int i) {
  UNIFIED_REQUIRE_NON_NULL(oper);
  const auto lock = oper->graph->LockToRead();
  const AttrMap& attrs = oper->node->attrs();
  if (i >= 0 && std::cmp_less(i, attrs.size())) return attrs.begin()[i].first;
  return absl::OutOfRangeError(Cat("node ", Quoted(oper->node->name()), " has ",
                                   Count(attrs.size(), "attribute"),
                                   ", and none with the index ", i));
}

}  // namespace

extern "C" {

int TF_OperationGetNumAttrs(TF_Operation* oper) {
  if (oper == nullptr) return 0;
  const auto lock = oper->graph->LockToRead();
  return static_cast<int>(oper->node->attrs().size());
}

int TF_OperationGetAttrNameLength(TF_Operation* oper, int i) {
  const auto length = [&]() -> absl::StatusOr<int> {
    UNIFIED_ASSIGN_OR_RETURN(const std::string name, AttrName(oper, i));
    return static_cast<int>(name.size());
  };
  return Guard(nullptr, length, -1);
}

void TF_OperationGetAttrName(TF_Operation* oper, int i, char* output,
                             TF_Status* status) {
  Guard(status, [&]() -> absl::Status {
    UNIFIED_REQUIRE_NON_NULL(output);
    UNIFIED_ASSIGN_OR_RETURN(const std::string name, AttrName(oper, i));
    name.copy(output, name.size());
    return absl::OkStatus();
  });
}

TF_AttrMetadata TF_OperationGetAttrMetadata(TF_Operation* oper,
                                            const char* attr_name,
                                            TF_Status* status) {
  TF_AttrMetadata metadata{};
  ReadAny({oper, attr_name}, status, [&](const AttrValue& value) {
    const auto described = Describe(*oper->node, attr_name, value);
    metadata = described.value_or(metadata);
    return described.status();
  });
  return metadata;
}

void TF_OperationGetAttrString(TF_Operation* oper, const char* attr_name,
                               void* value, size_t max_length,
                               TF_Status* status) {
  Read<std::string>({oper, attr_name}, status,
                    [&](const std::string& text) -> absl::Status {
                      return CopyString(text, value, max_length);
                    });
}

void TF_OperationGetAttrStringList(TF_Operation* oper, const char* attr_name,
                                   void** values, size_t* lengths,
                                   int max_values, void* storage,
                                   size_t storage_size, TF_Status* status) {
  const auto read = [&](const std::vector<std::string>& texts) -> absl::Status {
    return CopyStrings(texts, values, lengths, max_values, storage,
                       storage_size);
  };
  Read<std::vector<std::string>>({oper, attr_name}, status, read);
}

void TF_OperationGetAttrInt(TF_Operation* oper, const char* attr_name,
                            int64_t* value, TF_Status* status) {
  GetNumber<int64_t>(oper, attr_name, value, status);
}

void TF_OperationGetAttrIntList(TF_Operation* oper, const char* attr_name,
                                int64_t* values, int max_values,
                                TF_Status* status) {
  GetNumbers<int64_t>({oper, attr_name}, values, max_values, status);
}

void TF_OperationGetAttrFloat(TF_Operation* oper, const char* attr_name,
                              float* value, TF_Status* status) {
  GetNumber<float>(oper, attr_name, value, status);
}

void TF_OperationGetAttrFloatList(TF_Operation* oper, const char* attr_name,
                                  float* values, int max_values,
                                  TF_Status* status) {
  GetNumbers<float>({oper, attr_name}, values, max_values, status);
}

void TF_OperationGetAttrBool(TF_Operation* oper, const char* attr_name,
                             unsigned char* value, TF_Status* status) {
  GetNumber<bool>(oper, attr_name, value, status);
}

void TF_OperationGetAttrBoolList(TF_Operation* oper, const char* attr_name,
                                 unsigned char* values, int max_values,
                                 TF_Status* status) {
  GetNumbers<bool>({oper, attr_name}, values, max_values, status);
}

void TF_OperationGetAttrType(TF_Operation* oper, const char* attr_name,
                             TF_DataType* value, TF_Status* status) {
  GetNumber<DType>(oper, attr_name, value, status);
}

void TF_OperationGetAttrTypeList(TF_Operation* oper, const char* attr_name,
                                 TF_DataType* values, int max_values,
                                 TF_Status* status) {
  GetNumbers<DType>({oper, attr_name}, values, max_values, status);
}

void TF_OperationGetAttrShape(TF_Operation* oper, const char* attr_name,
                              int64_t* value, int num_dims, TF_Status* status) {
  Read<Shape>({oper, attr_name, kNotFound}, status, [&](const Shape& shape) {
    return CopyNumbers(shape.dims(), value, num_dims);
  });
}

void TF_OperationGetAttrShapeList(TF_Operation* oper, const char* attr_name,
                                  int64_t** dims, int* num_dims, int num_shapes,
                                  int64_t* storage, int storage_size,
                                  TF_Status* status) {
  const auto read = [&](const std::vector<Shape>& shapes) -> absl::Status {
    const int count = Fitting(shapes, num_shapes);
    UNIFIED_REQUIRE_ARRAY(dims, count);
    UNIFIED_REQUIRE_ARRAY(num_dims, count);
    size_t used = 0;
    for (int i = 0; i < count; ++i) {
      UNIFIED_ASSIGN_OR_RETURN(dims[i], Store(shapes[i].dims(), storage,
                                              std::max(storage_size, 0), used));
      num_dims[i] = shapes[i].rank();
    }
    return absl::OkStatus();
  };
  Read<std::vector<Shape>>({oper, attr_name, kNotFound}, status, read);
}

void TF_OperationGetAttrTensorShapeProto(TF_Operation* oper,
                                         const char* attr_name,
                                         TF_Buffer* value, TF_Status* status) {
  Read<Shape>({oper, attr_name}, status,
              [&](const Shape& shape) { return WriteShape(shape, value); });
}

void TF_OperationGetAttrTensorShapeProtoList(TF_Operation* oper,
                                             const char* attr_name,
                                             TF_Buffer** values, int max_values,
                                             TF_Status* status) {
  const auto make = [](const Shape& shape) -> absl::StatusOr<TF_Buffer*> {
    auto buffer = std::make_unique<TF_Buffer>();
    UNIFIED_RETURN_IF_ERROR(WriteShape(shape, buffer.get()));
    return buffer.release();
  };
  GetObjects<Shape>({oper, attr_name}, values, max_values, make,
                    TF_DeleteBuffer, status);
}

void TF_OperationGetAttrTensor(TF_Operation* oper, const char* attr_name,
                               TF_Tensor** value, TF_Status* status) {
  if (value != nullptr) *value = nullptr;
  Read<Array>({oper, attr_name, kNotFound}, status,
              [&](const Array& array) -> absl::Status {
                UNIFIED_REQUIRE_NON_NULL(value);
                UNIFIED_ASSIGN_OR_RETURN(*value, NewTensorCopy(array));
                return absl::OkStatus();
              });
}

void TF_OperationGetAttrTensorList(TF_Operation* oper, const char* attr_name,
                                   TF_Tensor** values, int max_values,
                                   TF_Status* status) {
  GetObjects<Array>({oper, attr_name, kNotFound}, values, max_values,
                    NewTensorCopy, TF_DeleteTensor, status);
}

void TF_OperationGetAttrValueProto(TF_Operation* oper, const char* attr_name,
                                   TF_Buffer* output_attr_value,
                                   TF_Status* status) {
  ReadAny({oper, attr_name}, status, [&](const AttrValue& value) {
    return WriteAttr(value, output_attr_value);
  });
}

}  // extern "C"
}  // namespace unified::c_api
