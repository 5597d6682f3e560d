// Reads the notation that op_signature.h describes.

#include <algorithm>
#include <charconv>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "core/op_signature.h"
#include "core/ref_types.h"
#include "core/status.h"
#include "core/system/float_mode.h"

namespace unified {
namespace {

using Kind = AttrValue::Kind;

std::string_view Trim(std::string_view text) {
  text.remove_prefix(std::min(text.find_first_not_of(' '), text.size()));
  return text.substr(0, text.find_last_not_of(' ') + 1);
}

// Removes the first `separator` and what follows it from `text`, and returns
// the latter.
std::optional<std::string_view> CutAt(std::string_view& text,
                                      std::string_view separator) {
  const size_t place = text.find(separator);
  if (place == std::string_view::npos) return std::nullopt;
  const std::string_view rest = Trim(text.substr(place + separator.size()));
  text = Trim(text.substr(0, place));
  return rest;
}

// Strips `open` and `close` from the ends of `text`, if it has both.
bool Unwrap(std::string_view& text, std::string_view open, char close) {
  if (text.size() <= open.size() || !text.starts_with(open) ||
      !text.ends_with(close))
    return false;
  text = text.substr(open.size(), text.size() - open.size() - 1);
  return true;
}

std::vector<std::string_view> SplitItems(std::string_view text) {
  std::vector<std::string_view> items;
  for (text = Trim(text); !text.empty();) {
    items.push_back(text);
    text = CutAt(items.back(), ",").value_or("");
  }
  return items;
}

template <typename T>
std::optional<T> ParseValue(std::string_view text) {
  if constexpr (std::is_same_v<T, std::string>) {
    if (Unwrap(text, "'", '\'') || Unwrap(text, "\"", '"'))
      return std::string(text);
  } else if constexpr (std::is_same_v<T, bool>) {
    if (text == "true" || text == "false") return text == "true";
  } else if constexpr (std::is_same_v<T, DType>) {
    return ParseDType(text);
  } else {
    T number = 0;
    const auto [end, error] =
        std::from_chars(text.data(), text.data() + text.size(), number);
    if (error == std::errc() && end == text.data() + text.size()) return number;
  }
  return std::nullopt;
}

template <typename T>
std::optional<std::vector<T>> ParseList(std::string_view text) {
  if (!Unwrap(text, "[", ']')) return std::nullopt;
  std::vector<T> values;
  for (const std::string_view item : SplitItems(text)) {
    std::optional<T> value = ParseValue<T>(item);
    if (!value) return std::nullopt;
    values.push_back(*std::move(value));
  }
  return values;
}

std::optional<AttrValue> ParseDefault(Kind kind, std::string_view text) {
  switch (kind) {
    case Kind::kString:
      return ParseValue<std::string>(text);
    case Kind::kInt:
      return ParseValue<int64_t>(text);
    case Kind::kFloat:
      return ParseValue<float>(text);
    case Kind::kBool:
      return ParseValue<bool>(text);
    case Kind::kType:
      return ParseValue<DType>(text);
    case Kind::kStringList:
      return ParseList<std::string>(text);
    case Kind::kIntList:
      return ParseList<int64_t>(text);
    case Kind::kFloatList:
      return ParseList<float>(text);
    case Kind::kBoolList:
      return ParseList<bool>(text);
    case Kind::kTypeList:
      return ParseList<DType>(text);
    case Kind::kShape:
      if (text == "?") return Shape::Unknown();
      if (const auto dims = ParseList<int64_t>(text))
        return Shape(absl::MakeConstSpan(*dims));
      return std::nullopt;
    case Kind::kShapeList:
      if (text == "[]") return std::vector<Shape>();
      return std::nullopt;
    default:
      return std::nullopt;
  }
}

bool InGroup(std::string_view group, DType dtype) {
  const bool real = IsInteger(dtype) || IsFloating(dtype);
  if (group == "signed") return IsSignedInteger(dtype);
  if (group == "unsigned") return IsUnsignedInteger(dtype);
  if (group == "integer") return IsInteger(dtype);
  if (group == "floating") return IsFloating(dtype);
  if (group == "complex") return IsComplex(dtype);
  if (group == "real") return real;
  return group == "number" && (real || IsComplex(dtype));
}

// Reads the inside of "{...}" into the allowed values of `spec`.
bool ParseChoices(std::string_view text, AttrSpec& spec) {
  for (const std::string_view item : SplitItems(text)) {
    if (std::optional<std::string> choice = ParseValue<std::string>(item)) {
      spec.allowed_strings.push_back(*std::move(choice));
    } else if (const std::optional<DType> dtype = ParseDType(item)) {
      spec.allowed_types.push_back(*dtype);
    } else {
      const size_t before = spec.allowed_types.size();
      for (const DType member :
           {kHalf, kBFloat16, kFloat, kDouble, kInt8, kInt16, kInt32, kInt64,
            kUInt8, kUInt16, kUInt32, kUInt64, kComplex64, kComplex128}) {
        if (InGroup(item, member)) spec.allowed_types.push_back(member);
      }
      if (spec.allowed_types.size() == before) return false;
    }
  }
  return spec.allowed_strings.empty() != spec.allowed_types.empty();
}

bool ParseKind(std::string_view text, AttrSpec& spec) {
  const bool is_list = Unwrap(text, "list(", ')');
  if (Unwrap(text, "{", '}')) {
    if (!ParseChoices(text, spec)) return false;
    text = spec.allowed_types.empty() ? "string" : "type";
  }
  constexpr int kNumSingleKinds = static_cast<int>(Kind::kStringList);
  for (int kind = 0; kind < kNumSingleKinds; ++kind) {
    if (AttrKindName(static_cast<Kind>(kind)) == text) {
      spec.kind = static_cast<Kind>(is_list ? kind + kNumSingleKinds : kind);
      return true;
    }
  }
  return false;
}

}  // namespace

absl::StatusOr<AttrSpec> ParseAttrSpec(std::string_view text) {
  const DefaultFloatMode float_mode;
  const auto bad = [&](std::string_view part) {
    return InvalidArgument("cannot read the ", part, " of the attribute ",
                           Quoted(text));
  };
  std::string_view name = text;
  std::string_view kind = CutAt(name, ":").value_or("");
  const std::optional<std::string_view> default_value = CutAt(kind, " = ");
  const std::optional<std::string_view> minimum = CutAt(kind, ">=");

  AttrSpec spec{.name = std::string(name)};
  if (name.empty()) return bad("name");
  if (!ParseKind(kind, spec)) return bad("kind");
  if (minimum) {
    spec.minimum = ParseValue<int64_t>(*minimum);
    if (!spec.minimum) return bad("minimum");
  }
  if (default_value) {
    spec.default_value = ParseDefault(spec.kind, *default_value);
    if (!spec.default_value) return bad("default");
  }
  return spec;
}

absl::StatusOr<ArgSpec> ParseArgSpec(std::string_view text,
                                     absl::Span<const AttrSpec> attrs) {
  const auto is_attr = [&](std::string_view name, Kind kind) {
    return std::ranges::any_of(attrs, [&](const AttrSpec& attr) {
      return attr.name == name && attr.kind == kind;
    });
  };
  std::string_view name = text;
  std::string_view type = CutAt(name, ":").value_or("");
  ArgSpec arg{.name = std::string(name)};
  if (const std::optional<std::string_view> item_type = CutAt(type, "*")) {
    if (!is_attr(type, Kind::kInt)) {
      return InvalidArgument("the length of the argument ", Quoted(text),
                             " is no int attribute");
    }
    arg.number_attr = type;
    type = *item_type;
  }
  constexpr std::string_view kRef = "Ref(";
  const bool is_ref = type.starts_with(kRef) && type.ends_with(')');
  if (is_ref) type = type.substr(kRef.size(), type.size() - kRef.size() - 1);
  if (is_attr(type, Kind::kType)) {
    arg.type_attr = type;
  } else if (is_attr(type, Kind::kTypeList) && arg.number_attr.empty()) {
    arg.type_list_attr = type;
  } else if (const std::optional<DType> dtype = ParseDType(type)) {
    arg.dtype = *dtype;
  } else {
    return InvalidArgument("cannot read the type of the argument ",
                           Quoted(text));
  }
  if (is_ref) arg.dtype = WithRef(arg.dtype);
  return arg;
}

}  // namespace unified
