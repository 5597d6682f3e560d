#include "exec/compiled_function.h"

#include <cstddef>
#include <cstdint>
#include <memory>
#include <mutex>
#include <utility>
#include <vector>

#include "core/calls.h"
#include "core/status.h"
#include "exec/executor.h"

namespace unified {
namespace {

struct CompiledByDevice : GraphFunction::Attachment {
  std::mutex mutex;
  std::vector<std::pair<int64_t, std::unique_ptr<CompiledFunction>>>
      by_plan_key;
};

absl::Status InFunction(const absl::Status& status,
                        const GraphFunction& function) {
  return Annotate(status, "in function " + Quoted(function.name()));
}

}  // namespace

absl::StatusOr<CompiledFunction*> CompiledFunction::Of(
    const GraphFunction& function, Executor& executor) {
  auto& all = static_cast<CompiledByDevice&>(
      function.attachment([]() -> std::unique_ptr<GraphFunction::Attachment> {
        return std::make_unique<CompiledByDevice>();
      }));
  const int64_t plan_key = executor.device().plan_key();
  const std::lock_guard lock(all.mutex);
  for (const auto& [key, compiled] : all.by_plan_key) {
    if (key == plan_key) return compiled.get();
  }
  absl::StatusOr<PreparedFunction> prepared =
      PreparedFunction::Create(function, executor);
  if (!prepared.ok()) return InFunction(prepared.status(), function);
  all.by_plan_key.emplace_back(plan_key, std::make_unique<CompiledFunction>(
                                             function, *std::move(prepared)));
  return all.by_plan_key.back().second.get();
}

CompiledFunction::CompiledFunction(const GraphFunction& function,
                                   PreparedFunction prepared)
    : function_(function), prepared_(std::move(prepared)) {
  for (const Node* parameter : prepared_.body().parameters)
    entry_.values.push_back(prepared_.IdOf(*parameter, 0));
}

absl::Status CompiledFunction::Run(Executor& executor, ArrayRefs arguments,
                                   ArrayList& results) {
  UNIFIED_ASSIGN_OR_RETURN(std::shared_ptr<const Segment> segment,
                           FirstSegment(executor, arguments));
  ArrayList crossing;
  std::vector<const Array*> pointers;
  while (!segment->is_last) {
    ArrayList outputs;
    UNIFIED_RETURN_IF_ERROR(
        RunSegment(*segment, executor.device(), arguments, outputs));
    crossing = std::move(outputs);
    pointers.clear();
    for (const Array& value : crossing) pointers.push_back(&value);
    arguments = pointers;
    UNIFIED_ASSIGN_OR_RETURN(
        segment, SegmentAt(segment->end, CacheAt(segment->end.position),
                           executor, arguments));
  }
  return RunSegment(*segment, executor.device(), arguments, results);
}

absl::StatusOr<std::shared_ptr<const Segment>> CompiledFunction::FirstSegment(
    Executor& executor, ArrayRefs arguments) {
  if (arguments.size() != entry_.values.size())
    return CheckArgumentCount(function_, arguments.size());
  return SegmentAt(entry_, first_segments_, executor, arguments);
}

absl::StatusOr<std::shared_ptr<const Segment>> CompiledFunction::SegmentAt(
    const Boundary& start, SegmentCache& cache, Executor& executor,
    ArrayRefs inputs) {
  PlanKey key;
  for (size_t i = 0; i < inputs.size(); ++i) {
    key.AddType(*inputs[i]);
    if (ReadsValueAt(prepared_, start, i)) key.AddValue(*inputs[i]);
  }
  if (std::shared_ptr<const Segment> segment = cache.Find(key)) return segment;

  // Arguments that hit the cache have passed this check before.
  for (size_t i = 0; &start == &entry_ && i < inputs.size(); ++i) {
    UNIFIED_RETURN_IF_ERROR(
        CheckArgument(function_, i, inputs[i]->dtype(), inputs[i]->shape()));
  }
  absl::StatusOr<Segment> planned =
      PlanSegment(prepared_, start, inputs, executor, packed_);
  if (!planned.ok()) return InFunction(planned.status(), function_);
  auto segment = std::make_shared<const Segment>(*std::move(planned));
  cache.Insert(key, segment);
  return segment;
}

CompiledFunction::SegmentCache& CompiledFunction::CacheAt(int position) {
  const std::lock_guard lock(later_mutex_);
  return later_segments_.try_emplace(position, kPlansPerBoundary).first->second;
}

absl::Status CompiledFunction::RunSegment(const Segment& segment,
                                          Device& device, ArrayRefs inputs,
                                          ArrayList& outputs) const {
  int failed_node = -1;
  absl::Status status = segment.plan.Run(device, inputs, outputs, failed_node);
  if (status.ok() && segment.failure.ok()) return status;
  if (const auto known = segment.fallible_nodes.find(failed_node);
      known != segment.fallible_nodes.end()) {
    status = Annotate(status, known->second);
  } else if (failed_node >= 0) {
    status =
        Annotate(status, prepared_.body().graph.node(failed_node)->Describe());
  }
  return InFunction(status.ok() ? segment.failure : status, function_);
}

}  // namespace unified
