#include "graph/graph.h"

#include <algorithm>
#include <bit>
#include <list>
#include <memory>
#include <new>
#include <string>
#include <string_view>
#include <utility>

#include "absl/hash/hash.h"
#include "absl/strings/ascii.h"
#include "core/calls.h"
#include "core/describe.h"
#include "core/dtypes.h"
#include "core/limits.h"
#include "core/memory/memory_charge.h"
#include "core/status.h"
#include "unified_api/error.h"

namespace unified {
namespace {

using InputInfos = absl::InlinedVector<const TensorInfo*, 6>;

InputInfos InfosOf(const Ports& ports) {
  InputInfos infos;
  for (const Port& port : ports) infos.push_back(&port.info());
  return infos;
}

// Completes the attributes of `spec` and infers its outputs.
absl::Status Infer(NodeSpec& spec, absl::Span<const int> groups,
                   TensorInfos& outputs) {
  DTypeList dtypes;
  for (const Port& port : spec.inputs) {
    if (port.node == nullptr || port.index < 0 ||
        port.index >= port.node->num_outputs()) {
      return InvalidArgument("input ", dtypes.size(), " of node ",
                             Quoted(spec.name),
                             " is an output that does not exist");
    }
    dtypes.push_back(port.info().dtype);
  }
  if (spec.record == nullptr) return absl::OkStatus();

  InputInfos inputs = InfosOf(spec.inputs);
  // A shape rule sees a reference as the tensor that it refers to.
  std::list<TensorInfo> referred;
  for (const TensorInfo*& input : inputs) {
    if (!IsRefDType(input->dtype)) continue;
    input = &referred.emplace_back(
        TensorInfo{WithoutRef(input->dtype), input->shape});
  }
  absl::Status status =
      CompleteAttrs(spec.record->signature, dtypes, groups, spec.attrs);
  if (status.ok())
    status = InferOutputs(*spec.record, spec.attrs, inputs, outputs);
  if (status.ok()) return status;
  return Annotate(status, DescribeOp(spec.record->name(), inputs, spec.name,
                                     spec.location));
}

}  // namespace

std::string Port::name() const {
  return index == 0 ? node->name() : node->name() + ":" + std::to_string(index);
}

const std::string& Node::op() const {
  return record() != nullptr ? record()->name() : extras().opaque_op;
}

const NodeExtras& Node::extras() const {
  static const NodeExtras* const kNone = new NodeExtras;
  return spec_.extras != nullptr ? *spec_.extras : *kNone;
}

void Node::set_extras(NodeExtras extras) {
  spec_.extras = std::make_shared<const NodeExtras>(std::move(extras));
}

const AbstractFunction* Node::called_function() const {
  if (record() == nullptr) return nullptr;
  if (!IsCallOp(*record())) return extras().callee.get();
  return attrs().FindAs<FunctionAttr>("f")->function.get();
}

std::string Node::Describe() const {
  return DescribeOp(op(), InfosOf(inputs()), name(), spec_.location);
}

absl::Status CheckNodeName(std::string_view name) {
  const auto may_start = [](char c) {
    return absl::ascii_isalnum(c) || c == '.';
  };
  const auto may_follow = [&](char c) {
    return may_start(c) || c == '_' || c == '-' || c == '/' || c == '>';
  };
  if (!name.empty() && may_start(name[0]) &&
      std::ranges::all_of(name, may_follow)) {
    return absl::OkStatus();
  }
  return InvalidArgument(
      Quoted(name),
      " is not a valid name: it must start with a letter, a digit or a dot, "
      "and go on with these or any of _ - / >");
}

Graph& Graph::operator=(Graph&& other) noexcept {
  // The old nodes must go before their memory does.
  nodes_ = std::move(other.nodes_);
  chunks_ = std::move(other.chunks_);
  by_name_ = std::move(other.by_name_);
  last_suffix_ = std::move(other.last_suffix_);
  return *this;
}

Graph::Name::Name(std::string_view text)
    : hash(absl::HashOf(absl::string_view(text.data(), text.size()))),
      text(text) {}

absl::StatusOr<Node*> Graph::Add(NodeSpec spec, absl::Span<const int> groups) {
  UNIFIED_RETURN_IF_ERROR(CheckNodeCount(size() + 1, "the graph"));
  auto node = NewNode(std::move(spec));
  UNIFIED_RETURN_IF_ERROR(Infer(node->spec_, groups, node->outputs_));
  if (Node* added = Append(node)) return added;
  return InvalidArgument("duplicate node name: there is a node ",
                         Quoted(node->name()), " already");
}

Node* Graph::AddChecked(NodeSpec spec, TensorInfos outputs) {
  auto node = NewNode(std::move(spec));
  node->outputs_ = std::move(outputs);
  return Append(node);
}

NodePtr Graph::NewNode(NodeSpec&& spec) {
  // Each chunk is twice as long as the one before.
  constexpr size_t kFirstLength = 4;
  const size_t position = nodes_.size() + kFirstLength;
  const size_t length = std::bit_floor(position);
  const size_t chunk = std::countr_zero(length / kFirstLength);
  if (chunk == chunks_.size()) {
    auto block = std::make_unique<HostBlock>(length * sizeof(Node));
    if (block->data() == nullptr) {
      internal::Throw(
          NoMemoryFor("the nodes of a graph", length * sizeof(Node)));
    }
    chunks_.push_back(std::move(block));
  }
  Node* slot = static_cast<Node*>(chunks_[chunk]->data()) + (position - length);
  return NodePtr(new (slot) Node(size(), std::move(spec)));
}

Node* Graph::Append(NodePtr& node) {
  if (!by_name_.try_emplace(Name(node->name()), node.get()).second)
    return nullptr;
  return nodes_.emplace_back(std::move(node)).get();
}

absl::StatusOr<Node*> Graph::AddPlaceholder(std::string name, DType dtype,
                                            Shape shape) {
  static const OpRecord* const kRecord =
      OpRegistry::Global().Find("Placeholder");
  return Add({.name = std::move(name),
              .record = kRecord,
              .attrs = {{"dtype", dtype}, {"shape", std::move(shape)}}});
}

Node* Graph::AddConst(std::string name, Array value) {
  static const OpRecord* const kRecord = OpRegistry::Global().Find("Const");
  NodeSpec spec{.name = std::move(name),
                .record = kRecord,
                .attrs = {{"dtype", value.dtype()}, {"value", value}}};
  return AddChecked(std::move(spec),
                    {TensorInfo::OfConstant(std::move(value))});
}

absl::Status Graph::Reinfer(Node& node) {
  NodeSpec spec = node.spec();
  TensorInfos outputs;
  UNIFIED_RETURN_IF_ERROR(Infer(spec, {}, outputs));
  if (node.record() == nullptr) return absl::OkStatus();
  node.mutable_attrs() = std::move(spec.attrs);
  node.mutable_outputs() = std::move(outputs);
  return absl::OkStatus();
}

void Graph::Truncate(int size) {
  for (; this->size() > size; nodes_.pop_back()) {
    by_name_.erase(Name(nodes_.back()->name()));
  }
}

std::string Graph::UniqueName(std::string_view name) {
  std::string unique(name);
  if (Find(name) == nullptr) return unique;
  // Going on from the last suffix keeps a run of equal names linear.
  int& suffix = last_suffix_[unique];
  unique += '_';
  do {
    unique.resize(name.size() + 1);
    unique += std::to_string(++suffix);
  } while (Find(unique) != nullptr);
  return unique;
}

Node* Graph::Find(std::string_view name) const {
  const auto found = by_name_.find(Name(name));
  return found == by_name_.end() ? nullptr : found->second;
}

}  // namespace unified
