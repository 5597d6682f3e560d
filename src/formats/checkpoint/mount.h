// Lets a graph's restore ops read a checkpoint that is open already.

#ifndef UNIFIED_API_SRC_FORMATS_CHECKPOINT_MOUNT_H_
#define UNIFIED_API_SRC_FORMATS_CHECKPOINT_MOUNT_H_

#include <memory>
#include <string>
#include <string_view>

#include "unified_api/checkpoint.h"

namespace unified {

// While it lives, the restore ops of this thread take `prefix`, which need not
// be a path, to mean `checkpoint`.
class MountedCheckpoint {
 public:
  MountedCheckpoint(std::string prefix, Checkpoint checkpoint);
  MountedCheckpoint(const MountedCheckpoint&) = delete;
  MountedCheckpoint& operator=(const MountedCheckpoint&) = delete;
  ~MountedCheckpoint();

  // Null if nothing is mounted there.
  static std::shared_ptr<const CheckpointReader> Find(std::string_view prefix);

 private:
  std::string prefix_;
  Checkpoint checkpoint_;
  const MountedCheckpoint* outer_;
};

}  // namespace unified

#endif  // UNIFIED_API_SRC_FORMATS_CHECKPOINT_MOUNT_H_
