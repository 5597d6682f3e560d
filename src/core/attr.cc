#include "unified_api/attr.h"

#include <algorithm>
#include <array>
#include <bit>
#include <cstdint>
#include <memory>
#include <ostream>
#include <string>
#include <string_view>
#include <utility>
#include <variant>
#include <vector>

#include "core/array_printing.h"
#include "core/status.h"
#include "core/system/float_mode.h"
#include "unified_api/abstract_function.h"

namespace unified {
namespace {

template <typename T>
bool Same(const T& a, const T& b) {
  return a == b;
}
bool Same(float a, float b) {
  return std::bit_cast<uint32_t>(a) == std::bit_cast<uint32_t>(b);
}
bool Same(const Array& a, const Array& b) { return SameBits(a, b); }
bool Same(const AttrPlaceholder& a, const AttrPlaceholder& b) {
  return a.name == b.name;
}
bool Same(const OpaqueAttr& a, const OpaqueAttr& b) {
  return a.bytes == b.bytes;
}
bool Same(const FunctionAttr& a, const FunctionAttr& b) {
  const AttrMap none;
  return a.name == b.name && a.function == b.function &&
         (a.attrs ? *a.attrs : none) == (b.attrs ? *b.attrs : none);
}
template <typename T>
bool Same(const std::vector<T>& a, const std::vector<T>& b) {
  return std::equal(a.begin(), a.end(), b.begin(), b.end(),
                    [](const T& x, const T& y) { return Same(x, y); });
}

template <typename T>
std::string Format(const T& value) {
  return Cat(value);
}
std::string Format(const std::string& value) { return Quoted(value); }
std::string Format(float value) { return FormatNumber(value); }
std::string Format(bool value) { return value ? "true" : "false"; }
std::string Format(const FunctionAttr& value) { return "@" + value.name; }
std::string Format(const AttrPlaceholder& value) { return "$" + value.name; }
std::string Format(const OpaqueAttr& value) {
  return Cat("(", Count(value.bytes.size(), "byte"), ")");
}
std::string Format(const Array& value) {
  constexpr int64_t kMostShown = 8;
  if (value.has_value() && value.num_elements() <= kMostShown)
    return FormatElements(value);
  return Cat(value.dtype(), value.shape());
}
template <typename T>
std::string Format(const std::vector<T>& values) {
  std::vector<std::string> items;
  items.reserve(values.size());
  for (const T& value : values) items.push_back(Format(value));
  return Cat("[", Join(items), "]");
}

template <typename Entries>
auto LowerBound(Entries& entries, std::string_view name) {
  return std::partition_point(
      entries.begin(), entries.end(),
      [&](const AttrMap::Entry& entry) { return entry.first < name; });
}

}  // namespace

AttrValue::AttrValue(std::string value) : value_(std::move(value)) {}
AttrValue::AttrValue(int64_t value) : value_(value) {}
AttrValue::AttrValue(float value) : value_(value) {}
AttrValue::AttrValue(double value) {
  const DefaultFloatMode float_mode;
  value_ = InThisFloatMode(static_cast<float>(InThisFloatMode(value)));
}
AttrValue::AttrValue(bool value) : value_(value) {}
AttrValue::AttrValue(DType value) : value_(value) {}
AttrValue::AttrValue(Shape value) : value_(std::move(value)) {}
AttrValue::AttrValue(Array value) : value_(std::move(value)) {}
AttrValue::AttrValue(FunctionAttr value) : value_(std::move(value)) {}
AttrValue::AttrValue(std::shared_ptr<const AbstractFunction> value)
    : value_(FunctionAttr{value ? value->name() : "", std::move(value)}) {}
AttrValue::AttrValue(std::vector<std::string> value)
    : value_(std::move(value)) {}
AttrValue::AttrValue(std::vector<int64_t> value) : value_(std::move(value)) {}
AttrValue::AttrValue(std::vector<float> value) : value_(std::move(value)) {}
AttrValue::AttrValue(std::vector<bool> value) : value_(std::move(value)) {}
AttrValue::AttrValue(std::vector<DType> value) : value_(std::move(value)) {}
AttrValue::AttrValue(std::vector<Shape> value) : value_(std::move(value)) {}
AttrValue::AttrValue(std::vector<Array> value) : value_(std::move(value)) {}
AttrValue::AttrValue(std::vector<FunctionAttr> value)
    : value_(std::move(value)) {}
AttrValue::AttrValue(AttrPlaceholder value) : value_(std::move(value)) {}
AttrValue::AttrValue(OpaqueAttr value) : value_(std::move(value)) {}

AttrValue::AttrValue(const AttrValue& other) = default;
AttrValue::AttrValue(AttrValue&& other) noexcept = default;
AttrValue& AttrValue::operator=(const AttrValue& other) = default;
AttrValue& AttrValue::operator=(AttrValue&& other) noexcept = default;
AttrValue::~AttrValue() = default;

int64_t AttrValue::list_size() const {
  if (kind() < Kind::kStringList) return -1;
  return std::visit(
      [](const auto& value) -> int64_t {
        if constexpr (requires { value.size(); })
          return static_cast<int64_t>(value.size());
        return -1;
      },
      value_);
}

absl::Span<const FunctionAttr> AttrValue::functions() const {
  return const_cast<AttrValue*>(this)->mutable_functions();
}

absl::Span<FunctionAttr> AttrValue::mutable_functions() {
  if (auto* one = std::get_if<FunctionAttr>(&value_)) return {one, 1};
  if (auto* list = std::get_if<std::vector<FunctionAttr>>(&value_))
    return absl::MakeSpan(*list);
  return {};
}

bool operator==(const AttrValue& a, const AttrValue& b) {
  if (a.kind() != b.kind()) return a.list_size() == 0 && b.list_size() == 0;
  return std::visit(
      [&]<typename T>(const T& value) { return Same(value, *b.get_if<T>()); },
      a.value_);
}

std::string_view AttrKindName(AttrValue::Kind kind) {
  static constexpr std::array<std::string_view,
                              std::variant_size_v<AttrValue::Variant>>
      kNames = {"string",       "int",         "float",        "bool",
                "type",         "shape",       "tensor",       "func",
                "list(string)", "list(int)",   "list(float)",  "list(bool)",
                "list(type)",   "list(shape)", "list(tensor)", "list(func)",
                "placeholder",  "opaque"};
  return kNames[static_cast<size_t>(kind)];
}

std::ostream& operator<<(std::ostream& out, const AttrValue& value) {
  return out << std::visit([](const auto& held) { return Format(held); },
                           value.variant());
}

AttrMap::AttrMap(std::initializer_list<Entry> entries) {
  entries_.reserve(entries.size());
  for (const auto& [name, value] : entries) Set(name, value);
}

void AttrMap::Set(std::string_view name, AttrValue value) {
  const auto place = LowerBound(entries_, name);
  if (place != entries_.end() && place->first == name) {
    place->second = std::move(value);
  } else {
    entries_.emplace(place, name, std::move(value));
  }
}

void AttrMap::Erase(std::string_view name) {
  const auto place = LowerBound(entries_, name);
  if (place != entries_.end() && place->first == name) entries_.erase(place);
}

const AttrValue* AttrMap::Find(std::string_view name) const {
  // Among a few names, a scan that compares lengths first beats a search.
  constexpr size_t kMostScanned = 8;
  if (entries_.size() <= kMostScanned) {
    for (const auto& [known, value] : entries_) {
      if (known == name) return &value;
    }
    return nullptr;
  }
  const auto place = LowerBound(entries_, name);
  return place != entries_.end() && place->first == name ? &place->second
                                                         : nullptr;
}

AttrValue* AttrMap::Find(std::string_view name) {
  return const_cast<AttrValue*>(std::as_const(*this).Find(name));
}

}  // namespace unified
