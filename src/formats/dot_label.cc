#include "formats/dot_label.h"

#include <algorithm>
#include <vector>

#include "absl/strings/escaping.h"
#include "absl/strings/str_replace.h"
#include "core/array_printing.h"
#include "core/status.h"

namespace unified {
namespace {

constexpr size_t kMaxTextSize = 48;
constexpr int64_t kMaxSmallElements = 6;
constexpr size_t kMaxSmallText = 32;
constexpr size_t kMaxDetails = 6;

std::string Detail(std::string_view text) {
  return Cat(R"(<br/><font point-size="9" color="#475569">)", DotText(text),
             "</font>");
}

// The name without its scopes, or "" if it only repeats the op.
std::string_view OwnName(const Node& node) {
  std::string_view name = node.name();
  name.remove_prefix(name.rfind('/') + 1);
  const bool repeats_op =
      name.starts_with(node.op()) &&
      name.find_first_not_of("_0123456789", node.op().size()) ==
          std::string_view::npos;
  return repeats_op ? "" : name;
}

// Whether it is certain which name in the signature each input has.
bool HasInputNames(const Node& node) {
  if (node.record() == nullptr) return false;
  const std::vector<ArgSpec>& args = node.record()->signature.inputs;
  return args.size() == node.inputs().size() &&
         std::ranges::none_of(args, &ArgSpec::is_list);
}

// Dtypes and counts can be read off the edges.
bool IsWorthShowing(const Node& node, const std::string& name,
                    const AttrValue& value) {
  using Kind = AttrValue::Kind;
  if (node.record() == nullptr) return !value.functions().empty();
  const AttrSpec* spec = node.record()->signature.FindAttr(name);
  return spec != nullptr && spec->default_value != value && name != "N" &&
         value.kind() != Kind::kType && value.kind() != Kind::kTypeList &&
         value.kind() != Kind::kTensor;
}

std::vector<std::string> DetailsOf(const Node& node, const Outline& outline) {
  std::vector<std::string> details;
  size_t resources = 0;
  const auto name_of = [&, has_names = HasInputNames(node)](size_t input) {
    return has_names ? node.record()->signature.inputs[input].name
                     : Cat("input ", input);
  };
  for (size_t i = 0; i < node.inputs().size(); ++i) {
    const Port& input = node.inputs()[i];
    if (IsSmallConstant(*input.node)) {
      details.push_back(
          Cat(name_of(i), " = ", FormatElements(*input.info().value)));
    } else if (outline.Hides(*input.node) && IsVariable(*input.node)) {
      ++resources;
    } else if (outline.Hides(*input.node)) {
      details.push_back(Cat(name_of(i), ": ", TypeLabel(input.info())));
    }
  }
  if (resources > 0)
    details.insert(details.begin(), Count(resources, "resource"));
  if (node.called_function() != nullptr) return details;
  for (const auto& [name, value] : node.attrs()) {
    if (!IsWorthShowing(node, name, value)) continue;
    details.push_back(Cat(name, " = ", value));
  }
  return details;
}

// In the order in which they first occur, as far as a line has room.
std::string ListOps(const std::vector<const Node*>& nodes) {
  constexpr size_t kRoom = 30;
  std::vector<std::string_view> ops;
  size_t length = 0;
  for (const Node* node : nodes) {
    if (std::ranges::count(ops, node->op()) > 0) continue;
    length += node->op().size() + 2;
    if (length > kRoom && !ops.empty()) {
      return Cat(nodes.size(), " ops: ", Join(ops), ", ...");
    }
    ops.emplace_back(node->op());
  }
  return ops.size() == nodes.size() ? Join(ops)
                                    : Cat(nodes.size(), " ops: ", Join(ops));
}

}  // namespace

std::string DotText(std::string_view text) {
  std::string shown(text.substr(0, kMaxTextSize));
  // Graphviz reads `\N` and the like even in this notation, and a bracket in
  // text upsets its parser.
  shown = absl::StrReplaceAll(absl::CHexEscape(shown), {{"\\\"", "&quot;"},
                                                        {"\\'", "'"},
                                                        {"\\\\", "\\\\"},
                                                        {"\\", "\\\\"},
                                                        {"&", "&amp;"},
                                                        {"<", "&lt;"},
                                                        {">", "&gt;"},
                                                        {"[", "&#91;"},
                                                        {"]", "&#93;"}});
  if (text.size() > kMaxTextSize) shown += "...";
  // Empty markup is a syntax error.
  return shown.empty() ? " " : shown;
}

bool IsConstant(const Node& node) {
  return node.record() != nullptr && node.op() == "Const";
}

bool IsSmallConstant(const Node& node) {
  if (!IsConstant(node) || !node.control_inputs().empty()) return false;
  const std::shared_ptr<const Array>& value = node.outputs()[0].value;
  return value != nullptr && value->shape().rank() <= 1 &&
         value->num_elements() <= kMaxSmallElements &&
         FormatElements(*value).size() <= kMaxSmallText;
}

bool IsVariable(const Node& node) {
  return node.op() == "Placeholder" && node.num_outputs() == 1 &&
         node.outputs()[0].dtype == kResource;
}

bool IsRead(const Node& node) {
  return node.record() != nullptr && node.op() == "ReadVariableOp" &&
         IsVariable(*node.inputs()[0].node);
}

std::string OpLabel(const Node& node, const Outline& outline) {
  if (IsRead(node)) {
    return DotText(node.inputs()[0].node->name()) +
           Detail(Cat("variable ", TypeLabel(node.outputs()[0])));
  }
  const std::string_view name = OwnName(node);
  if (IsConstant(node)) {
    const TensorInfo& info = node.outputs()[0];
    return DotText(name.empty() ? "Const" : name) +
           Detail(IsSmallConstant(node) ? FormatElements(*info.value)
                                        : TypeLabel(info));
  }
  const AbstractFunction* callee = node.called_function();
  std::string label = callee != nullptr
                          ? Cat("call <b>", DotText(callee->name()), "</b>")
                          : Cat("<b>", DotText(node.op()), "</b>");
  if (!name.empty() && (callee == nullptr || name != callee->name())) {
    label += Detail(name);
  }
  std::vector<std::string> details = DetailsOf(node, outline);
  if (details.size() > kMaxDetails) {
    details[kMaxDetails - 1] =
        Cat("and ", details.size() - kMaxDetails + 1, " more");
    details.resize(kMaxDetails);
  }
  for (const std::string& detail : details) label += Detail(detail);
  return label;
}

std::string ScopeLabel(const Outline::Box& scope, const Outline& outline) {
  std::string_view name = scope.path;
  name.remove_prefix(name.rfind('/') + 1);
  std::string label =
      Cat("<b>", DotText(name), "</b>") + Detail(ListOps(scope.nodes));
  const TensorInfo* largest = nullptr;
  for (const Node* node : scope.nodes) {
    for (const Port& input : node->inputs()) {
      const int64_t least = largest != nullptr ? largest->shape.num_elements()
                                               : kMaxSmallElements;
      if (outline.Hides(*input.node) && IsFloating(input.info().dtype) &&
          input.info().shape.num_elements() > least) {
        largest = &input.info();
      }
    }
  }
  return largest != nullptr
             ? label + Detail(Cat("weights ", TypeLabel(*largest)))
             : label;
}

std::string TerminalLabel(std::string_view name, const TensorInfo& info) {
  return Cat("<b>", DotText(name), R"(</b><br/><font point-size="9">)",
             DotText(TypeLabel(info)), "</font>");
}

std::string TypeLabel(const TensorInfo& info) {
  return info.dtype == DType::kInvalid ? "" : Cat(info.dtype, info.shape);
}

}  // namespace unified
