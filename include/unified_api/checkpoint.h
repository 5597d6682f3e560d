// TensorFlow's checkpoints: named tensors in files.

#ifndef UNIFIED_API_CHECKPOINT_H_
#define UNIFIED_API_CHECKPOINT_H_

#include <memory>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "absl/types/span.h"
#include "unified_api/array.h"
#include "unified_api/numpy.h"
#include "unified_api/shape.h"
#include "unified_api/variable.h"

namespace unified {

class CheckpointReader;

// An open checkpoint, of version 1 or 2. It holds no tensor, and reads each one
// when asked. Copies are cheap, and threads may share it.
class Checkpoint {
 public:
  // Takes the prefix that was saved to, any one of the files that have it, or a
  // folder: that of a SavedModel, one with a state file named "checkpoint", or
  // one with a single checkpoint. NotFound if there is none.
  static absl::StatusOr<Checkpoint> Open(const std::string& path);

  // Takes the bytes of the .index file and of the .data files in order, or of
  // the files of a V1 checkpoint. They must outlive it and its copies.
  static absl::StatusOr<Checkpoint> FromBytes(
      std::string_view index, std::vector<std::string_view> shards = {});

  // In the order of their names. A partitioned variable is one tensor.
  absl::Span<const Spec> tensors() const;
  // Null if there is no such tensor.
  const Spec* Find(std::string_view name) const;

  // NotFound for a wrong name, DataLoss for a wrong checksum or a file that is
  // too short, and Unimplemented for a dtype that arrays cannot hold.
  absl::StatusOr<Array> Read(std::string_view name) const;

 private:
  friend class MountedCheckpoint;

  explicit Checkpoint(std::shared_ptr<const CheckpointReader> reader)
      : reader_(std::move(reader)) {}

  std::shared_ptr<const CheckpointReader> reader_;
};

// Writes `prefix`.index and `prefix`.data-00000-of-00001, and makes their
// folder if need be. The names must differ. A crash or a full disk leaves a
// checkpoint that was already there whole.
[[nodiscard]] absl::Status SaveCheckpoint(const std::string& prefix,
                                          const NamedArrays& arrays);

// These two are for eager code, and throw Error. Each variable is stored under
// its name; a name that recurs gets "_1", "_2" and so on, in the order given.
// `state` follows `variables` in that order, and is meant for an optimiser's:
//
//   SaveVariables("run/ckpt", adam.variables(), adam.state());
void SaveVariables(const std::string& prefix,
                   absl::Span<const Variable> variables,
                   absl::Span<const Variable> state = {});
// Takes any path that Checkpoint::Open takes, and ignores other tensors there.
// If one is missing, damaged or does not fit, no variable changes.
void RestoreVariables(const std::string& path,
                      absl::Span<const Variable> variables,
                      absl::Span<const Variable> state = {});

}  // namespace unified

#endif  // UNIFIED_API_CHECKPOINT_H_
