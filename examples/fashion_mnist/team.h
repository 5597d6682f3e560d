// The replicas that train together: some CPU devices in each of the processes
// that mpirun has started, if it has.

#ifndef UNIFIED_API_EXAMPLES_FASHION_MNIST_TEAM_H_
#define UNIFIED_API_EXAMPLES_FASHION_MNIST_TEAM_H_

#include <optional>
#include <string>
#include <vector>

#include "unified_api/parallel_device.h"
#ifdef UNIFIED_API_HAS_MPI
#include "unified_api/mpi_world.h"
#endif

namespace examples {

class Team {
 public:
  Team(unified::EagerContext& context, int cpus) {
    if (cpus > 1) {
      std::vector<std::string> names;
      for (int i = 0; i < cpus; ++i)
        names.push_back("CPU:" + std::to_string(i));
      replicas_ = parallel_.emplace(context, names).replicas();
    }
#ifdef UNIFIED_API_HAS_MPI
    replicas_ = world_.Across(replicas_);
    is_chief_ = world_.rank() == 0;
#endif
  }

  const unified::ReplicaGroup& replicas() const { return replicas_; }
  // Whether this is the one process that prints and writes files.
  bool is_chief() const { return is_chief_; }

  // Calls `function` on each replica, and gives the first one's result.
  unified::Tensor Call(const unified::Function& function,
                       const std::vector<unified::Tensor>& arguments) const {
    if (!parallel_) return function.Call(arguments);
    return parallel_->Unpack(
        parallel_->StartExecute(function, arguments).Join()[0])[0];
  }

 private:
#ifdef UNIFIED_API_HAS_MPI
  unified::MpiWorld world_;
#endif
  std::optional<unified::ParallelDevice> parallel_;
  unified::ReplicaGroup replicas_;
  bool is_chief_ = true;
};

}  // namespace examples

#endif  // UNIFIED_API_EXAMPLES_FASHION_MNIST_TEAM_H_
