#include "custom/signature.h"

#include <algorithm>
#include <array>
#include <optional>
#include <set>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "absl/strings/ascii.h"
#include "core/ref_types.h"
#include "core/status.h"
#include "graph/proto/attr_proto.h"
#include "graph/proto/message.h"

namespace unified {
namespace {

using Kind = AttrValue::Kind;

bool IsWordCharacter(char c) { return absl::ascii_isalnum(c) || c == '_'; }

std::string_view Trimmed(std::string_view text) {
  constexpr std::string_view kSpace = " \t\r\n";
  text.remove_prefix(std::min(text.find_first_not_of(kSpace), text.size()));
  return text.substr(0, text.find_last_not_of(kSpace) + 1);
}

// Spells TensorFlow's groups of dtypes as ParseAttrSpec does, and leaves out
// the spaces between tokens.
std::string PlainKind(std::string_view text) {
  constexpr const char* kQuantized = "qint8,quint8,qint16,quint16,qint32";
  std::string plain;
  while (!(text = Trimmed(text)).empty()) {
    const size_t length =
        std::ranges::find_if_not(text, IsWordCharacter) - text.begin();
    const std::string_view token = text.substr(0, std::max<size_t>(length, 1));
    text.remove_prefix(token.size());
    if (length > 0 && !plain.empty() && IsWordCharacter(plain.back())) {
      plain += ' ';
    }
    std::string group;
    if (token == "numbertype" || token == "numerictype") {
      group = Cat("number,", kQuantized);
    } else if (token == "realnumbertype" || token == "realnumerictype") {
      group = "real";
    } else if (token == "quantizedtype") {
      group = kQuantized;
    }
    const bool is_in_set = plain.find('{') != std::string::npos;
    plain += group.empty() ? std::string(token)
             : is_in_set   ? group
                           : Cat("{", group, "}");
  }
  return plain;
}

// A value in protobuf's text form, such as DT_FLOAT or { dim { size: 2 } }.
absl::StatusOr<AttrValue> ParseTextValue(Kind kind, std::string_view text) {
  // In the order of the single kinds, which the lists repeat.
  constexpr std::array kFields = {"s",    "i",     "f",      "b",
                                  "type", "shape", "tensor", "func"};
  const auto index = static_cast<size_t>(kind);
  std::string field = Cat(kFields[index % kFields.size()], ": ", text);
  if (index >= kFields.size()) field = Cat("list { ", field, " }");
  proto::AttrValue message;
  UNIFIED_RETURN_IF_ERROR(ParseTextMessage(field, message));
  return AttrFromProto(message);
}

// The position of the first `wanted` that is not inside quotes.
size_t FindUnquoted(std::string_view text, char wanted) {
  char quote = 0;
  for (size_t i = 0; i < text.size(); ++i) {
    if (quote != 0) {
      if (text[i] == quote) quote = 0;
      if (text[i] == '\\') ++i;
    } else if (text[i] == '\'' || text[i] == '"') {
      quote = text[i];
    } else if (text[i] == wanted && !text.substr(0, i + 1).ends_with(">=")) {
      return i;
    }
  }
  return std::string_view::npos;
}

// Reads "kind" or "kind >= minimum".
std::optional<AttrSpec> ParseKind(std::string_view text) {
  std::vector<std::string> choices;
  std::string plain(text);
  if (text.find_first_of("'\"") != std::string_view::npos) {
    const size_t open = FindUnquoted(text, '{');
    const size_t close = FindUnquoted(text, '}');
    if (open >= close || close == std::string_view::npos) return std::nullopt;
    const absl::StatusOr<AttrValue> list =
        ParseTextValue(Kind::kStringList,
                       Cat("[", text.substr(open + 1, close - open - 1), "]"));
    if (!list.ok() || list->kind() != Kind::kStringList) return std::nullopt;
    choices = *list->get_if<std::vector<std::string>>();
    plain.replace(open, close - open + 1, "string");
  }
  absl::StatusOr<AttrSpec> spec = ParseAttrSpec("a: " + PlainKind(plain));
  if (!spec.ok()) return std::nullopt;
  spec->allowed_strings = std::move(choices);
  return *std::move(spec);
}

absl::StatusOr<AttrValue> ParseDefault(Kind kind, std::string_view text) {
  // Only protobuf knows the escapes in strings.
  if (text.find_first_of("'\"") == std::string_view::npos) {
    absl::StatusOr<AttrSpec> plain =
        ParseAttrSpec(Cat("a: ", AttrKindName(kind), " = ", text));
    if (plain.ok() && plain->default_value) return *plain->default_value;
  }
  absl::StatusOr<AttrValue> value = ParseTextValue(kind, text);
  if (value.ok()) return value;
  return InvalidArgument("its default is no ", AttrKindName(kind));
}

absl::StatusOr<AttrSpec> ParseAttr(std::string_view text) {
  const size_t colon = text.find(':');
  if (colon == std::string_view::npos) {
    return InvalidArgument("it must read 'name: kind'");
  }
  const std::string_view name = Trimmed(text.substr(0, colon));
  if (name.empty() || !absl::ascii_isalpha(name[0]) ||
      !std::ranges::all_of(name, IsWordCharacter) || ParseDType(name)) {
    return InvalidArgument(
        "its name must match [a-zA-Z][a-zA-Z0-9_]*, and be no dtype");
  }
  text.remove_prefix(colon + 1);
  const size_t equals = FindUnquoted(text, '=');
  std::optional<AttrSpec> spec = ParseKind(text.substr(0, equals));
  if (!spec) {
    return InvalidArgument(Quoted(Trimmed(text.substr(0, equals))),
                           " is no kind of attribute");
  }
  spec->name = name;
  if (spec->minimum && spec->kind != Kind::kInt &&
      (spec->kind < Kind::kStringList || *spec->minimum < 0)) {
    return InvalidArgument("only an int, or a list's length, has a minimum");
  }
  if (equals != std::string_view::npos) {
    UNIFIED_ASSIGN_OR_RETURN(
        spec->default_value,
        ParseDefault(spec->kind, Trimmed(text.substr(equals + 1))));
  }
  return *std::move(spec);
}

// Also gives the attribute that holds its length the least one: by default 1.
absl::StatusOr<ArgSpec> ParseArg(std::string text,
                                 std::vector<AttrSpec>& attrs) {
  std::ranges::replace_if(text, absl::ascii_isspace, ' ');
  UNIFIED_ASSIGN_OR_RETURN(ArgSpec arg, ParseArgSpec(text, attrs));
  if (arg.name.empty() || !absl::ascii_islower(arg.name[0]) ||
      !std::ranges::all_of(arg.name, IsWordCharacter) ||
      std::ranges::any_of(arg.name, absl::ascii_isupper)) {
    return InvalidArgument("the name of the argument ", Quoted(text),
                           " must match [a-z][a-z0-9_]*");
  }
  if (IsRefArg(arg)) {
    return Unimplemented("the argument ", Quoted(text),
                         " is a reference, which a custom op cannot take");
  }
  for (AttrSpec& attr : attrs) {
    if (attr.name != arg.number_attr && attr.name != arg.type_list_attr) {
      continue;
    }
    attr.minimum = attr.minimum.value_or(1);
    if (*attr.minimum < 0) {
      return InvalidArgument("the length of the argument ", Quoted(text),
                             " must not have a negative minimum");
    }
  }
  return arg;
}

absl::Status CheckOpName(std::string_view name) {
  // TensorFlow's private ops begin with '_', and '>' ends a name space.
  if (!name.empty() && (absl::ascii_isupper(name[0]) || name[0] == '_') &&
      std::ranges::all_of(
          name, [](char c) { return IsWordCharacter(c) || c == '>'; })) {
    return absl::OkStatus();
  }
  return InvalidArgument("its name must match [A-Z_][a-zA-Z0-9_>]*");
}

absl::Status CheckNamesDiffer(const OpSignature& signature) {
  std::multiset<std::string_view> names;
  for (const AttrSpec& attr : signature.attrs) names.insert(attr.name);
  for (const ArgSpec& arg : signature.inputs) names.insert(arg.name);
  for (const ArgSpec& arg : signature.outputs) names.insert(arg.name);
  const auto twin = std::ranges::adjacent_find(names);
  if (twin == names.end()) return absl::OkStatus();
  return InvalidArgument("it uses the name ", Quoted(*twin), " twice");
}

}  // namespace

absl::StatusOr<OpSignature> SignatureOf(const CustomOp& op) {
  UNIFIED_RETURN_IF_ERROR(CheckOpName(op.name));
  OpSignature signature{.name = op.name, .is_stateful = op.is_stateful};
  for (const std::string& text : op.attrs) {
    absl::StatusOr<AttrSpec> attr = ParseAttr(text);
    if (!attr.ok()) return Annotate(attr.status(), "attribute " + Quoted(text));
    signature.attrs.push_back(*std::move(attr));
  }
  for (const auto& [texts, args] : {std::pair(&op.inputs, &signature.inputs),
                                    {&op.outputs, &signature.outputs}}) {
    for (const std::string& text : *texts) {
      UNIFIED_ASSIGN_OR_RETURN(args->emplace_back(),
                               ParseArg(text, signature.attrs));
      signature.is_stateful |= args->back().dtype == kResource;
    }
  }
  for (const AttrSpec& attr : signature.attrs) {
    if (!attr.default_value) continue;
    UNIFIED_RETURN_IF_ERROR(
        Annotate(CheckAttr(attr, *attr.default_value), "a default is invalid"));
  }
  UNIFIED_RETURN_IF_ERROR(CheckNamesDiffer(signature));
  return signature;
}

}  // namespace unified
