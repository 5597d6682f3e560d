#include "exec/plan/profile.h"

#include <utility>

namespace unified {
namespace {

thread_local Profile* current = nullptr;

}  // namespace

Profile::Profile(size_t most_events)
    : outer_(std::exchange(current, this)), most_events_(most_events) {
  events_.reserve(most_events);
}

Profile::~Profile() { current = outer_; }

Profile* Profile::Current() { return current; }

Profile::Timer::Timer(Profile& profile,
                      const std::shared_ptr<const PlanNotes>& notes,
                      size_t step)
    : profile_(profile), step_(step), counted_before_(profile.counted_) {
  const auto [entry, is_new] =
      profile.positions_.try_emplace(notes.get(), profile.plans_.size());
  if (is_new)
    profile.plans_.push_back(
        {notes, std::vector<StepTotals>(notes->steps.size())});
  plan_ = entry->second;
  start_ = profile.Now();
}

Profile::Timer::~Timer() {
  const Duration length = profile_.Now() - start_;
  PlanTotals& plan = profile_.plans_[plan_];
  ++plan.steps[step_].runs;
  plan.steps[step_].time += length - (profile_.counted_ - counted_before_);
  profile_.counted_ = counted_before_ + length;
  if (profile_.events_.size() < profile_.most_events_) {
    profile_.events_.push_back({&plan.notes->steps[step_], start_, length});
  }
}

}  // namespace unified
