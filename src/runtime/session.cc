#include "runtime/session.h"

#include <algorithm>
#include <memory>
#include <mutex>
#include <shared_mutex>
#include <string_view>
#include <utility>
#include <vector>

#include "absl/container/flat_hash_set.h"
#include "core/dtypes.h"
#include "core/status.h"
#include "graph/extract.h"
#include "graph/missing_ops.h"

namespace unified {
namespace {

absl::StatusOr<GraphFunctionPtr> CutFunction(const EditableGraph& graph,
                                             const RunSignature& signature) {
  if (signature.fetches.empty() && signature.targets.empty()) {
    return InvalidArgument("a run needs something to fetch or a target");
  }
  Cut cut{.name = "session_run",
          .feeds = {signature.feeds.begin(), signature.feeds.end()},
          .fetches = {signature.fetches.begin(), signature.fetches.end()},
          .targets = {signature.targets.begin(), signature.targets.end()},
          .feeds_take_any_shape = true};
  absl::flat_hash_set<Port> fed;
  for (const Port& feed : cut.feeds) {
    UNIFIED_RETURN_IF_ERROR(CheckPort(feed));
    if (!fed.insert(feed).second) {
      return InvalidArgument(Quoted(feed.name()), " is fed twice");
    }
  }
  // An unknown op has only the outputs that others read. Its node is run in
  // the place of any other, so that the error can name all such ops.
  absl::Status unfetchable;
  std::erase_if(cut.fetches, [&](const Port& fetch) {
    const absl::Status status = CheckPort(fetch);
    if (!status.ok()) cut.targets.push_back(fetch.node);
    unfetchable.Update(status);
    return !status.ok();
  });
  UNIFIED_ASSIGN_OR_RETURN(FunctionBody body,
                           ExtractFunction(graph.graph(), cut));
  UNIFIED_RETURN_IF_ERROR(CheckOpsAreKnown(body, [&](std::string_view name) {
    return graph.functions().Find(name);
  }));
  UNIFIED_RETURN_IF_ERROR(unfetchable);
  return graph.functions().Close(
      std::make_shared<const GraphFunction>(std::move(body)), {});
}

}  // namespace

absl::Status CheckFeed(const Port& port, DType dtype, const Array& value) {
  if (dtype == DType::kInvalid || value.dtype() == WithoutRef(dtype)) {
    return absl::OkStatus();
  }
  return InvalidArgument(Quoted(port.name()), " is ", dtype, ", but is fed ",
                         value.dtype(), value.shape());
}

GraphFunctionPtr Session::Recall(const Key& key) {
  const std::shared_lock lock(mutex_);
  const auto found = functions_.find(key);
  if (found == functions_.end()) return nullptr;
  Entry& entry = *found->second;
  if (entry.revision != graph_.revision()) return nullptr;
  if (entry.last_use != clock_) entry.last_use = clock_;
  return entry.function.Local();
}

void Session::Remember(Key key, GraphFunctionPtr function, int64_t revision) {
  const std::lock_guard lock(mutex_);
  functions_[std::move(key)] =
      std::make_unique<Entry>(std::move(function), revision, clock_ + 1);
  clock_ += 2;
  if (functions_.size() <= kMaxFunctions) return;
  functions_.erase(std::min_element(
      functions_.begin(), functions_.end(), [](const auto& a, const auto& b) {
        return a.second->last_use < b.second->last_use;
      }));
}

absl::StatusOr<GraphFunctionPtr> Session::Prepare(
    const RunSignature& signature) {
  Key key;
  for (const auto ports : {signature.feeds, signature.fetches}) {
    key.push_back(static_cast<int>(ports.size()));
    for (const Port& port : ports) {
      key.push_back(port.node->id());
      key.push_back(port.index);
    }
  }
  for (const Node* target : signature.targets) key.push_back(target->id());
  if (GraphFunctionPtr function = Recall(key)) return function;

  const std::shared_lock lock(graph_.mutex());
  UNIFIED_ASSIGN_OR_RETURN(GraphFunctionPtr function,
                           CutFunction(graph_, signature));
  Remember(std::move(key), function, graph_.revision());
  return function;
}

absl::StatusOr<std::vector<Array>> Session::Run(const RunSignature& signature,
                                                absl::Span<const Array> feeds) {
  UNIFIED_RETURN_IF_ERROR(CheckFeedCount(signature, feeds));
  UNIFIED_ASSIGN_OR_RETURN(const GraphFunctionPtr function, Prepare(signature));
  const std::unique_ptr<AbstractOperation> call = context_->CreateOperation();
  UNIFIED_RETURN_IF_ERROR(call->ResetToCall(function));
  for (size_t i = 0; i < feeds.size(); ++i) {
    UNIFIED_RETURN_IF_ERROR(
        CheckFeed(signature.feeds[i], function->inputs()[i].dtype, feeds[i]));
    UNIFIED_RETURN_IF_ERROR(call->AddInput(MakeRef<EagerTensor>(feeds[i])));
  }
  UNIFIED_ASSIGN_OR_RETURN(const HandleList outputs, call->Execute());
  std::vector<Array> values;
  values.reserve(outputs.size());
  for (const Handle& output : outputs) {
    values.push_back(static_cast<const EagerTensor&>(*output).array());
  }
  return values;
}

absl::Status CheckFeedCount(const RunSignature& signature,
                            absl::Span<const Array> values) {
  if (values.size() == signature.feeds.size()) return absl::OkStatus();
  return InvalidArgument("got ", Count(values.size(), "value"), " for ",
                         Count(signature.feeds.size(), "feed"));
}

}  // namespace unified
