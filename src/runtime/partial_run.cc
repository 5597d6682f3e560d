#include "runtime/partial_run.h"

#include <algorithm>
#include <memory>
#include <utility>
#include <vector>

#include "absl/container/flat_hash_set.h"
#include "core/file_access.h"
#include "core/status.h"
#include "graph/node_device.h"

namespace unified {
namespace {

std::vector<Port> FetchesAndTargets(const RunSignature& signature) {
  std::vector<Port> ports(signature.fetches.begin(), signature.fetches.end());
  for (Node* node : signature.targets) ports.push_back({node, kControlIndex});
  return ports;
}

absl::StatusOr<std::vector<Port>> Translate(
    const absl::flat_hash_map<Port, Port>& open, absl::Span<const Port> ports) {
  std::vector<Port> translated;
  for (const Port& port : ports) {
    const auto found = open.find(port);
    if (found == open.end()) {
      return InvalidArgument(
          Quoted(port.index == kControlIndex ? port.node->name() : port.name()),
          " was not announced for this partial run, or has been used already");
    }
    translated.push_back(found->second);
  }
  return translated;
}

}  // namespace

absl::StatusOr<std::unique_ptr<PartialRun>> PartialRun::Start(
    Session& session, const RunSignature& whole) {
  UNIFIED_ASSIGN_OR_RETURN(GraphFunctionPtr function, session.Prepare(whole));
  return std::make_unique<PartialRun>(session.context(), std::move(function),
                                      whole);
}

PartialRun::PartialRun(EagerContext& context, GraphFunctionPtr function,
                       const RunSignature& whole)
    : context_(context),
      function_(std::move(function)),
      values_(function_->graph().size()) {
  const FunctionBody& body = function_->body();
  for (size_t i = 0; i < whole.feeds.size(); ++i) {
    open_feeds_[whole.feeds[i]] = {body.parameters[i], 0};
  }
  for (size_t i = 0; i < whole.fetches.size(); ++i) {
    open_fetches_[whole.fetches[i]] = body.results[i].port;
  }
  // A target that is fed has nothing to run, and so no control result.
  auto result = body.control_results.begin();
  for (Node* target : whole.targets) {
    const bool runs =
        result != body.control_results.end() && result->name == target->name();
    open_fetches_[{target, kControlIndex}] =
        runs ? Port{(result++)->node, kControlIndex} : open_feeds_[{target, 0}];
  }
}

bool PartialRun::is_finished() const {
  const std::lock_guard lock(mutex_);
  return open_feeds_.empty() && open_fetches_.empty();
}

absl::StatusOr<std::vector<const Node*>> PartialRun::Pending(
    absl::Span<const Port> wanted, absl::Span<const Port> fed) const {
  absl::flat_hash_set<const Node*> seen;
  for (const Port& port : fed) seen.insert(port.node);
  std::vector<const Node*> pending;
  const auto need = [&](const Node* node) {
    if (!values_[node->id()] && seen.insert(node).second) {
      pending.push_back(node);
    }
  };
  for (const Port& port : wanted) need(port.node);
  // NOLINTNEXTLINE(modernize-loop-convert): the list grows meanwhile.
  for (size_t i = 0; i < pending.size(); ++i) {
    const Node* node = pending[i];
    for (const Port& input : node->inputs()) need(input.node);
    for (const Node* control : node->control_inputs()) need(control);
  }
  std::ranges::sort(pending, {}, &Node::id);
  for (const auto& [feed, parameter] : open_feeds_) {
    if (std::ranges::binary_search(pending, parameter.node->id(), {},
                                   &Node::id)) {
      return InvalidArgument("this step needs ", Quoted(feed.name()),
                             ", which has not been fed yet");
    }
  }
  return pending;
}

absl::Status PartialRun::RunNode(const Node& node) {
  if (node.record() == nullptr) return node.extras().opaque_reason;
  const std::unique_ptr<AbstractOperation> op = context_.CreateOperation();
  const FunctionPtr& callee = node.extras().callee;
  UNIFIED_RETURN_IF_ERROR(callee ? op->ResetToCall(callee)
                                 : op->Reset(node.op()));
  op->set_device(DeviceOf(node, nullptr));
  for (const auto& [name, value] : node.attrs()) {
    if (name == kLoadedFromAttr ||
        node.record()->signature.FindAttr(name) != nullptr) {
      UNIFIED_RETURN_IF_ERROR(op->SetAttr(name, value));
    }
  }
  for (const Port& input : node.inputs()) {
    UNIFIED_RETURN_IF_ERROR(op->AddInput(ValueOf(input)));
  }
  UNIFIED_ASSIGN_OR_RETURN(values_[node.id()], op->Execute());
  return absl::OkStatus();
}

absl::StatusOr<std::vector<Array>> PartialRun::Step(
    const RunSignature& step, absl::Span<const Array> feeds) {
  const std::lock_guard lock(mutex_);
  UNIFIED_RETURN_IF_ERROR(CheckFeedCount(step, feeds));
  const std::vector<Port> asked = FetchesAndTargets(step);
  UNIFIED_ASSIGN_OR_RETURN(const auto fed, Translate(open_feeds_, step.feeds));
  UNIFIED_ASSIGN_OR_RETURN(const auto wanted, Translate(open_fetches_, asked));
  UNIFIED_ASSIGN_OR_RETURN(const auto pending, Pending(wanted, fed));
  HandleList kept;
  for (size_t i = 0; i < fed.size(); ++i) {
    UNIFIED_RETURN_IF_ERROR(
        CheckFeed(step.feeds[i], fed[i].info().dtype, feeds[i]));
    UNIFIED_ASSIGN_OR_RETURN(Array value, feeds[i].Snapshot());
    kept.push_back(MakeRef<EagerTensor>(std::move(value)));
  }

  for (size_t i = 0; i < fed.size(); ++i) {
    values_[fed[i].node->id()] = HandleList{kept[i]};
    open_feeds_.erase(step.feeds[i]);
    fed_.push_back(kept[i]);
  }
  const FedPaths fed_paths(fed_);
  for (const Port& port : asked) open_fetches_.erase(port);
  for (const Node* node : pending) {
    if (const absl::Status status = RunNode(*node); !status.ok()) {
      return Annotate(status, Cat("node ", Quoted(node->name())));
    }
  }
  std::vector<Array> results;
  for (size_t i = 0; i < step.fetches.size(); ++i) {
    // A copy, since later steps read the value and the caller may write to it.
    UNIFIED_ASSIGN_OR_RETURN(
        results.emplace_back(),
        static_cast<const EagerTensor&>(*ValueOf(wanted[i])).array().Clone());
  }
  return results;
}

}  // namespace unified
