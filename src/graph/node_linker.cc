#include "graph/node_linker.h"

#include <algorithm>
#include <charconv>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <system_error>
#include <utility>
#include <vector>

#include "core/dtypes.h"
#include "core/op_record.h"
#include "core/status.h"
#include "graph/argument_names.h"
#include "graph/extract.h"
#include "graph/proto/attr_proto.h"

namespace unified {
namespace {

constexpr std::string_view kPlaceholder = "Placeholder";

absl::Status CheckNewName(std::string_view name, const Graph& graph) {
  if (name.empty()) return InvalidArgument("a node has no name");
  if (graph.Find(name) == nullptr) return absl::OkStatus();
  return InvalidArgument("more than one node is named ", Quoted(name));
}

std::shared_ptr<const NodeExtras> Share(NodeExtras extras) {
  return std::make_shared<NodeExtras>(std::move(extras));
}

// The positions of `drafts`, each after its inputs. Names that are not among
// them are left for the caller to find.
absl::StatusOr<std::vector<int>> SortedOrder(
    absl::Span<const NodeDraft> drafts) {
  Graph outline;
  std::vector<Node*> nodes;
  for (const NodeDraft& draft : drafts) {
    UNIFIED_RETURN_IF_ERROR(CheckNewName(draft.name, outline));
    nodes.push_back(outline.AddChecked(
        {.name = draft.name, .extras = Share({.opaque_op = draft.op})},
        TensorInfos(1)));
  }
  for (Node* node : nodes) {
    const NodeDraft& draft = drafts[node->id()];
    for (const OutputName& input : draft.inputs) {
      if (Node* source = outline.Find(input.node)) {
        node->mutable_inputs().push_back({source});
      }
    }
    for (const std::string& name : draft.control_inputs) {
      if (Node* source = outline.Find(name)) {
        node->mutable_control_inputs().push_back(source);
      }
    }
  }
  UNIFIED_ASSIGN_OR_RETURN(nodes, SortedDependencies(outline, nodes));
  std::vector<int> order(nodes.size());
  std::ranges::transform(nodes, order.begin(), &Node::id);
  return order;
}

// A file says nothing of an unknown op's outputs, but their readers do.
void LearnInputTypes(const OpSignature& signature, const NodeSpec& spec) {
  const auto dtype_of = [](const Port& port) { return port.info().dtype; };
  if (std::ranges::count(spec.inputs, DType::kInvalid, dtype_of) == 0) return;
  DTypeList given(spec.inputs.size());
  std::ranges::transform(spec.inputs, given.begin(), dtype_of);
  AttrMap attrs = spec.attrs;
  if (!CompleteAttrs(signature, given, {}, attrs).ok()) return;
  const absl::StatusOr<DTypeList> wanted = ArgTypes(signature.inputs, attrs);
  for (size_t i = 0; wanted.ok() && i < given.size(); ++i) {
    const Port& port = spec.inputs[i];
    if (given[i] == DType::kInvalid && port.node->record() == nullptr) {
      port.node->mutable_outputs()[port.index].dtype = (*wanted)[i];
    }
  }
}

// An attribute that could not be read says more than its being of a wrong kind.
absl::Status BestReason(const OpSignature& signature, const AttrMap& attrs,
                        absl::Status refusal) {
  for (const auto& [name, value] : attrs) {
    const auto* opaque = value.get_if<OpaqueAttr>();
    if (opaque == nullptr || signature.FindAttr(name) == nullptr) continue;
    const absl::Status why = WhyOpaque(*opaque);
    if (!why.ok()) return Annotate(why, "attribute " + Quoted(name));
  }
  return refusal;
}

// The items of a list of `size` that "" (all of them) or "2" picks.
std::optional<std::pair<int, int>> PickItems(std::string_view item, int size) {
  if (item.empty()) return std::pair(0, size);
  int index = 0;
  const char* end = item.data() + item.size();
  const auto [stop, error] = std::from_chars(item.data(), end, index);
  if (error != std::errc() || stop != end || index < 0 || index >= size) {
    return std::nullopt;
  }
  return std::pair(index, index + 1);
}

absl::Status NoSuchOutput(std::string_view node, std::string_view label) {
  return InvalidArgument(Quoted(node), " has no output ", Quoted(label));
}

}  // namespace

absl::Status DeclareResult(std::string_view name, const Port& port,
                           DType dtype) {
  if (dtype == DType::kInvalid) return absl::OkStatus();
  DType& actual = port.node->mutable_outputs()[port.index].dtype;
  if (actual == DType::kInvalid) actual = dtype;
  if (WithoutRef(actual) == WithoutRef(dtype)) return absl::OkStatus();
  return InvalidArgument("result ", Quoted(name), " is declared as ", dtype,
                         ", but ", Quoted(port.name()), " is ", actual);
}

absl::StatusOr<Node*> NodeLinker::AddParameter(Spec spec, AttrMap attrs) {
  UNIFIED_RETURN_IF_ERROR(CheckNewName(spec.name, graph_));
  NodeSpec node{.name = std::move(spec.name), .attrs = std::move(attrs)};
  node.attrs.Set("shape", spec.shape);
  if (spec.dtype == DType::kInvalid) {
    node.extras = Share({.opaque_op = std::string(kPlaceholder)});
  } else {
    node.record = OpRegistry::Global().Find(kPlaceholder);
    node.attrs.Set("dtype", spec.dtype);
  }
  Node* parameter = graph_.AddChecked(
      std::move(node), {TensorInfo{spec.dtype, std::move(spec.shape)}});
  if (parameter->record() == nullptr) ranges_[parameter][""] = {0, 1};
  return parameter;
}

void NodeLinker::NameList(const std::string& name,
                          std::vector<Node*> parameters) {
  lists_[name] = std::move(parameters);
}

absl::StatusOr<std::vector<Node*>> NodeLinker::AddNodes(
    std::vector<NodeDraft> drafts) {
  // Most files are in order already, so sorting waits until it is needed.
  std::vector<Node*> nodes;
  nodes.reserve(drafts.size());
  for (NodeDraft& draft : drafts) {
    if (!IsReady(draft)) break;
    UNIFIED_ASSIGN_OR_RETURN(nodes.emplace_back(), Add(draft, true));
  }
  const size_t done = nodes.size();
  nodes.resize(drafts.size());
  UNIFIED_ASSIGN_OR_RETURN(
      const std::vector<int> order,
      SortedOrder(absl::MakeConstSpan(drafts).subspan(done)));
  std::vector<size_t> unwired;
  for (const int offset : order) {
    const size_t i = done + offset;
    const bool is_ready = IsReady(drafts[i]);
    if (!is_ready) unwired.push_back(i);
    UNIFIED_ASSIGN_OR_RETURN(nodes[i], Add(drafts[i], is_ready));
  }
  for (const size_t i : unwired) {
    UNIFIED_RETURN_IF_ERROR(Wire(drafts[i], nodes[i]->mutable_inputs(),
                                 nodes[i]->mutable_control_inputs()));
    if (const OpRecord* merge = nodes[i]->record();
        merge != nullptr &&
        nodes[i]->inputs().size() != drafts[i].inputs.size()) {
      return InvalidArgument("a list cannot be the input of the loop's ",
                             merge->name(), " ", Quoted(nodes[i]->name()));
    }
  }
  return nodes;
}

absl::Status NodeLinker::Resolve(const OutputName& name, Ports& ports) {
  const auto* label = std::get_if<std::string>(&name.output);
  if (const auto list = lists_.find(name.node); list != lists_.end()) {
    const std::string item = label != nullptr ? *label : "";
    const auto items = PickItems(item, static_cast<int>(list->second.size()));
    if (!items) return NoSuchOutput(name.node, item);
    for (int i = items->first; i < items->second; ++i) {
      ports.push_back({list->second[i]});
    }
    return absl::OkStatus();
  }
  Node* node = graph_.Find(name.node);
  if (node == nullptr) {
    return InvalidArgument("there is no node named ", Quoted(name.node));
  }
  return label != nullptr
             ? AppendLabelled(*node, *label, ports)
             : AppendOutput(*node, std::get<int>(name.output), ports);
}

void NodeLinker::Finish() {
  for (const auto& [node, ranges] : ranges_) {
    if (node->record() != nullptr) continue;
    NodeExtras extras = node->extras();
    extras.output_labels.resize(node->num_outputs());
    for (const auto& [label, range] : ranges) {
      extras.output_labels[range.first] = label;
    }
    node->set_extras(std::move(extras));
  }
}

bool NodeLinker::IsReady(const NodeDraft& draft) const {
  const auto exists = [&](const std::string& name) {
    return graph_.Find(name) != nullptr || lists_.contains(name);
  };
  return std::ranges::all_of(draft.inputs, exists, &OutputName::node) &&
         std::ranges::all_of(draft.control_inputs, exists);
}

absl::Status NodeLinker::Wire(const NodeDraft& draft, Ports& inputs,
                              std::vector<Node*>& control_inputs) {
  // One name may stand for a long list, and may be given again and again.
  const auto spend_on_list = [&](int64_t items) -> absl::Status {
    if (items <= 1 || (spare_outputs_ -= 2 * items) >= 0)
      return absl::OkStatus();
    return ResourceExhausted("with a list of ", items, " for node ",
                             Quoted(draft.name),
                             ", the graph has too many inputs for its size");
  };
  absl::Status status;
  for (const OutputName& input : draft.inputs) {
    const int64_t before = std::ssize(inputs);
    status.Update(Resolve(input, inputs));
    UNIFIED_RETURN_IF_ERROR(spend_on_list(std::ssize(inputs) - before));
  }
  for (const std::string& name : draft.control_inputs) {
    if (const auto list = lists_.find(name); list != lists_.end()) {
      UNIFIED_RETURN_IF_ERROR(spend_on_list(std::ssize(list->second)));
      control_inputs.insert(control_inputs.end(), list->second.begin(),
                            list->second.end());
    } else if (Node* source = graph_.Find(name)) {
      control_inputs.push_back(source);
    } else {
      status.Update(InvalidArgument("there is no node named ", Quoted(name)));
    }
  }
  if (status.ok()) return status;
  return Annotate(status, "an input of node " + Quoted(draft.name));
}

absl::StatusOr<Node*> NodeLinker::Add(NodeDraft& draft, bool is_ready) {
  UNIFIED_RETURN_IF_ERROR(CheckNewName(draft.name, graph_));
  if (draft.op.empty()) {
    return InvalidArgument("node ", Quoted(draft.name), " has no op");
  }
  NodeExtras extras = std::move(draft.extras);
  NodeSpec spec{.name = draft.name,
                .record = extras.callee ? extras.callee->call_record()
                                        : OpRegistry::Global().Find(draft.op),
                .attrs = std::move(draft.attrs),
                .location = draft.location};
  if (is_ready) {
    UNIFIED_RETURN_IF_ERROR(Wire(draft, spec.inputs, spec.control_inputs));
  }
  if (spec.record == nullptr) {
    // An unknown op needs no reason.
  } else if (keep_opaque_) {
    extras.opaque_reason =
        FailedPrecondition("the attributes of its function have no values");
  } else {
    if (extras.callee || !extras.device.empty() ||
        !extras.other_fields.empty()) {
      spec.extras = Share(extras);
    }
    if (is_ready) LearnInputTypes(spec.record->signature, spec);
    absl::StatusOr<Node*> node =
        is_ready ? graph_.Add(spec) : AddLoopMerge(draft, spec);
    if (node.ok()) {
      UNIFIED_RETURN_IF_ERROR(SpendOutputs(**node, (*node)->num_outputs()));
      return node;
    }
    extras.opaque_reason =
        BestReason(spec.record->signature, spec.attrs, node.status());
  }
  extras.opaque_op = draft.op;
  spec.record = nullptr;
  spec.extras = Share(std::move(extras));
  return graph_.AddChecked(std::move(spec), {});
}

absl::StatusOr<Node*> NodeLinker::AddLoopMerge(const NodeDraft& draft,
                                               NodeSpec spec) {
  // With any other op, it has an input that is missing, as Wire will say.
  if (draft.op != "Merge" && draft.op != "RefMerge")
    return InvalidArgument("an input is missing");
  Ports entries;
  for (const OutputName& input : draft.inputs) {
    if (graph_.Find(input.node) != nullptr)
      UNIFIED_RETURN_IF_ERROR(Resolve(input, entries));
  }
  const OpSignature& signature = spec.record->signature;
  const DTypeList dtypes(draft.inputs.size(), entries.empty()
                                                  ? DType::kInvalid
                                                  : entries[0].info().dtype);
  UNIFIED_RETURN_IF_ERROR(CompleteAttrs(signature, dtypes, {}, spec.attrs));
  UNIFIED_ASSIGN_OR_RETURN(const DTypeList outputs,
                           ArgTypes(signature.outputs, spec.attrs));
  return graph_.AddChecked(std::move(spec),
                           {{outputs[0]}, {outputs[1], Shape()}});
}

absl::Status NodeLinker::SpendOutputs(const Node& node, int64_t count) {
  constexpr int64_t kUsualOutputs = 8;
  spare_outputs_ += kUsualOutputs - count;
  if (spare_outputs_ >= 0) return absl::OkStatus();
  return ResourceExhausted("with ", count, " more for node ",
                           Quoted(node.name()),
                           ", the graph has too many outputs for its size");
}

absl::Status NodeLinker::AppendOutput(Node& node, int index, Ports& ports) {
  ++spare_outputs_;
  if (index >= node.num_outputs()) {
    if (node.record() != nullptr) {
      return InvalidArgument(Quoted(node.name()), " has ",
                             Count(node.num_outputs(), "output"),
                             ", so there is no output ", index);
    }
    UNIFIED_RETURN_IF_ERROR(
        SpendOutputs(node, int64_t{index} + 1 - node.num_outputs()));
    node.mutable_outputs().resize(index + 1);
  }
  ports.push_back({&node, index});
  return absl::OkStatus();
}

absl::Status NodeLinker::AppendLabelled(Node& node, const std::string& label,
                                        Ports& ports) {
  auto& ranges = ranges_[&node];
  if (node.record() == nullptr) {
    const Range next{node.num_outputs(), 1};
    const int index = ranges.try_emplace(label, next).first->second.first;
    return AppendOutput(node, index, ports);
  }
  if (node.op() == kPlaceholder && (label.empty() || label == "0")) {
    return AppendOutput(node, 0, ports);
  }
  if (ranges.empty()) {
    for (int first = 0; const auto& [name, size] : OutputArguments(node)) {
      ranges[name] = {first, size};
      first += size;
    }
  }
  const size_t colon = std::min(label.find(':'), label.size());
  const auto range = ranges.find(label.substr(0, colon));
  if (range == ranges.end()) return NoSuchOutput(node.name(), label);
  const auto items = PickItems(label.substr(std::min(colon + 1, label.size())),
                               range->second.size);
  if (!items) return NoSuchOutput(node.name(), label);
  for (int i = items->first; i < items->second; ++i) {
    UNIFIED_RETURN_IF_ERROR(AppendOutput(node, range->second.first + i, ports));
  }
  return absl::OkStatus();
}

}  // namespace unified
