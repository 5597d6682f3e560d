#include "unified_api/mpi_world.h"

#include <mpi.h>

#include <algorithm>
#include <array>
#include <cstdint>
#include <cstdlib>
#include <limits>
#include <memory>

#include "core/status.h"
#include "parallel/mpi/mpi_processes.h"
#include "parallel/process_group.h"
#include "unified_api/error.h"
#include "unified_api/ops/operators.h"

namespace unified {
namespace {

// Without a launcher, MPI_Init would start a daemon that listens on every
// interface.
bool WasLaunched() {
  constexpr std::array kSigns = {"OMPI_COMM_WORLD_SIZE", "PMIX_RANK",
                                 "PMI_RANK"};
  return std::ranges::any_of(
      kSigns, [](const char* name) { return std::getenv(name) != nullptr; });
}

}  // namespace

MpiWorld::MpiWorld() {
  if (ProcessGroup::Current() != nullptr) {
    internal::Throw(FailedPrecondition("this process has an MpiWorld already"));
  }
  int is_finalized = 0;
  MPI_Finalized(&is_finalized);
  if (is_finalized != 0) {
    internal::Throw(FailedPrecondition(
        "MPI has been finalised, and a process cannot start it again"));
  }
  int is_initialized = 0;
  MPI_Initialized(&is_initialized);
  int level = MPI_THREAD_SINGLE;
  if (is_initialized != 0) {
    MPI_Query_thread(&level);
  } else if (WasLaunched()) {
    MPI_Init_thread(nullptr, nullptr, MPI_THREAD_SERIALIZED, &level);
    finalizes_ = true;
  } else {
    return;
  }
  if (level < MPI_THREAD_SERIALIZED) {
    internal::Throw(FailedPrecondition(
        "any thread may run a collective, so MPI must be initialised with at "
        "least MPI_THREAD_SERIALIZED"));
  }
  processes_ = OrThrow(MpiProcesses::Create());
  everyone_ = ReplicaGroup(processes_->size(), Constant(processes_->rank()),
                           processes_->NewGroupKey());
  ProcessGroup::SetCurrent(processes_);
}

MpiWorld::~MpiWorld() {
  if (processes_ == nullptr) return;
  ProcessGroup::SetCurrent(nullptr);
  processes_->Close();
  if (finalizes_) MPI_Finalize();
}

ReplicaGroup MpiWorld::Across(const ReplicaGroup& local) const {
  if (size() == 1) return local;
  if (local.size() > std::numeric_limits<int32_t>::max() / size()) {
    internal::Throw(InvalidArgument(size(), " groups of ", local.size(),
                                    " are too many replicas"));
  }
  return {size() * local.size(), local.id() + (rank() * local.size()),
          processes_->NewGroupKey()};
}

}  // namespace unified
