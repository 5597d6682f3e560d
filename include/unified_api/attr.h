// The attributes of operations: values that are fixed when an op is built.

#ifndef UNIFIED_API_ATTR_H_
#define UNIFIED_API_ATTR_H_

#include <concepts>
#include <cstdint>
#include <initializer_list>
#include <iosfwd>
#include <memory>
#include <string>
#include <string_view>
#include <utility>
#include <variant>
#include <vector>

#include "absl/types/span.h"
#include "unified_api/array.h"
#include "unified_api/dtype.h"
#include "unified_api/shape.h"

namespace unified {

class AbstractFunction;
class AttrMap;

// A function as an attribute. It owns the function. If only `name` is set, the
// context looks that up among its registered functions when the op executes.
struct FunctionAttr {
  std::string name = {};
  std::shared_ptr<const AbstractFunction> function = nullptr;
  // Values for the function's own attributes, if it has any.
  std::shared_ptr<const AttrMap> attrs = nullptr;
};

// In a function's body: stands for the value of the function's attribute
// `name`.
struct AttrPlaceholder {
  std::string name;
};

// A serialized AttrValue message from a file that no other kind can express.
struct OpaqueAttr {
  std::string bytes;
};

// A value of any attribute kind. The lists are `std::vector`s of the single
// kinds, and an empty list of one kind serves as an empty list of any.
class AttrValue {
 public:
  using Variant =
      std::variant<std::string, int64_t, float, bool, DType, Shape, Array,
                   FunctionAttr, std::vector<std::string>, std::vector<int64_t>,
                   std::vector<float>, std::vector<bool>, std::vector<DType>,
                   std::vector<Shape>, std::vector<Array>,
                   std::vector<FunctionAttr>, AttrPlaceholder, OpaqueAttr>;
  // In the order of Variant's alternatives.
  enum class Kind : uint8_t {
    kString,
    kInt,
    kFloat,
    kBool,
    kType,
    kShape,
    kTensor,
    kFunction,
    kStringList,
    kIntList,
    kFloatList,
    kBoolList,
    kTypeList,
    kShapeList,
    kTensorList,
    kFunctionList,
    kPlaceholder,
    kOpaque,
  };

  // NOLINTBEGIN(google-explicit-constructor): any value is an attribute.
  AttrValue(std::string value);
  AttrValue(std::string_view value) : AttrValue(std::string(value)) {}
  AttrValue(const char* value) : AttrValue(std::string(value)) {}
  AttrValue(int64_t value);
  template <std::integral T>
  AttrValue(T value) : AttrValue(static_cast<int64_t>(value)) {}
  AttrValue(float value);
  AttrValue(double value);
  AttrValue(bool value);
  AttrValue(DType value);
  AttrValue(Shape value);
  AttrValue(Array value);
  AttrValue(FunctionAttr value);
  AttrValue(std::shared_ptr<const AbstractFunction> value);
  AttrValue(std::vector<std::string> value);
  AttrValue(std::vector<int64_t> value);
  AttrValue(std::vector<float> value);
  AttrValue(std::vector<bool> value);
  AttrValue(std::vector<DType> value);
  AttrValue(std::vector<Shape> value);
  AttrValue(std::vector<Array> value);
  AttrValue(std::vector<FunctionAttr> value);
  AttrValue(AttrPlaceholder value);
  AttrValue(OpaqueAttr value);
  // NOLINTEND(google-explicit-constructor)

  AttrValue(const AttrValue& other);
  AttrValue(AttrValue&& other) noexcept;
  AttrValue& operator=(const AttrValue& other);
  AttrValue& operator=(AttrValue&& other) noexcept;
  ~AttrValue();

  Kind kind() const { return static_cast<Kind>(value_.index()); }
  const Variant& variant() const { return value_; }
  // The number of items, or -1 if this is not a list.
  int64_t list_size() const;

  // The value if it is a `T`, else null.
  template <typename T>
  const T* get_if() const {
    return std::get_if<T>(&value_);
  }
  // The functions in it: one, a list's, or none.
  absl::Span<const FunctionAttr> functions() const;
  absl::Span<FunctionAttr> mutable_functions();

  // Floats and tensors are compared by their bits, functions by identity.
  friend bool operator==(const AttrValue& a, const AttrValue& b);

 private:
  Variant value_;
};

// The kind as an op's signature spells it, such as "list(int)".
std::string_view AttrKindName(AttrValue::Kind kind);

// Attributes by name, kept in the order of their names.
class AttrMap {
 public:
  using Entry = std::pair<std::string, AttrValue>;

  AttrMap() = default;
  AttrMap(std::initializer_list<Entry> entries);

  // Adds the attribute or replaces its value.
  void Set(std::string_view name, AttrValue value);
  // Does nothing if there is no such attribute.
  void Erase(std::string_view name);
  void Clear() { entries_.clear(); }
  void Reserve(size_t size) { entries_.reserve(size); }

  // Null if there is no such attribute.
  const AttrValue* Find(std::string_view name) const;
  AttrValue* Find(std::string_view name);
  // Null if there is no such attribute, or if it is not a `T`.
  template <typename T>
  const T* FindAs(std::string_view name) const {
    const AttrValue* value = Find(name);
    return value == nullptr ? nullptr : value->get_if<T>();
  }

  bool empty() const { return entries_.empty(); }
  size_t size() const { return entries_.size(); }
  auto begin() const { return entries_.begin(); }
  auto end() const { return entries_.end(); }

  friend bool operator==(const AttrMap&, const AttrMap&) = default;

 private:
  std::vector<Entry> entries_;
};

// Prints on one line; a tensor of more than a few elements shows only its type.
std::ostream& operator<<(std::ostream& out, const AttrValue& value);

}  // namespace unified

#endif  // UNIFIED_API_ATTR_H_
