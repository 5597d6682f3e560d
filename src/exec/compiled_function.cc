#include "exec/compiled_function.h"

#include <algorithm>
#include <atomic>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <mutex>
#include <optional>
#include <utility>
#include <variant>
#include <vector>

#include "absl/strings/match.h"
#include "core/calls.h"
#include "core/limits.h"
#include "core/monitoring/tallies.h"
#include "core/object.h"
#include "core/status.h"
#include "exec/executor.h"
#include "exec/op_by_op.h"
#include "exec/plan/profile.h"

namespace unified {
namespace {

// Whether a function and its plans pass or fail alike under both. Memory and
// time are judged while they run.
bool PlanAlike(const Limits& a, const Limits& b) {
  return &a == &b || (a.rank == b.rank && a.tensor_bytes == b.tensor_bytes &&
                      a.nodes == b.nodes && a.nesting == b.nesting &&
                      a.call_depth == b.call_depth);
}

// A list that only grows, so that it can be read without a lock. The entries
// of executors that have ended serve new ones.
struct CompiledByDevice : GraphFunction::Attachment {
  struct Entry {
    int64_t plan_key;
    const Limits* limits;
    // Of the one executor that it serves, which empties it in the end; or 0.
    std::atomic<int64_t> serial;
    std::weak_ptr<const void> executor;
    std::shared_ptr<std::optional<CompiledFunction>> compiled;
    CompiledFunction* function;
    std::unique_ptr<Entry> older;
  };

  ~CompiledByDevice() override { delete newest.load(); }

  CompiledFunction* Find(int64_t plan_key, const Executor& executor) const {
    for (Entry* entry = newest.load(std::memory_order_acquire);
         entry != nullptr; entry = entry->older.get()) {
      const int64_t serial = entry->serial.load(std::memory_order_acquire);
      const bool serves =
          serial == 0 ? executor.is_first_cpu() && entry->plan_key == plan_key
                      : serial == executor.serial();
      if (serves && PlanAlike(*entry->limits, LimitsScope::InForce()))
        return entry->function;
    }
    return nullptr;
  }

  // Needs the lock.
  Entry* FindVacant() const {
    Entry* entry = newest;
    while (entry != nullptr &&
           (entry->serial == 0 || !entry->executor.expired())) {
      entry = entry->older.get();
    }
    return entry;
  }

