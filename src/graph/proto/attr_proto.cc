#include "graph/proto/attr_proto.h"

#include <algorithm>
#include <array>
#include <cstdint>
#include <memory>
#include <string>
#include <string_view>
#include <utility>
#include <variant>
#include <vector>

#include "absl/strings/match.h"
#include "core/status.h"
#include "graph/proto/message.h"
#include "graph/proto/tensor_proto.h"
#include "unified_api/error.h"

namespace unified {
namespace {

using List = proto::AttrValue::ListValue;

absl::StatusOr<FunctionAttr> FunctionFromProto(
    const proto::NameAttrList& message) {
  FunctionAttr function{.name = message.name()};
  if (!message.attr().empty()) {
    function.attrs = std::make_shared<AttrMap>(AttrsFromProto(message.attr()));
  }
  return function;
}

template <typename T>
absl::StatusOr<AttrValue> AsAttr(absl::StatusOr<T> value) {
  if (!value.ok()) return std::move(value).status();
  return AttrValue(*std::move(value));
}

template <typename T, typename Field>
AttrValue CopyList(const Field& field) {
  std::vector<T> items;
  items.reserve(field.size());
  for (const auto& item : field) items.push_back(static_cast<T>(item));
  return items;
}

template <typename T, typename Item>
absl::StatusOr<AttrValue> ConvertList(
    const google::protobuf::RepeatedPtrField<Item>& field,
    absl::StatusOr<T> (*convert)(const Item&)) {
  std::vector<T> items;
  items.reserve(field.size());
  for (const Item& item : field) {
    UNIFIED_ASSIGN_OR_RETURN(items.emplace_back(), convert(item));
  }
  return AttrValue(std::move(items));
}

absl::StatusOr<AttrValue> ListFromProto(const List& list) {
  const std::array sizes = {list.s_size(),      list.i_size(),
                            list.f_size(),      list.b_size(),
                            list.type_size(),   list.shape_size(),
                            list.tensor_size(), list.func_size()};
  if (std::ranges::count_if(sizes, [](int size) { return size > 0; }) > 1) {
    return InvalidArgument("the list has items of several kinds");
  }
  if (!list.s().empty()) return CopyList<std::string>(list.s());
  if (!list.f().empty()) return CopyList<float>(list.f());
  if (!list.b().empty()) return CopyList<bool>(list.b());
  if (!list.type().empty()) return CopyList<DType>(list.type());
  if (!list.shape().empty()) return ConvertList(list.shape(), ShapeFromProto);
  if (!list.tensor().empty()) return ConvertList(list.tensor(), ArrayFromProto);
  if (!list.func().empty()) return ConvertList(list.func(), FunctionFromProto);
  return CopyList<int64_t>(list.i());
}

// As opposed to a tensor that is too large for the limits at any time.
bool IsPassingLackOfMemory(const absl::Status& status) {
  return absl::IsResourceExhausted(status) &&
         (status.message().empty() ||
          absl::StrContains(status.message(), "out of memory"));
}

// A visitor of AttrValue::Variant.
class AttrWriter {
 public:
  AttrWriter(proto::AttrValue& message, const FunctionNamer& namer)
      : message_(message), namer_(namer) {}

  void operator()(const std::string& value) { message_.set_s(value); }
  void operator()(int64_t value) { message_.set_i(value); }
  void operator()(float value) { message_.set_f(value); }
  void operator()(bool value) { message_.set_b(value); }
  void operator()(DType value) { message_.set_type(DTypeToProto(value)); }
  void operator()(const Shape& value) {
    ShapeToProto(value, *message_.mutable_shape());
  }
  void operator()(const Array& value) {
    ArrayToProto(value, *message_.mutable_tensor());
  }
  void operator()(const FunctionAttr& value) {
    Write(value, *message_.mutable_func());
  }
  void operator()(const AttrPlaceholder& value) {
    message_.set_placeholder(value.name);
  }
  void operator()(const OpaqueAttr& value) {
    if (!ParseBinaryMessage(value.bytes, message_).ok()) message_.Clear();
  }
  template <typename T>
  void operator()(const std::vector<T>& items) {
    List& list = *message_.mutable_list();
    for (const T& item : items) Add(item, list);
  }

