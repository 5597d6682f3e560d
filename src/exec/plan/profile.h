// Where the time of a function's calls goes, step by step.

#ifndef UNIFIED_API_SRC_EXEC_PLAN_PROFILE_H_
#define UNIFIED_API_SRC_EXEC_PLAN_PROFILE_H_

#include <chrono>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <string>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "exec/plan/plan_notes.h"

namespace unified {

// While one exists, the plans that its thread makes for functions get notes,
// and the steps of plans with notes are timed. Those made before have none.
class Profile {
 public:
  using Duration = std::chrono::nanoseconds;

  struct StepTotals {
    int64_t runs = 0;
    // Without the steps of the functions that it calls.
    Duration time = {};
  };
  struct PlanTotals {
    std::shared_ptr<const PlanNotes> notes;
    std::vector<StepTotals> steps;
  };
  struct Event {
    const StepNote* step;
    // Since the profile began.
    Duration start;
    Duration length;
  };

  // Times one run of a step.
  class Timer {
   public:
    Timer(Profile& profile, const std::shared_ptr<const PlanNotes>& notes,
          size_t step);
    Timer(const Timer&) = delete;
    Timer& operator=(const Timer&) = delete;
    ~Timer();

   private:
    Profile& profile_;
    size_t plan_;
    size_t step_;
    Duration counted_before_;
    Duration start_;
  };

  // Only the first `most_events` runs of steps are kept one by one.
  explicit Profile(size_t most_events = 0);
  Profile(const Profile&) = delete;
  Profile& operator=(const Profile&) = delete;
  ~Profile();

  // The thread's newest, or null.
  static Profile* Current();

  // In the order of their first runs.
  const std::vector<PlanTotals>& plans() const { return plans_; }
  // In the order of their ends.
  const std::vector<Event>& events() const { return events_; }

 private:
  Duration Now() const { return std::chrono::steady_clock::now() - began_; }

  Profile* outer_;
  size_t most_events_;
  std::chrono::steady_clock::time_point began_ =
      std::chrono::steady_clock::now();
  // The sum of all steps' times.
  Duration counted_ = {};
  absl::flat_hash_map<const PlanNotes*, size_t> positions_;
  std::vector<PlanTotals> plans_;
  std::vector<Event> events_;
};

}  // namespace unified

#endif  // UNIFIED_API_SRC_EXEC_PLAN_PROFILE_H_