  std::mutex mutex;
  std::atomic<Entry*> newest = nullptr;
};

absl::Status InFunction(const absl::Status& status,
                        const GraphFunction& function) {
  return Annotate(status, "in function " + Quoted(function.name()));
}

std::vector<const Array*> ValuesAmong(const WaitingValues& waiting,
                                      absl::Span<const int> ids) {
  std::vector<const Array*> values;
  values.reserve(ids.size());
  for (const int id : ids) values.push_back(&waiting.at(id));
  return values;
}

// Naming each level of a deep recursion would take quadratic time.
bool SaysEnough(absl::string_view message, const GraphFunction& function) {
  constexpr size_t kLongestWithRepeats = 384;
  constexpr size_t kLongest = 4096;
  return message.size() > kLongest ||
         (message.size() > kLongestWithRepeats &&
          absl::StrContains(message, "in function " + Quoted(function.name())));
}

}  // namespace

absl::StatusOr<CompiledFunction*> CompiledFunction::Of(
    const GraphFunction& function, Executor& executor) {
  auto& all = static_cast<CompiledByDevice&>(
      function.attachment([]() -> std::unique_ptr<GraphFunction::Attachment> {
        return std::make_unique<CompiledByDevice>();
      }));
  const int64_t plan_key =
      2 * executor.device().plan_key() + (executor.optimizes() ? 1 : 0);
  if (CompiledFunction* compiled = all.Find(plan_key, executor))
    return compiled;
  const std::lock_guard lock(all.mutex);
  if (CompiledFunction* compiled = all.Find(plan_key, executor))
    return compiled;
  UNIFIED_RETURN_IF_ERROR(
      CheckExtent(function.body(), function.extent(), function.extent().run));
  absl::StatusOr<PreparedFunction> prepared =
      PreparedFunction::Create(function, executor);
  if (!prepared.ok()) return InFunction(prepared.status(), function);
  const bool is_portable =
      executor.is_first_cpu() && !prepared->names_other_devices();
  auto compiled = std::make_shared<std::optional<CompiledFunction>>();
  CompiledFunction& made = compiled->emplace(function, *std::move(prepared));
  if (!is_portable) executor.DropAtEnd(compiled);
  if (auto* vacant = is_portable ? nullptr : all.FindVacant()) {
    vacant->limits = &LimitsScope::InForce();
    vacant->executor = executor.lifetime();
    vacant->compiled = std::move(compiled);
    vacant->function = &made;
    vacant->serial = executor.serial();
    return &made;
  }
  auto* entry = new CompiledByDevice::Entry{plan_key,
                                            &LimitsScope::InForce(),
                                            is_portable ? 0 : executor.serial(),
                                            executor.lifetime(),
                                            std::move(compiled),
                                            &made};
  entry->older.reset(all.newest.load());
  all.newest = entry;
  return &made;
}

CompiledFunction::CompiledFunction(const GraphFunction& function,
                                   PreparedFunction prepared)
    : function_(function), prepared_(std::move(prepared)) {
  for (const Node* parameter : prepared_.body().parameters)
    entry_.values.push_back(prepared_.IdOf(*parameter, 0));
}

absl::Status CompiledFunction::Run(Executor& executor, ArrayRefs arguments,
                                   ArrayList& results) {
  if (arguments.size() != entry_.values.size())
    return CheckArgumentCount(function_, arguments.size());
  PlanKey key;
  AddToKey(entry_, arguments, {}, key);
  std::shared_ptr<const Segment> segment = recent_segments_.Find(key);
  if (segment == nullptr) {
    if (TryWithoutPlan(executor, arguments, key, results))
      return absl::OkStatus();
    UNIFIED_ASSIGN_OR_RETURN(segment,
                             FindOrPlan(entry_, executor, arguments, key));
  } else {
    Tallies::Count(Tallies::kPlanHits);
  }
  ArrayList crossing;
  std::vector<const Array*> pointers;
  for (size_t passed = 0; !segment->is_last;) {
    ArrayList outputs;
    UNIFIED_RETURN_IF_ERROR(RunSegment(*segment, executor, arguments, outputs));
    if (IsCrowded(segment->end, passed)) [[unlikely]] {
      crossing.clear();
      return Finish(segment->end, executor, std::move(outputs), results);
    }
    crossing = std::move(outputs);
    pointers.clear();
    for (const Array& value : crossing) pointers.push_back(&value);
    arguments = pointers;
    UNIFIED_ASSIGN_OR_RETURN(segment,
                             SegmentAt(segment->end, executor, arguments));
  }
  return RunSegment(*segment, executor, arguments, results);
}

absl::Status CompiledFunction::Finish(const Boundary& start, Executor& executor,
                                      ArrayList values, ArrayList& results) {
  WaitingValues waiting;
  std::shared_ptr<const Segment> segment;
  for (const Boundary* boundary = &start;; boundary = &segment->end) {
    for (size_t i = 0; i < values.size(); ++i) {
      waiting[boundary->values[i]] = std::move(values[i]);
    }
    values.clear();
    UNIFIED_ASSIGN_OR_RETURN(
        segment, SegmentOver(boundary->position, waiting, executor));
    UNIFIED_RETURN_IF_ERROR(RunSegment(*segment, executor,
                                       ValuesAmong(waiting, segment->reads),
                                       segment->is_last ? results : values));
    if (segment->is_last) return absl::OkStatus();
    for (const int id : segment->reads) {
      if (prepared_.value(id).last_read < segment->end.position) {
        waiting.erase(id);
      }
    }
  }
}

absl::StatusOr<std::shared_ptr<const Segment>> CompiledFunction::SegmentOver(
    int position, const WaitingValues& waiting, Executor& executor) {
  std::unique_lock lock(later_mutex_);
  Stop& stop = stops_[position];
  const std::vector<std::shared_ptr<const Boundary>> starts = stop.starts;
  lock.unlock();
  PlanKey key;
  for (const auto& start : starts) {
    AddToKey(*start, ValuesAmong(waiting, start->values), {}, key);
    if (std::shared_ptr<const Segment> segment = stop.segments.Find(key)) {
      Tallies::Count(Tallies::kPlanHits);
      return segment;
    }
    key.Clear();
  }

  std::vector<Spec> contents;
  absl::StatusOr<Segment> planned = PlanSegmentOver(
      prepared_, position, waiting, contents, executor, packed_);
  if (!planned.ok()) return InFunction(planned.status(), function_);
  Tallies::Count(Tallies::kPlanMisses);
  auto segment = std::make_shared<const Segment>(*std::move(planned));
  // The next call may have the memory.
  if (absl::IsResourceExhausted(segment->failure)) return segment;
  auto start =
      std::make_shared<const Boundary>(Boundary{position, segment->reads});
  AddToKey(*start, ValuesAmong(waiting, start->values), contents, key);
  stop.segments.Insert(key, segment);
  lock.lock();
  if (std::ranges::count(stop.starts, start->values, &Boundary::values) == 0) {
    stop.starts.push_back(std::move(start));
  }
  return segment;
}

bool CompiledFunction::TryWithoutPlan(Executor& executor, ArrayRefs arguments,
                                      const PlanKey& key, ArrayList& results) {
  // Most functions only ever see the shapes of their first call.
  if (!has_run_.exchange(true) || first_segments_.Find(key) != nullptr)
    return false;
  // A profile sees only the steps of plans.
  if (Profile::Current() != nullptr) return false;
  std::call_once(suits_op_by_op_once_, [&] {
    suits_op_by_op_ = executor.device().memory() == nullptr &&
                      !prepared_.names_other_devices() &&
                      SuitsOpByOp(prepared_);
  });
  if (!suits_op_by_op_ || seen_once_.Find(key) != nullptr ||
      !CheckArguments(arguments).ok()) {
    return false;
  }
  seen_once_.Insert(key, std::make_shared<const std::monostate>());
  std::optional<ArrayList> outputs = TryOpByOp(prepared_, arguments, executor);
  if (!outputs) return false;
  results = *std::move(outputs);
  return true;
}

absl::Status CompiledFunction::CheckArguments(ArrayRefs arguments) const {
  for (size_t i = 0; i < arguments.size(); ++i) {
    UNIFIED_RETURN_IF_ERROR(CheckArgument(function_, i, arguments[i]->dtype(),
                                          arguments[i]->shape()));
  }
  return absl::OkStatus();
}

void CompiledFunction::AddToKey(const Boundary& start, ArrayRefs inputs,
                                absl::Span<const Spec> contents,
                                PlanKey& key) const {
  key.Add(start.position);
  for (size_t i = 0; i < inputs.size(); ++i) {
    key.AddType(*inputs[i]);
    if (IsObjectType(inputs[i]->dtype())) {
      const Spec held = contents.empty() ? ContentsOf(*inputs[i]) : contents[i];
      key.AddType(held.dtype, held.shape);
    } else if (ReadsValueAt(prepared_, start, i)) {
      key.AddValue(*inputs[i]);
    }
  }
}

bool CompiledFunction::IsKeyedByTypes(const Boundary& start,
                                      ArrayRefs inputs) const {
  for (size_t i = 0; i < inputs.size(); ++i) {
    if (!IsObjectType(inputs[i]->dtype()) &&
        ReadsValueAt(prepared_, start, i)) {
      return false;
    }
  }
  return true;
}

absl::StatusOr<std::shared_ptr<const Segment>> CompiledFunction::SegmentAt(
    const Boundary& start, Executor& executor, ArrayRefs inputs) {
  PlanKey key;
  AddToKey(start, inputs, {}, key);
  if (auto segment = recent_segments_.Find(key)) {
    Tallies::Count(Tallies::kPlanHits);
    return segment;
  }
  return FindOrPlan(start, executor, inputs, key);
}

absl::StatusOr<std::shared_ptr<const Segment>> CompiledFunction::FindOrPlan(
    const Boundary& start, Executor& executor, ArrayRefs inputs, PlanKey& key) {
  SegmentCache& cache =
      &start == &entry_ ? first_segments_ : CacheAt(start.position);
  if (std::shared_ptr<const Segment> segment = cache.Find(key)) {
    Tallies::Count(Tallies::kPlanHits);
    recent_segments_.Insert(key, segment);
    return segment;
  }

  // Arguments that hit the cache have passed this check before.
  if (&start == &entry_) UNIFIED_RETURN_IF_ERROR(CheckArguments(inputs));
  // Other threads may change a variable, so key and plan take one look at it.
  std::vector<Spec> contents;
  contents.reserve(inputs.size());
  for (const Array* input : inputs) contents.push_back(ContentsOf(*input));
  key.Clear();
  AddToKey(start, inputs, contents, key);
  absl::StatusOr<Segment> planned =
      PlanSegment(prepared_, start, inputs, contents, executor, packed_);
  if (!planned.ok()) return InFunction(planned.status(), function_);
  Tallies::Count(Tallies::kPlanMisses);
  auto segment = std::make_shared<const Segment>(*std::move(planned));
  // The next call may have the memory.
  if (absl::IsResourceExhausted(segment->failure)) return segment;
  cache.Insert(key, segment);
  recent_segments_.Insert(key, segment);
  return segment;
}

CompiledFunction::SegmentCache& CompiledFunction::CacheAt(int position) {
  const std::lock_guard lock(later_mutex_);
  return later_segments_.try_emplace(position, kPlansPerBoundary).first->second;
}

absl::Status CompiledFunction::RunSegment(const Segment& segment,
                                          Executor& executor, ArrayRefs inputs,
                                          ArrayList& outputs) const {
  int failed_node = -1;
  Executor& own = segment.executor != nullptr ? *segment.executor : executor;
  absl::Status status =
      segment.plan.Run(own.device(), own, inputs, outputs, failed_node);
  if (status.ok() && segment.failure.ok()) return status;
  return FailureOf(segment, std::move(status), failed_node);
}

absl::Status CompiledFunction::FailureOf(const Segment& segment,
                                         absl::Status status,
                                         int failed_node) const {
  if (SaysEnough(status.message(), function_)) return status;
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