 private:
  static void Add(const std::string& item, List& list) { list.add_s(item); }
  static void Add(int64_t item, List& list) { list.add_i(item); }
  static void Add(float item, List& list) { list.add_f(item); }
  static void Add(bool item, List& list) { list.add_b(item); }
  static void Add(DType item, List& list) { list.add_type(DTypeToProto(item)); }
  static void Add(const Shape& item, List& list) {
    ShapeToProto(item, *list.add_shape());
  }
  static void Add(const Array& item, List& list) {
    ArrayToProto(item, *list.add_tensor());
  }
  void Add(const FunctionAttr& item, List& list) {
    Write(item, *list.add_func());
  }

  void Write(const FunctionAttr& value, proto::NameAttrList& message) {
    if (value.function == nullptr) {
      message.set_name(value.name);
    } else {
      message.set_name(namer_ ? namer_(*value.function)
                              : value.function->name());
    }
    if (value.attrs)
      AttrsToProto(*value.attrs, *message.mutable_attr(), namer_);
  }

  proto::AttrValue& message_;
  const FunctionNamer& namer_;
};

}  // namespace

absl::StatusOr<AttrValue> AttrFromProto(const proto::AttrValue& message) {
  switch (message.value_case()) {
    case proto::AttrValue::kS:
      return AttrValue(message.s());
    case proto::AttrValue::kI:
      return AttrValue(message.i());
    case proto::AttrValue::kF:
      return AttrValue(message.f());
    case proto::AttrValue::kB:
      return AttrValue(message.b());
    case proto::AttrValue::kType:
      return AttrValue(DTypeFromProto(message.type()));
    case proto::AttrValue::kShape:
      return AsAttr(ShapeFromProto(message.shape()));
    case proto::AttrValue::kTensor:
      return AsAttr(ArrayFromProto(message.tensor()));
    case proto::AttrValue::kFunc:
      return AsAttr(FunctionFromProto(message.func()));
    case proto::AttrValue::kList:
      return ListFromProto(message.list());
    case proto::AttrValue::kPlaceholder:
      return AttrValue(AttrPlaceholder{message.placeholder()});
    case proto::AttrValue::VALUE_NOT_SET:
      break;
  }
  return InvalidArgument("the attribute has no value");
}

void AttrToProto(const AttrValue& value, proto::AttrValue& message,
                 const FunctionNamer& namer) {
  std::visit(AttrWriter(message, namer), value.variant());
}

AttrMap AttrsFromProto(const AttrEntries& entries) {
  // In the order of their names, each is added at the map's end.
  std::vector<std::pair<std::string_view, int>> sorted;
  sorted.reserve(entries.size());
  for (int i = 0; i < entries.size(); ++i)
    sorted.emplace_back(entries[i].key(), i);
  std::ranges::sort(sorted);
  AttrMap attrs;
  attrs.Reserve(sorted.size());
  for (const auto& [key, i] : sorted) {
    absl::StatusOr<AttrValue> value = AttrFromProto(entries[i].value());
    // Otherwise a sound file would give a graph that can never run.
    if (IsPassingLackOfMemory(value.status())) OrThrow(value.status());
    attrs.Set(key, value.ok()
                       ? *std::move(value)
                       : OpaqueAttr{entries[i].value().SerializeAsString()});
  }
  return attrs;
}

void AttrsToProto(const AttrMap& attrs, AttrEntries& entries,
                  const FunctionNamer& namer) {
  for (const auto& [name, value] : attrs) {
    proto::AttrEntry& entry = *entries.Add();
    entry.set_key(name);
    AttrToProto(value, *entry.mutable_value(), namer);
  }
}

absl::Status WhyOpaque(const OpaqueAttr& attr) {
  proto::AttrValue message;
  UNIFIED_RETURN_IF_ERROR(ParseBinaryMessage(attr.bytes, message));
  return AttrFromProto(message).status();
}

}  // namespace unified
