// Collectives between processes and machines. This is the optional library
// unified_api::mpi, the only one that links Open MPI.
//
//   const MpiWorld world;  // In each process that mpirun starts.
//   const Tensor total = AllReduce(x, world.replicas());

#ifndef UNIFIED_API_MPI_WORLD_H_
#define UNIFIED_API_MPI_WORLD_H_

#include <cstdint>
#include <memory>

#include "unified_api/collectives.h"

namespace unified {

class MpiProcesses;

// While it lives, the collectives of its groups run on MPI. Each process of the
// job makes one, and has one at a time. It has one collective in flight at a
// time, so all ranks must begin theirs in the same order.
//
// Ranks that disagree about a collective all get an error, and may go on. A
// rank that is cancelled while it waits, or destroys its world, ends the world:
// the others' collectives fail from then on. So a rank that fails between
// collectives must let the error end its world.
class MpiWorld {
 public:
  // Initialises MPI, unless the program has, with at least
  // MPI_THREAD_SERIALIZED. A process that no launcher has started is a world of
  // one, and leaves MPI alone. Throws Error.
  MpiWorld();
  MpiWorld(const MpiWorld&) = delete;
  MpiWorld& operator=(const MpiWorld&) = delete;
  // Waits until all ranks have ended their worlds. It finalises MPI if it
  // initialised it, after which there can be no other world.
  ~MpiWorld();

  int rank() const { return everyone_.id().item<int32_t>(); }
  int size() const { return everyone_.size(); }

  // The group with one replica in each process. Its collectives fail on a
  // parallel device of several.
  const ReplicaGroup& replicas() const { return everyone_; }
  // A new group of all processes' `local` replicas, such as those of a
  // ParallelDevice, of which each has as many. All ranks must make their
  // groups in the same order. It needs a current context.
  ReplicaGroup Across(const ReplicaGroup& local) const;

 private:
  // Null in a world of one that needs no MPI.
  std::shared_ptr<MpiProcesses> processes_;
  bool finalizes_ = false;
  ReplicaGroup everyone_;
};

}  // namespace unified

#endif  // UNIFIED_API_MPI_WORLD_H_
