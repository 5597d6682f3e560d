#include "exec/repeated_call.h"

#include <algorithm>
#include <utility>

#include "core/calls.h"
#include "core/interruption.h"
#include "core/limits.h"
#include "core/object.h"
#include "core/status.h"
#include "exec/executor.h"
#include "exec/passes/place_steps.h"

namespace unified {
namespace {

// Each level takes about 4 KB of the thread's stack.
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
  return std::ranges::all_of(contents, [&](const auto& held) {
    const Spec now = ContentsOf(*inputs[held.first]);
    return now.dtype == held.second.dtype && now.shape == held.second.shape;
  });
}

absl::StatusOr<ArrayRefs> RepeatedCall::OnGpu(ArrayRefs arguments) {
  uploads_.assign(arguments.size(), Array());
  on_gpu_.assign(arguments.begin(), arguments.end());
  for (size_t i = 0; i < arguments.size(); ++i) {
    if (arguments[i]->buffer()->is_on_device() || StaysOnHost(*arguments[i]) ||
        !function_.Reads(function_.entry(), i)) {
      continue;
    }
    UNIFIED_ASSIGN_OR_RETURN(uploads_[i], executor_.Localize(*arguments[i]));
    on_gpu_[i] = &uploads_[i];
  }
  return on_gpu_;
}

void RepeatedCall::DropResults() {
  uploads_.clear();
  for (ArrayList& results : finished_) results.clear();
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
  // A loop may have no steps.
  UNIFIED_RETURN_IF_INTERRUPTED();
  Stages& stages = sets_[turn_ ^= 1];
  const DepthCount count;
  if (DepthCount::depth > 1) {
    UNIFIED_RETURN_IF_ERROR(CheckDepth(Limit::kCallDepth, DepthCount::depth,
                                       "calls, branches and loops"));
  }
  const Boundary* start = &function_.entry();
  if (arguments.size() != start->values.size()) {
    return CheckArgumentCount(function_.function(), arguments.size());
  }
  if (executor_.device().memory() != nullptr) [[unlikely]] {
    UNIFIED_ASSIGN_OR_RETURN(arguments, OnGpu(arguments));
  }
  // What the later stages were handed last time is the earlier ones' memory.
  for (size_t i = 1; i < stages.size(); ++i) stages[i]->memory.DropShared();
  for (size_t i = 0, passed = 0;; ++i) {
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
    if (CompiledFunction::IsCrowded(*start, passed)) [[unlikely]] {
      return FinishAfter(stage);
    }
  }
}

[[gnu::noinline]] absl::StatusOr<absl::Span<const Array>>
RepeatedCall::FinishAfter(Stage& stage) {
  ArrayList values(stage.memory.outputs().begin(),
                   stage.memory.outputs().end());
  stage.memory.DropShared();
  ArrayList& results = finished_[turn_];
  results.clear();
  UNIFIED_RETURN_IF_ERROR(function_.Finish(stage.segment->end, executor_,
                                           std::move(values), results));
  return absl::MakeConstSpan(results);
}

bool RepeatedCall::IsSettledOn(ArrayRefs arguments) const {
  return std::ranges::all_of(sets_, [&](const Stages& stages) {
    return !stages.empty() && stages[0]->is_whole &&
           stages[0]->HasTypesOf(arguments);
  });
}

bool RepeatedCall::IsBoundTo(ArrayRefs arguments, int turn) const {
  return sets_[turn][0]->memory.IsBoundTo(
      arguments, scratch_ ? scratch_->data() : nullptr);
}

void RepeatedCall::RepeatTurns(RepeatedCall& test, ArrayRefs& values) {
  // Without host calls nobody can take hold of a result, so once both sets are
  // bound they stay so.
  const ArrayRefs next = sets_[turn_ ^ 1][0]->handed_on;
  if (!test.IsBoundTo(values, test.turn_ ^ 1) ||
      !IsBoundTo(values, turn_ ^ 1) || !test.IsBoundTo(next, test.turn_) ||
      !IsBoundTo(next, turn_)) {
    return;
  }
  Device& device = executor_.device();
  const auto repeat =
      [&](Interruption::Flag* flag) __attribute__((always_inline)) {
        while (flag == nullptr || !*flag) {
          const Stage& check = *test.sets_[test.turn_ ^ 1][0];
          const Stage& step = *sets_[turn_ ^ 1][0];
          if (!check.segment->plan.Repeat(device, check.memory, flag) ||
              !*static_cast<const bool*>(check.handed_on[0]->data()) ||
              !step.segment->plan.Repeat(device, step.memory, flag)) {
            return;
          }
          test.turn_ ^= 1;
          turn_ ^= 1;
          values = step.handed_on;
        }
      };
  // Without a flag the loop is compiled without its checks.
  if (Interruption::flag() == nullptr) return repeat(nullptr);
  repeat(Interruption::flag());
}

absl::StatusOr<bool> RepeatedCall::TryToFinishLoop(
    Callee& condition, absl::Span<const Array*> values) {
  // The body has given values of the types that it took, so it always will.
  if (!IsSettledOn(values)) return false;
  // A recursive condition is another kind of Callee.
  auto* const repeated = dynamic_cast<RepeatedCall*>(&condition);
  if (repeated == nullptr || !repeated->IsSettledOn(values)) return false;
  RepeatedCall& test = *repeated;
  const Array& last_verdict = test.sets_[test.turn_][0]->memory.outputs()[0];
  if (last_verdict.dtype() != kBool || last_verdict.shape().rank() != 0) {
    return false;
  }
  ArrayRefs current = values;
  while (true) {
    RepeatTurns(test, current);
    UNIFIED_RETURN_IF_INTERRUPTED();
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
  // Other threads may change a variable, so the key and the stage's own notes
  // take one look at it.
  absl::InlinedVector<Spec, 8> contents;
  if (std::ranges::any_of(inputs, IsObjectType, &Array::dtype)) {
    for (const Array* input : inputs) contents.push_back(ContentsOf(*input));
  }
  key_.Clear();
  function_.AddToKey(start, inputs, contents, key_);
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
                   !stage.segment->plan.is_for_gpu() &&
                   stage.segment->executor == nullptr;
  stage.types.reset();
  stage.contents.clear();
  if (!function_.IsKeyedByTypes(start, inputs)) return absl::OkStatus();
  auto& types = stage.types.emplace();
  for (size_t i = 0; i < inputs.size(); ++i) {
    types.emplace_back(inputs[i]->dtype(), inputs[i]->shape());
    if (!IsObjectType(inputs[i]->dtype()) || !function_.Reads(start, i))
      continue;
    stage.contents.emplace_back(i, contents[i]);
    // What it holds may change between turns.
    stage.is_whole = false;
  }
  return absl::OkStatus();
}

}  // namespace unified
