#include "graph/proto/api_def_map.h"

#include <algorithm>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "absl/strings/escaping.h"
#include "absl/strings/str_replace.h"
#include "core/status.h"
#include "graph/proto/message.h"

namespace unified {
namespace {

using proto::ApiDef;

std::string_view TakeLine(std::string_view& text) {
  const std::string_view line = text.substr(0, text.find('\n'));
  text.remove_prefix(std::min(line.size() + 1, text.size()));
  return line;
}

// Writes each `<<END` string as an ordinary one.
std::string WithoutHereDocuments(std::string_view text) {
  std::string plain;
  while (!text.empty()) {
    const std::string_view line = TakeLine(text);
    const size_t colon = line.find(':');
    const size_t marker = line.find_first_not_of(' ', colon + 1);
    if (colon == line.npos || marker == line.npos ||
        !line.substr(marker).starts_with("<<")) {
      plain.append(line).append("\n");
      continue;
    }
    const std::string_view end = line.substr(marker + 2);
    std::vector<std::string_view> lines;
    while (!text.empty() && !text.starts_with(end)) {
      lines.push_back(TakeLine(text));
    }
    text.remove_prefix(std::min(end.size(), text.size()));
    plain +=
        Cat(line.substr(0, marker), '"', absl::CEscape(Join(lines, "\n")), '"');
  }
  return plain;
}

// For an argument or an attribute.
template <typename Source, typename Item>
Item& Describe(const Source& source, Item& item) {
  item.set_name(source.name());
  item.set_rename_to(source.name());
  item.set_description(source.description());
  return item;
}

ApiDef FromSignature(const proto::OpDef& op) {
  ApiDef def;
  def.set_graph_op_name(op.name());
  def.set_visibility(ApiDef::VISIBLE);
  def.add_endpoint()->set_name(op.name());
  for (const auto& arg : op.input_arg()) {
    Describe(arg, *def.add_in_arg());
    def.add_arg_order(arg.name());
  }
  for (const auto& arg : op.output_arg()) Describe(arg, *def.add_out_arg());
  for (const auto& attr : op.attr()) {
    ApiDef::Attr& item = Describe(attr, *def.add_attr());
    if (attr.has_default_value()) {
      *item.mutable_default_value() = attr.default_value();
    }
  }
  def.set_summary(op.summary());
  def.set_description(op.description());
  return def;
}

template <typename Items>
absl::Status OverrideItems(const Items& changes, Items& items) {
  for (const auto& change : changes) {
    const auto item = std::find_if(items.begin(), items.end(), [&](auto& old) {
      return old.name() == change.name();
    });
    if (item == items.end()) {
      return FailedPrecondition("it has no such argument or attribute as ",
                                Quoted(change.name()));
    }
    if constexpr (requires { change.default_value(); }) {
      if (change.has_default_value()) item->clear_default_value();
    }
    item->MergeFrom(change);
  }
  return absl::OkStatus();
}

absl::Status OverrideDef(const ApiDef& change, ApiDef& def) {
  if (change.visibility() != ApiDef::DEFAULT_VISIBILITY) {
    def.set_visibility(change.visibility());
  }
  if (!change.endpoint().empty()) *def.mutable_endpoint() = change.endpoint();
  UNIFIED_RETURN_IF_ERROR(
      OverrideItems(change.in_arg(), *def.mutable_in_arg()));
  UNIFIED_RETURN_IF_ERROR(
      OverrideItems(change.out_arg(), *def.mutable_out_arg()));
  UNIFIED_RETURN_IF_ERROR(OverrideItems(change.attr(), *def.mutable_attr()));
  if (const auto& order = change.arg_order(); !order.empty()) {
    if (!std::is_permutation(order.begin(), order.end(),
                             def.arg_order().begin(), def.arg_order().end())) {
      return FailedPrecondition("arg_order must name each of its inputs once");
    }
    *def.mutable_arg_order() = order;
  }
  if (!change.summary().empty()) def.set_summary(change.summary());
  if (!change.description().empty()) def.set_description(change.description());
  if (!change.description_prefix().empty()) {
    def.set_description(change.description_prefix() + "\n" + def.description());
  }
  if (!change.description_suffix().empty()) {
    def.set_description(def.description() + "\n" + change.description_suffix());
  }
  return absl::OkStatus();
}

// Texts quote names in backticks.
void UseNewNames(ApiDef& def) {
  std::vector<std::pair<std::string, std::string>> renames;
  std::vector<std::string*> texts = {def.mutable_summary(),
                                     def.mutable_description()};
  const auto collect = [&](auto& items) {
    for (auto& item : items) {
      renames.emplace_back("`" + item.name() + "`",
                           "`" + item.rename_to() + "`");
      texts.push_back(item.mutable_description());
    }
  };
  collect(*def.mutable_in_arg());
  collect(*def.mutable_out_arg());
  collect(*def.mutable_attr());
  for (std::string* text : texts) absl::StrReplaceAll(renames, text);
}

}  // namespace

ApiDefMap::ApiDefMap(const proto::OpList& ops) {
  for (const proto::OpDef& op : ops.op()) defs_[op.name()] = FromSignature(op);
}

absl::Status ApiDefMap::Override(std::string_view text) {
  if (is_final_) {
    return FailedPrecondition("the map cannot change once it has been read");
  }
  proto::ApiDefs changes;
  UNIFIED_RETURN_IF_ERROR(
      ParseTextMessage(WithoutHereDocuments(text), changes));
  decltype(defs_) changed;
  for (const ApiDef& change : changes.op()) {
    const auto old = defs_.find(change.graph_op_name());
    if (old == defs_.end()) continue;
    UNIFIED_RETURN_IF_ERROR(
        Annotate(OverrideDef(change, changed.insert(*old).first->second),
                 Cat("op ", Quoted(old->first))));
  }
  for (auto& [name, def] : changed) defs_[name] = std::move(def);
  return absl::OkStatus();
}

const ApiDef* ApiDefMap::Find(std::string_view op) {
  if (!std::exchange(is_final_, true)) {
    for (auto& [name, def] : defs_) UseNewNames(def);
  }
  const auto found = defs_.find(op);
  return found == defs_.end() ? nullptr : &found->second;
}

}  // namespace unified
