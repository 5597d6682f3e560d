#include "graph/proto/signature_proto.h"

#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "core/dtypes.h"
#include "core/ref_types.h"
#include "core/status.h"
#include "graph/proto/attr_proto.h"
#include "graph/proto/tensor_proto.h"

namespace unified {
namespace {

using Kind = AttrValue::Kind;
using ArgDefs = google::protobuf::RepeatedPtrField<proto::OpDef::ArgDef>;

// Every call is checked against all of them.
absl::Status CheckFew(int count, std::string_view what) {
  constexpr int kMost = 256;
  if (count <= kMost) return absl::OkStatus();
  return ResourceExhausted("it declares ", count, ' ', what, ", and at most ",
                           kMost, " are supported");
}

// Item `i`, which is added if it is the next one.
template <typename T>
T& ItemAt(google::protobuf::RepeatedPtrField<T>& items, int i) {
  return i < items.size() ? items[i] : *items.Add();
}

absl::StatusOr<Kind> KindNamed(std::string_view name) {
  for (int i = 0; i <= static_cast<int>(Kind::kFunctionList); ++i) {
    if (AttrKindName(static_cast<Kind>(i)) == name) return static_cast<Kind>(i);
  }
  return InvalidArgument("there is no kind of attribute named ", Quoted(name));
}

absl::StatusOr<AttrSpec> AttrSpecFromProto(const proto::OpDef::AttrDef& def) {
  AttrSpec spec{.name = def.name()};
  UNIFIED_ASSIGN_OR_RETURN(spec.kind, KindNamed(def.type()));
  if (def.has_default_value()) {
    UNIFIED_ASSIGN_OR_RETURN(spec.default_value,
                             AttrFromProto(def.default_value()));
  }
  const proto::AttrValue::ListValue& allowed = def.allowed_values().list();
  UNIFIED_RETURN_IF_ERROR(
      CheckFew(allowed.type_size() + allowed.s_size(), "allowed values"));
  for (const int dtype : allowed.type()) {
    spec.allowed_types.push_back(DTypeFromProto(dtype));
  }
  spec.allowed_strings.assign(allowed.s().begin(), allowed.s().end());
  if (def.has_minimum()) spec.minimum = def.minimum();
  return spec;
}

void AttrSpecToProto(const AttrSpec& spec, proto::OpDef::AttrDef& def) {
  def.set_name(spec.name);
  def.set_type(std::string(AttrKindName(spec.kind)));
  def.clear_default_value();
  def.clear_allowed_values();
  if (spec.default_value) {
    AttrToProto(*spec.default_value, *def.mutable_default_value());
  }
  if (!spec.allowed_types.empty()) {
    AttrToProto(spec.allowed_types, *def.mutable_allowed_values());
  } else if (!spec.allowed_strings.empty()) {
    AttrToProto(spec.allowed_strings, *def.mutable_allowed_values());
  }
  def.set_has_minimum(spec.minimum.has_value());
  def.set_minimum(spec.minimum.value_or(0));
}

absl::Status CheckArg(const ArgSpec& arg, const OpSignature& signature) {
  if (arg.dtype == DType::kInvalid && arg.type_attr.empty() &&
      arg.type_list_attr.empty()) {
    return InvalidArgument("argument ", Quoted(arg.name), " has no type");
  }
  if (!arg.number_attr.empty() && !arg.type_list_attr.empty()) {
    return InvalidArgument("argument ", Quoted(arg.name),
                           " has both a number_attr and a type_list_attr");
  }
  for (const auto& [name, kind] : {std::pair(&arg.type_attr, Kind::kType),
                                   {&arg.type_list_attr, Kind::kTypeList},
                                   {&arg.number_attr, Kind::kInt}}) {
    if (name->empty()) continue;
    const AttrSpec* attr = signature.FindAttr(*name);
    if (attr == nullptr || attr->kind != kind) {
      return InvalidArgument("argument ", Quoted(arg.name), " needs the ",
                             AttrKindName(kind), " attribute ", Quoted(*name),
                             ", which is not declared");
    }
  }
  return absl::OkStatus();
}

absl::StatusOr<std::vector<ArgSpec>> ArgsFromProto(
    const ArgDefs& defs, const OpSignature& signature) {
  std::vector<ArgSpec> args;
  for (const proto::OpDef::ArgDef& def : defs) {
    args.push_back({.name = def.name(),
                    .dtype = DTypeFromProto(def.type()),
                    .type_attr = def.type_attr(),
                    .type_list_attr = def.type_list_attr(),
                    .number_attr = def.number_attr()});
    UNIFIED_RETURN_IF_ERROR(CheckArg(args.back(), signature));
    if (def.is_ref()) args.back().dtype = WithRef(args.back().dtype);
  }
  return args;
}

void ArgsToProto(const std::vector<ArgSpec>& args, ArgDefs& defs) {
  for (int i = 0; const ArgSpec& arg : args) {
    proto::OpDef::ArgDef& def = ItemAt(defs, i++);
    def.set_name(arg.name);
    def.set_type(DTypeToProto(arg.dtype == kRefOfAttr ? DType::kInvalid
                                                      : WithoutRef(arg.dtype)));
    if (IsRefArg(arg)) def.set_is_ref(true);
    def.set_type_attr(arg.type_attr);
    def.set_type_list_attr(arg.type_list_attr);
    def.set_number_attr(arg.number_attr);
  }
}

}  // namespace

absl::StatusOr<OpSignature> SignatureFromProto(const proto::OpDef& message) {
  UNIFIED_RETURN_IF_ERROR(CheckFew(message.attr_size(), "attributes"));
  OpSignature signature{.name = message.name(),
                        .is_stateful = message.is_stateful()};
  for (const proto::OpDef::AttrDef& def : message.attr()) {
    absl::StatusOr<AttrSpec> spec = AttrSpecFromProto(def);
    if (!spec.ok()) {
      return Annotate(spec.status(), Cat("attribute ", Quoted(def.name())));
    }
    signature.attrs.push_back(*std::move(spec));
  }
  UNIFIED_ASSIGN_OR_RETURN(signature.inputs,
                           ArgsFromProto(message.input_arg(), signature));
  UNIFIED_ASSIGN_OR_RETURN(signature.outputs,
                           ArgsFromProto(message.output_arg(), signature));
  return signature;
}

void SignatureToProto(const OpSignature& signature, proto::OpDef& message) {
  message.set_name(signature.name);
  ArgsToProto(signature.inputs, *message.mutable_input_arg());
  ArgsToProto(signature.outputs, *message.mutable_output_arg());
  for (int i = 0; const AttrSpec& spec : signature.attrs) {
    AttrSpecToProto(spec, ItemAt(*message.mutable_attr(), i++));
  }
  message.set_is_stateful(signature.is_stateful);
}

}  // namespace unified
