#include "exec/repeated_call.h"

#include <algorithm>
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

inline absl::Status RepeatedCall::Run(Stage& stage, ArrayRefs inputs) {
  const Segment& segment = *stage.segment;
  int failed_node = -1;
  Executor& executor =
      segment.executor != nullptr ? *segment.executor : executor_;
  absl::Status status = segment.plan.RunAgain(
      executor.device(), executor, inputs,
      scratch_ ? scratch_->data() : nullptr, stage.memory, failed_node);
  if (status.ok() && segment.failure.ok()) return absl::OkStatus();
  return function_.FailureOf(segment, status, failed_node);
}

absl::StatusOr<absl::Span<const Array>> RepeatedCall::Call(
    ArrayRefs arguments) {
  Stages& stages = sets_[turn_ ^= 1];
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
    UNIFIED_RETURN_IF_ERROR(Run(stage, arguments));
    if (i > 0) stages[i - 1]->memory.DropShared();
    if (stage.segment->is_last) return stage.memory.outputs();
    arguments = stage.handed_on;
    start = &stage.segment->end;
  }
}

bool RepeatedCall::IsSettledOn(ArrayRefs arguments) const {
  return std::ranges::all_of(sets_, [&](const Stages& stages) {
    return !stages.empty() && stages[0]->is_whole &&
           stages[0]->HasTypesOf(arguments);
  });
}

absl::StatusOr<bool> RepeatedCall::TryToFinishLoop(
    Callee& condition, absl::Span<const Array*> values) {
  // The body has given values of the types that it took, so it always will.
  auto& test = static_cast<RepeatedCall&>(condition);
  if (!IsSettledOn(values) || !test.IsSettledOn(values)) return false;
  const Array& last_verdict = test.sets_[test.turn_][0]->memory.outputs()[0];
  if (last_verdict.dtype() != kBool || last_verdict.shape().rank() != 0) {
    return false;
  }
  ArrayRefs current = values;
  while (true) {
    Stage& check = *test.sets_[test.turn_ ^= 1][0];
    UNIFIED_RETURN_IF_ERROR(test.Run(check, current));
    if (!*static_cast<const bool*>(check.handed_on[0]->data())) break;
    Stage& step = *sets_[turn_ ^= 1][0];
    UNIFIED_RETURN_IF_ERROR(Run(step, current));
    current = step.handed_on;
  }
  for (size_t i = 0; i < values.size(); ++i) values[i] = current[i];
  return true;
}

absl::Status RepeatedCall::Prepare(const Boundary& start, ArrayRefs inputs,
                                   Stage& stage) {
  key_.Clear();
  function_.AddToKey(start, inputs, {}, key_);
  if (key_.words() == stage.key) return absl::OkStatus();

  UNIFIED_ASSIGN_OR_RETURN(std::shared_ptr<const Segment> segment,
                           function_.SegmentAt(start, executor_, inputs));
  if (const size_t size = segment->plan.scratch_size(); size > scratch_size_) {
    if (scratch_.emplace(size).data() == nullptr) {
      scratch_size_ = 0;
      for (Stages& stages : sets_) {
        for (const auto& other : stages) {
          other->key.clear();
          other->types.reset();
        }
      }
      return Plan::NoMemoryFor(size);
    }
    scratch_size_ = size;
  }
  stage.memory.ResetFor(segment->plan);
  stage.segment = std::move(segment);
  stage.handed_on.clear();
  for (const Array& output : stage.memory.outputs()) {
    stage.handed_on.push_back(&output);
  }
  stage.key.assign(key_.words().begin(), key_.words().end());
  stage.position = start.position;
  stage.is_whole = stage.segment->is_last && stage.segment->failure.ok() &&
                   !stage.segment->plan.has_host_calls() &&
                   !stage.segment->plan.is_for_gpu();
  stage.types.reset();
  if (function_.IsKeyedByTypes(start, inputs)) {
    auto& types = stage.types.emplace();
    for (const Array* input : inputs)
      types.emplace_back(input->dtype(), input->shape());
  }
  return absl::OkStatus();
}

}  // namespace unified
