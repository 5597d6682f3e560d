// One op or call, on all replicas of a parallel device.

#ifndef UNIFIED_API_SRC_PARALLEL_PARALLEL_CALL_H_
#define UNIFIED_API_SRC_PARALLEL_PARALLEL_CALL_H_

#include <condition_variable>
#include <cstdint>
#include <memory>
#include <mutex>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "absl/status/statusor.h"
#include "core/context_gate.h"
#include "parallel/meeting.h"
#include "parallel/mirrored_variables.h"
#include "unified_api/abstract_operation.h"
#include "unified_api/cancellation.h"
#include "unified_api/eager_context.h"

namespace unified {

// What never changes about a parallel device. All names are full.
struct ParallelLayout {
  int size() const { return static_cast<int>(components.size()); }

  // Only for those who have a pass from the gate.
  EagerContext& context;
  std::shared_ptr<ContextGate> gate;
  // It lasts as long as the process.
  std::string_view name;
  std::vector<std::string> components;
  int group_key;
};

// Thread-safe.
class ParallelCall {
 public:
  // `operation` has no captures besides its inputs. It is cancelled with the
  // scope of the thread that makes it.
  ParallelCall(std::shared_ptr<const ParallelLayout> layout,
               std::unique_ptr<AbstractOperation> operation,
               ContextGate::Pass pass);

  // Each replica's thread calls this once, and all do so together.
  void Run(int replica) noexcept;

  void Cancel() const { stop_.Cancel(); }
  // Once it is cancelled, this does not wait for calls that are queued before
  // it.
  absl::StatusOr<HandleList> Join();

 private:
  enum class Stage : uint8_t { kQueued, kBegun, kGivenUp };

  struct Replica {
    HandleList inputs;
    HandleList outputs;
  };

  // False if it has been given up.
  bool Begin();
  absl::Status Execute(int replica);
  absl::StatusOr<Handle> InputFor(int replica, const Handle& input) const;
  void Fail(int replica, const absl::Status& status);
  void End();

  // One thread calls these, when no replica is running. They compare tensors
  // and run users' code, so it must not hold the lock, which deadlines need.
  absl::StatusOr<HandleList> Results();
  Handle InputPassedOnAs(size_t output) const;
  void Finish(absl::StatusOr<HandleList> result);

  const std::shared_ptr<const ParallelLayout> layout_;
  const Cancellation stop_;
  Meeting meeting_;

  // Between Begin and End, a replica uses its own item and reads the others
  // without the lock.
  std::vector<Replica> replicas_;
  std::unique_ptr<AbstractOperation> operation_;
  ContextGate::Pass pass_;
  std::optional<MirroredVariables> mirrors_;
  std::once_flag mirroring_;
  absl::Status mirroring_status_;

  std::mutex mutex_;
  std::condition_variable changed_;
  Stage stage_ = Stage::kQueued;
  int num_ended_ = 0;
  absl::Status first_failure_;
  std::optional<absl::StatusOr<HandleList>> result_;
};

}  // namespace unified

#endif  // UNIFIED_API_SRC_PARALLEL_PARALLEL_CALL_H_
