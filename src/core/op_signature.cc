#include "core/op_signature.h"

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "core/dtypes.h"
#include "core/ref_types.h"
#include "core/shapes.h"
#include "core/status.h"

namespace unified {
namespace {

using Kind = AttrValue::Kind;
using Lengths = absl::InlinedVector<int, 6>;

// Keeps a bad length attribute from asking for all memory.
constexpr int64_t kMaxListLength = int64_t{1} << 22;

// The single value of kind `T`, or the items of a list of them.
template <typename T>
absl::Span<const T> Items(const AttrValue& value) {
  if (const T* one = value.get_if<T>()) return {one, 1};
  if (const auto* list = value.get_if<std::vector<T>>()) return *list;
  return {};
}

absl::Status CheckAttrValue(const AttrSpec& spec, const AttrValue& value) {
  const bool is_list = spec.kind >= Kind::kStringList;
  if (value.kind() != spec.kind && !(is_list && value.list_size() == 0)) {
    return InvalidArgument("it must be of kind ", AttrKindName(spec.kind),
                           ", not ", AttrKindName(value.kind()));
  }
  for (const DType dtype : Items<DType>(value)) {
    if (!spec.allowed_types.empty() &&
        std::ranges::find(spec.allowed_types, dtype) ==
            spec.allowed_types.end()) {
      return InvalidArgument("the dtype ", dtype, " is not one of ",
                             Join(spec.allowed_types));
    }
    if (dtype == DType::kInvalid)
      return InvalidArgument("it holds no valid dtype");
  }
  for (const std::string& text : Items<std::string>(value)) {
    if (!spec.allowed_strings.empty() &&
        std::ranges::find(spec.allowed_strings, text) ==
            spec.allowed_strings.end()) {
      return InvalidArgument(Quoted(text), " is not one of ",
                             Join(spec.allowed_strings));
    }
  }
  for (const Shape& shape : Items<Shape>(value))
    UNIFIED_RETURN_IF_ERROR(CheckShape(shape));
  for (const Array& array : Items<Array>(value)) {
    if (!array.has_value())
      return InvalidArgument("it holds a tensor without a value");
  }
  if (spec.minimum) {
    const int64_t* number = value.get_if<int64_t>();
    const int64_t actual = number != nullptr ? *number : value.list_size();
    if (actual < *spec.minimum) {
      return InvalidArgument(is_list ? "its length" : "it",
                             " must be at least ", *spec.minimum, ", not ",
                             actual);
    }
  }
  return absl::OkStatus();
}

absl::Status MissingAttr(std::string_view name) {
  return InvalidArgument("the attribute ", Quoted(name), " must be set");
}

const std::string& LengthAttr(const ArgSpec& arg) {
  return arg.number_attr.empty() ? arg.type_list_attr : arg.number_attr;
}

// Whether each call that added inputs added exactly one argument.
bool GroupsMatchArgs(const OpSignature& signature,
                     absl::Span<const int> groups) {
  return std::ranges::equal(groups, signature.inputs,
                            [](int group, const ArgSpec& arg) {
                              return (group >= 0) == arg.is_list();
                            });
}

absl::Status WrongInputCount(const OpSignature& signature,
                             const Lengths& lengths, size_t given) {
  std::vector<std::string> names;
  int64_t known = 0;
  bool open = false;
  for (size_t i = 0; i < lengths.size(); ++i) {
    names.push_back(signature.inputs[i].name +
                    (signature.inputs[i].is_list() ? "..." : ""));
    known += std::max(lengths[i], 0);
    open |= lengths[i] < 0;
  }
  return InvalidArgument(
      "it takes ", open ? "at least " : "", Count(known, "input"),
      names.empty() ? "" : Cat(" (", Join(names), ")"), ", but got ", given);
}

// How many of the `given` inputs go to each argument.
absl::StatusOr<Lengths> InputLengths(const OpSignature& signature, size_t given,
                                     absl::Span<const int> groups,
                                     const AttrMap& attrs) {
  Lengths lengths;
  auto left = static_cast<int64_t>(given);
  const std::string* open_attr = nullptr;
  int num_open = 0;
  for (const ArgSpec& arg : signature.inputs) {
    int length = 1;
    if (arg.is_list()) {
      if (attrs.Find(LengthAttr(arg)) != nullptr) {
        UNIFIED_ASSIGN_OR_RETURN(length, ArgLength(arg, attrs));
      } else if (GroupsMatchArgs(signature, groups)) {
        length = groups[lengths.size()];
      } else if (open_attr != nullptr && *open_attr != LengthAttr(arg)) {
        return MissingAttr(*open_attr);
      } else {
        open_attr = &LengthAttr(arg);
        ++num_open;
        length = -1;
      }
    }
    lengths.push_back(length);
    left -= std::max(length, 0);
  }
  if (left < 0 || (num_open == 0 ? left : left % num_open) != 0) {
    return WrongInputCount(signature, lengths, given);
  }
  if (num_open > 0)
    std::ranges::replace(lengths, -1, static_cast<int>(left / num_open));
  return lengths;
}

absl::Status WrongInputType(const ArgSpec& arg, size_t item, DType wanted,
                            DType given) {
  return InvalidArgument(
      "the input ", Quoted(arg.name), arg.is_list() ? Cat("[", item, "]") : "",
      " must be ", wanted,
      arg.type_attr.empty() ? "" : Cat(" (", arg.type_attr, ")"), ", but is ",
      given);
}

// Infers the attributes that `arg` refers to, or checks `dtypes` against them.
absl::Status MatchArg(const ArgSpec& arg, absl::Span<const DType> dtypes,
                      AttrMap& attrs) {
  if (!arg.number_attr.empty() && attrs.Find(arg.number_attr) == nullptr) {
    attrs.Set(arg.number_attr, dtypes.size());
  }
  if (!arg.type_list_attr.empty() &&
      attrs.Find(arg.type_list_attr) == nullptr) {
    std::vector<DType> list(dtypes.size());
    std::ranges::transform(dtypes, list.begin(), WithoutRef);
    attrs.Set(arg.type_list_attr, std::move(list));
  }
  if (arg.is_list()) {
    UNIFIED_ASSIGN_OR_RETURN(const size_t length, ArgLength(arg, attrs));
    if (length != dtypes.size()) {
      return InvalidArgument("the input ", Quoted(arg.name), " must have ",
                             Count(length, "item"), " (", LengthAttr(arg),
                             "), but has ", dtypes.size());
    }
  }
  for (size_t i = 0; i < dtypes.size(); ++i) {
    const DType given = WithoutRef(dtypes[i]);
    if (given == DType::kInvalid) continue;
    DType wanted = arg.dtype;
    if (!arg.type_list_attr.empty()) {
      wanted = Items<DType>(*attrs.Find(arg.type_list_attr))[i];
    } else if (!arg.type_attr.empty()) {
      const DType* known = attrs.FindAs<DType>(arg.type_attr);
      if (known == nullptr) attrs.Set(arg.type_attr, given);
      wanted = known != nullptr ? *known : given;
    }
    if (WithoutRef(wanted) != given)
      return WrongInputType(arg, i, wanted, given);
  }
  return absl::OkStatus();
}

}  // namespace

const AttrSpec* OpSignature::FindAttr(std::string_view attr_name) const {
  const auto found = std::ranges::find(attrs, attr_name, &AttrSpec::name);
  return found == attrs.end() ? nullptr : &*found;
}

absl::Status CheckAttr(const AttrSpec& spec, const AttrValue& value) {
  absl::Status status = CheckAttrValue(spec, value);
  if (status.ok()) return status;
  return Annotate(status, "attribute " + Quoted(spec.name));
}

absl::Status CompleteAttrs(const OpSignature& signature,
                           absl::Span<const DType> inputs,
                           absl::Span<const int> groups, AttrMap& attrs) {
  // Kinds are checked before inference relies on them.
  for (const auto& [name, value] : attrs) {
    const AttrSpec* spec = signature.FindAttr(name);
    if (spec != nullptr && spec->kind != value.kind())
      UNIFIED_RETURN_IF_ERROR(CheckAttr(*spec, value));
  }
  attrs.Reserve(signature.attrs.size());
  UNIFIED_ASSIGN_OR_RETURN(
      const Lengths lengths,
      InputLengths(signature, inputs.size(), groups, attrs));
  for (size_t i = 0; i < lengths.size(); ++i) {
    UNIFIED_RETURN_IF_ERROR(
        MatchArg(signature.inputs[i], inputs.first(lengths[i]), attrs));
    inputs.remove_prefix(lengths[i]);
  }
  for (const AttrSpec& spec : signature.attrs) {
    if (const AttrValue* value = attrs.Find(spec.name)) {
      UNIFIED_RETURN_IF_ERROR(CheckAttr(spec, *value));
    } else if (spec.default_value) {
      attrs.Set(spec.name, *spec.default_value);
    } else {
      return MissingAttr(spec.name);
    }
  }
  return absl::OkStatus();
}

absl::StatusOr<int> ArgLength(const ArgSpec& arg, const AttrMap& attrs) {
  if (!arg.is_list()) return 1;
  const AttrValue* value = attrs.Find(LengthAttr(arg));
  if (value == nullptr) return MissingAttr(LengthAttr(arg));
  int64_t length = -1;
  if (arg.number_attr.empty()) {
    if (value->list_size() == std::ssize(Items<DType>(*value)))
      length = value->list_size();
  } else if (const int64_t* number = value->get_if<int64_t>()) {
    length = *number;
  }
  if (length < 0 || length > kMaxListLength) {
    return InvalidArgument("the attribute ", Quoted(LengthAttr(arg)),
                           " must give a length from 0 to ", kMaxListLength,
                           ", but is ", *value);
  }
  return static_cast<int>(length);
}

absl::StatusOr<DTypeList> ArgTypes(absl::Span<const ArgSpec> args,
                                   const AttrMap& attrs) {
  DTypeList dtypes;
  for (const ArgSpec& arg : args) {
    UNIFIED_ASSIGN_OR_RETURN(const int length, ArgLength(arg, attrs));
    if (!arg.type_list_attr.empty()) {
      const absl::Span<const DType> list =
          Items<DType>(*attrs.Find(arg.type_list_attr));
      dtypes.insert(dtypes.end(), list.begin(), list.end());
      continue;
    }
    const DType* dtype =
        arg.type_attr.empty() ? &arg.dtype : attrs.FindAs<DType>(arg.type_attr);
    if (dtype == nullptr) return MissingAttr(arg.type_attr);
    for (int i = 0; i < length; ++i) {
      dtypes.push_back(IsRefArg(arg) ? WithRef(*dtype) : *dtype);
    }
  }
  return dtypes;
}

}  // namespace unified
