// Where the replicas of one op or call meet for their collectives.

#ifndef UNIFIED_API_SRC_PARALLEL_MEETING_H_
#define UNIFIED_API_SRC_PARALLEL_MEETING_H_

#include <condition_variable>
#include <cstdint>
#include <map>
#include <mutex>
#include <vector>

#include "absl/functional/function_ref.h"
#include "absl/status/statusor.h"
#include "absl/types/span.h"
#include "parallel/contribution.h"

namespace unified {

// It knows of each replica whether it runs, waits or has ended. So it sees at
// once when a wait could never end, and needs no timeout. Thread-safe.
class Meeting {
 public:
  using Members = absl::Span<const Contribution* const>;
  using Combine = absl::FunctionRef<absl::StatusOr<Array>(Members)>;

  // Makes this thread one of the replicas while it lives.
  class Attendance {
   public:
    Attendance(Meeting& meeting, int replica);
    Attendance(const Attendance&) = delete;
    Attendance& operator=(const Attendance&) = delete;
    ~Attendance();

    // Null unless this thread runs a replica.
    static const Attendance* Current();

    int num_replicas() const {
      return static_cast<int>(meeting_.seats_.size());
    }
    int group_key() const { return meeting_.group_key_; }
    // Whether a replica of another parallel device has made the call.
    bool is_nested() const { return meeting_.is_nested_; }

    // Waits until `count` replicas have come with the keys of `own`, or the
    // thread's CancellationScope ends. The last to come calls `combine`, with
    // contributions that agree, in the replicas' order; all get its result.
    absl::StatusOr<Array> Meet(const Contribution& own, int count,
                               Combine combine) const {
      return meeting_.Meet(replica_, own, count, combine);
    }

   private:
    Meeting& meeting_;
    const int replica_;
  };

  // For a call that this thread makes. `group_key` is that of all the replicas.
  Meeting(int num_replicas, int group_key)
      : group_key_(group_key),
        is_nested_(Attendance::Current() != nullptr),
        seats_(num_replicas) {}

 private:
  enum class State : uint8_t { kRunning, kWaiting, kBeingServed, kEnded };

  struct Seat {
    State state = State::kRunning;
    // Valid while it waits or is being served.
    const Contribution* contribution = nullptr;
    absl::StatusOr<Array> result;
  };

  absl::StatusOr<Array> Meet(int replica, const Contribution& own, int count,
                             Combine combine);
  void Leave(int replica);

  // These need the lock.
  std::vector<int> WaitingWith(const Contribution& own) const;
  absl::Status CheckMembers(const std::vector<int>& members);
  void Serve(const std::vector<int>& members,
             const absl::StatusOr<Array>& result);
  void FailIfStuck();

  const int group_key_;
  const bool is_nested_;

  std::mutex mutex_;
  std::condition_variable changed_;
  std::vector<Seat> seats_;
  // By their keys, the members that groups have had so far.
  std::map<int, std::vector<int>> groups_;
};

}  // namespace unified

#endif  // UNIFIED_API_SRC_PARALLEL_MEETING_H_
