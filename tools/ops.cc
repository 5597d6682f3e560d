#include <iostream>
#include <string>
#include <string_view>
#include <vector>

#include "commands.h"
#include "core/op_record.h"
#include "core/ref_types.h"
#include "core/status.h"
#include "sections.h"
#include "unified_api/error.h"

namespace unified::tool {
namespace {

constexpr std::string_view kPreface = R"(# Ops

`unified ops --markdown` generates this page from the ops' records, and `unified ops NAME` prints one
entry. Names and signatures are TensorFlow's. The C++ builders are in
[include/unified_api/ops](../include/unified_api/ops), and `RawOp` builds any op by its name.

`x: T` is a tensor whose dtype is the attribute `T`, and `x: N * T` is a list of `N` such tensors.
Braces hold the allowed values of an attribute, `>=` gives its least value or length, and `=` its
default. Among dtypes, `integer` stands for all widths, signed or not, `floating` for float16, bfloat16,
float32 and float64, `complex` for both complex types, `real` for `integer` and `floating`, and `number`
for `real` and `complex`.

| Op | Summary | Inputs and outputs | Attributes |
|---|---|---|---|
)";

std::string ArgsText(const std::vector<ArgSpec>& args) {
  std::vector<std::string> texts;
  for (const ArgSpec& arg : args) {
    const std::string& attr =
        arg.type_attr.empty() ? arg.type_list_attr : arg.type_attr;
    const std::string type =
        attr.empty() ? DTypeName(WithoutRef(arg.dtype)) : attr;
    texts.push_back(Cat(arg.name, ": ", arg.number_attr,
                        arg.number_attr.empty() ? "" : " * ",
                        IsRefArg(arg) ? Cat("Ref(", type, ")") : type));
  }
  return Cat("(", Join(texts), ")");
}

std::string SignatureText(const OpSignature& signature) {
  return Cat(ArgsText(signature.inputs), " -> ", ArgsText(signature.outputs));
}

// Removes from `dtypes` the groups that it holds whole, and names them.
std::vector<std::string> TakeGroups(std::vector<DType>& dtypes) {
  std::vector<std::string> groups;
  for (const char* group :
       {"number", "real", "floating", "integer", "complex"}) {
    const std::vector<DType> members =
        OrThrow(ParseAttrSpec(Cat("T: {", group, "}"))).allowed_types;
    std::vector<DType> rest = dtypes;
    for (const DType member : members) std::erase(rest, member);
    if (rest.size() + members.size() > dtypes.size()) continue;
    groups.emplace_back(group);
    dtypes = rest;
  }
  return groups;
}

enum class DTypes : bool { kSpelledOut, kGrouped };

// What the attribute may be, and its default.
std::string AttrText(const AttrSpec& attr, DTypes style) {
  std::vector<DType> dtypes = attr.allowed_types;
  std::vector<std::string> choices;
  if (style == DTypes::kGrouped) choices = TakeGroups(dtypes);
  for (const DType dtype : dtypes) choices.push_back(DTypeName(dtype));
  for (const std::string& choice : attr.allowed_strings) {
    choices.push_back(Cat(AttrValue(choice)));
  }
  std::string text(AttrKindName(attr.kind));
  if (!choices.empty()) {
    text = text.starts_with("list") ? Cat("list({", Join(choices), "})")
                                    : Cat("{", Join(choices), "}");
  }
  if (attr.minimum) text += Cat(" >= ", *attr.minimum);
  if (attr.default_value) text += Cat(" = ", *attr.default_value);
  return text;
}

std::string Summary(const OpRecord& op) {
  return Cat(op.summary, op.signature.is_stateful ? " Stateful." : "");
}

std::string EscapeMarkdown(std::string_view text) {
  std::string escaped;
  for (const char c : text) {
    if (std::string_view("\\|*<").find(c) != std::string_view::npos) {
      escaped += '\\';
    }
    escaped += c;
  }
  return escaped;
}

void PrintReference(const OpRegistry& ops) {
  std::cout << kPreface;
  for (const OpRecord* op : ops.records()) {
    std::vector<std::string> attrs;
    for (const AttrSpec& attr : op->signature.attrs) {
      attrs.push_back(
          Cat("`", attr.name, ": ", AttrText(attr, DTypes::kGrouped), "`"));
    }
    std::cout << "| " << op->name() << " | " << EscapeMarkdown(Summary(*op))
              << " | `" << SignatureText(op->signature) << "` | " << Join(attrs)
              << " |\n";
  }
}

void PrintList(const OpRegistry& ops) {
  Rows rows;
  for (const OpRecord* op : ops.records()) {
    rows.emplace_back(op->name(), Summary(*op));
  }
  std::cout << "`unified ops NAME` shows an op's signature.\n";
  PrintSection(Count(rows.size(), "op"), rows);
}

void PrintOne(const OpRecord& op) {
  Rows rows;
  for (const AttrSpec& attr : op.signature.attrs) {
    rows.emplace_back(attr.name, AttrText(attr, DTypes::kSpelledOut));
  }
  std::cout << op.name() << SignatureText(op.signature) << '\n'
            << Summary(op) << '\n';
  PrintSection("Attributes", rows);
}

}  // namespace

void Ops(const OpsArguments& arguments) {
  const OpRegistry& ops = OpRegistry::Global();
  if (arguments.markdown) {
    PrintReference(ops);
  } else if (!arguments.name) {
    PrintList(ops);
  } else if (const OpRecord* op = ops.Find(*arguments.name)) {
    PrintOne(*op);
  } else {
    OrThrow(ops.UnknownOp(*arguments.name));
  }
}

}  // namespace unified::tool
