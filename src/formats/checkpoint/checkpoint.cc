#include "unified_api/checkpoint.h"

#include <utility>

#include "core/exceptions.h"
#include "core/status.h"
#include "formats/checkpoint/bundle.h"
#include "formats/checkpoint/mount.h"
#include "formats/checkpoint/open.h"

namespace unified {
namespace {

thread_local const MountedCheckpoint* innermost_mount = nullptr;

}  // namespace

absl::StatusOr<Checkpoint> Checkpoint::Open(const std::string& path) try {
  UNIFIED_ASSIGN_OR_RETURN(const std::string prefix, FindCheckpoint(path));
  UNIFIED_ASSIGN_OR_RETURN(CheckpointReaderPtr reader,
                           OpenCheckpoint(prefix, FileAccess(AttrMap())));
  return Checkpoint(std::move(reader));
} catch (...) {
  return StatusOfCurrentException();
}

absl::StatusOr<Checkpoint> Checkpoint::FromBytes(
    std::string_view index, std::vector<std::string_view> shards) try {
  absl::StatusOr<CheckpointReaderPtr> reader =
      OpenCheckpointInMemory(index, std::move(shards));
  if (reader.ok()) return Checkpoint(*std::move(reader));
  return Annotate(reader.status(), "cannot read the bytes of a checkpoint");
} catch (...) {
  return StatusOfCurrentException();
}

absl::Span<const Spec> Checkpoint::tensors() const {
  return reader_->tensors();
}

const Spec* Checkpoint::Find(std::string_view name) const {
  return reader_->Find(name);
}

absl::StatusOr<Array> Checkpoint::Read(std::string_view name) const try {
  UNIFIED_ASSIGN_OR_RETURN(const Spec* tensor, reader_->Require(name));
  return reader_->Read(*tensor, Box::Whole(tensor->shape));
} catch (...) {
  return StatusOfCurrentException();
}

absl::Status SaveCheckpoint(const std::string& prefix,
                            const NamedArrays& arrays) try {
  std::vector<TensorToSave> tensors;
  tensors.reserve(arrays.size());
  for (const auto& [name, array] : arrays) tensors.push_back({name, array});
  return WriteBundle(prefix, tensors);
} catch (...) {
  return StatusOfCurrentException();
}

MountedCheckpoint::MountedCheckpoint(std::string prefix, Checkpoint checkpoint)
    : prefix_(std::move(prefix)),
      checkpoint_(std::move(checkpoint)),
      outer_(std::exchange(innermost_mount, this)) {}

MountedCheckpoint::~MountedCheckpoint() { innermost_mount = outer_; }

CheckpointReaderPtr MountedCheckpoint::Find(std::string_view prefix) {
  for (const auto* mount = innermost_mount; mount != nullptr;
       mount = mount->outer_) {
    if (mount->prefix_ == prefix) return mount->checkpoint_.reader_;
  }
  return nullptr;
}

}  // namespace unified
