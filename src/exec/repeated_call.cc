#include "exec/repeated_call.h"

#include <utility>

#include "core/calls.h"
#include "core/status.h"
#include "exec/executor.h"

namespace unified {
namespace {

// Each level takes about 4 KB of the thread's stack.
constexpr int kMaxDepth = 100;

class DepthCount {
 public:
  DepthCount() { ++depth; }
  DepthCount(const DepthCount&) = delete;
  DepthCount& operator=(const DepthCount&) = delete;
  ~DepthCount() { --depth; }

  [[gnu::tls_model("initial-exec")]] static inline thread_local int depth = 0;
};

}  // namespace

inline bool RepeatedCall::Stage::HasTypesOf(ArrayRefs inputs) const {
  if (!types || types->size() != inputs.size()) return false;
  for (size_t i = 0; i < inputs.size(); ++i) {
    const auto& [dtype, shape] = (*types)[i];
    const Array& input = *inputs[i];
    if (input.dtype() != dtype ||
        input.shape().dims().size() != shape.dims().size())
      return false;
    if (!shape.dims().empty() && input.shape() != shape) return false;
  }
  return true;
}

void RepeatedCall::DropResults() {
  for (const Stages& stages : sets_) {
    for (const auto& stage : stages) stage->memory.DropShared();
  }
}

absl::StatusOr<absl::Span<const Array>> RepeatedCall::Call(
    ArrayRefs arguments) {
  Stages& stages = sets_[turn_ ^= 1];
  if (stages.size() != 1) return CallInStages(arguments, stages);
  Stage& stage = *stages[0];
  if (!stage.is_whole || !stage.HasTypesOf(arguments))
    return CallInStages(arguments, stages);
  int failed_node = -1;
  const absl::Status status = stage.segment->plan.RunAgain(
      executor_.device(), executor_, arguments,
      scratch_ ? scratch_->data() : nullptr, stage.memory, failed_node);
  if (!status.ok())
    return function_.FailureOf(*stage.segment, status, failed_node);
  return stage.memory.outputs();
}

absl::StatusOr<absl::Span<const Array>> RepeatedCall::CallInStages(
    ArrayRefs arguments, Stages& stages) {
  const DepthCount count;
  if (DepthCount::depth > kMaxDepth) {
    return ResourceExhausted("branches and loops are nested more than ",
                             kMaxDepth, " deep");
  }
  const Boundary* start = &function_.entry();
  if (arguments.size() != start->values.size()) {
    return CheckArgumentCount(function_.function(), arguments.size());
  }
  // What the later stages were handed last time is the earlier ones' memory.
  for (size_t i = 1; i < stages.size(); ++i) stages[i]->memory.DropShared();
  for (size_t i = 0;; ++i) {
    if (i == stages.size()) stages.push_back(std::make_unique<Stage>());
    Stage& stage = *stages[i];
    if (stage.position != start->position || !stage.HasTypesOf(arguments))
        [[unlikely]] {
      UNIFIED_RETURN_IF_ERROR(Prepare(*start, arguments, stage));
    }
    const Segment& segment = *stage.segment;
    int failed_node = -1;
    const absl::Status status = segment.plan.RunAgain(
        executor_.device(), executor_, arguments,
        scratch_ ? scratch_->data() : nullptr, stage.memory, failed_node);
    if (!status.ok() || !segment.failure.ok()) {
      return function_.FailureOf(segment, status, failed_node);
    }
    if (i > 0) stages[i - 1]->memory.DropShared();
    const absl::Span<const Array> outputs = stage.memory.outputs();
    if (segment.is_last) return outputs;
    stage.handed_on.clear();
    for (const Array& output : outputs) stage.handed_on.push_back(&output);
    arguments = stage.handed_on;
    start = &segment.end;
  }
}

absl::Status RepeatedCall::Prepare(const Boundary& start, ArrayRefs inputs,
                                   Stage& stage) {
  key_.Clear();
  function_.AddToKey(start, inputs, {}, key_);
  if (key_.words() == stage.key.words()) return absl::OkStatus();

  UNIFIED_ASSIGN_OR_RETURN(std::shared_ptr<const Segment> segment,
                           function_.SegmentAt(start, executor_, inputs));
  if (const size_t size = segment->plan.scratch_size(); size > scratch_size_) {
    if (scratch_.emplace(size).data() == nullptr) {
      scratch_size_ = 0;
      for (Stages& stages : sets_) {
        for (const auto& other : stages) {
          other->key.Clear();
          other->types.reset();
        }
      }
      return Plan::NoMemoryFor(size);
    }
    scratch_size_ = size;
  }
  stage.memory.ResetFor(segment->plan);
  stage.segment = std::move(segment);
  stage.key = key_;
  stage.position = start.position;
  stage.is_whole = stage.segment->is_last && stage.segment->failure.ok() &&
                   !stage.segment->plan.has_host_calls();
  stage.types.reset();
  if (function_.IsKeyedByTypes(start, inputs)) {
    auto& types = stage.types.emplace();
    for (const Array* input : inputs)
      types.emplace_back(input->dtype(), input->shape());
  }
  return absl::OkStatus();
}

}  // namespace unified
