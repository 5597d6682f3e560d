// Collectives on MPI.

#ifndef UNIFIED_API_SRC_PARALLEL_MPI_MPI_PROCESSES_H_
#define UNIFIED_API_SRC_PARALLEL_MPI_MPI_PROCESSES_H_

#include <mpi.h>

#include <array>
#include <atomic>
#include <cstdint>
#include <memory>
#include <mutex>
#include <vector>

#include "absl/status/statusor.h"
#include "parallel/group_keys.h"
#include "parallel/process_group.h"

namespace unified {

// MPI hangs or reads out of bounds if ranks disagree, so each collective begins
// by exchanging headers. MPI cannot cancel a collective either, so a rank that
// stops taking part sends the others a notice, which they watch for as they
// wait.
class MpiProcesses final : public ProcessGroup {
 public:
  // MPI must be initialised. All ranks call this together.
  static absl::StatusOr<std::shared_ptr<MpiProcesses>> Create();

  MpiProcesses(MPI_Comm communicator, int rank, int size);

  int rank() const { return rank_; }
  int size() const override { return size_; }
  absl::StatusOr<Array> Run(const Contribution& own, Fold fold) override;

  // Ranks that make their groups in the same order get the same keys.
  int NewGroupKey() { return WorldGroupKey(num_groups_++); }

  // Waits for all ranks to call it. Later collectives fail.
  void Close();

 private:
  using Text = std::array<char, 240>;

  struct Header {
    // Of the whole description, of which the text may be only the beginning.
    uint64_t hash;
    int64_t has_value;
    Text description;
  };

  struct Notice {
    // How many collectives its sender saw to their end.
    int64_t num_finished;
    // Whether it has not begun another.
    int64_t is_idle;
    Text reason;
  };

  // All that MPI may be reading or writing. If a collective is given up, that
  // can go on for as long as the process lives.
  struct InFlight {
    std::vector<Header> headers;
    std::vector<int> counts;
    std::vector<int> offsets;
    std::vector<int> own_counts;
    std::vector<int> own_offsets;
    std::vector<Array> arrays;
  };

  absl::Status ExchangeHeaders(const Contribution& own);
  // What it says is the same on every rank.
  absl::Status CheckHeaders(const Contribution& own) const;
  absl::StatusOr<Array> Transfer(const Contribution& own, Fold fold);
  absl::StatusOr<Array> Reduce(const Array& own, Fold fold);
  absl::StatusOr<Array> Gather(const Array& own);
  absl::StatusOr<Array> Broadcast(const Contribution& own);
  absl::StatusOr<Array> AllocateInFlight(DType dtype, Shape shape);

  // `began` is what the call that made `request` returned.
  absl::Status Wait(int began, MPI_Request& request, bool may_be_long);
  absl::Status ReadNotices();
  // Fails if a rank will not finish the present collective.
  absl::Status CheckOthers();
  // Tells the others, unless it has, and returns `reason`.
  absl::Status StopTakingPart(const absl::Status& reason);

  MPI_Comm communicator_;
  const int rank_;
  const int size_;
  std::atomic<uint32_t> num_groups_ = 0;

  // Held for the whole of a collective; it guards the rest.
  std::mutex turn_;
  std::unique_ptr<InFlight> in_flight_;
  int64_t num_finished_ = 0;
  // Why this rank no longer takes part.
  absl::Status stopped_;
  Notice own_notice_ = {};
  std::vector<MPI_Request> notices_sent_;
  std::vector<Notice> notices_;
};

}  // namespace unified

#endif  // UNIFIED_API_SRC_PARALLEL_MPI_MPI_PROCESSES_H_
