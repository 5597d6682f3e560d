// Adds users' ops, and tells the loader of a plugin what that has added.

#ifndef UNIFIED_API_SRC_CUSTOM_REGISTRATIONS_H_
#define UNIFIED_API_SRC_CUSTOM_REGISTRATIONS_H_

#include <vector>

#include "absl/status/status.h"
#include "core/op_record.h"

namespace unified {

struct CustomOp;

// RegisterOp, with a Status.
absl::Status AddCustomOp(const CustomOp& op);

// Notes what this thread registers while it is the newest one there.
class Registrations {
 public:
  Registrations();
  Registrations(const Registrations&) = delete;
  Registrations& operator=(const Registrations&) = delete;
  ~Registrations();

  static bool AreNoted();
  static void NoteOp(const OpRecord& record);
  static void NoteKernel();
  static void NoteFailure(const absl::Status& failure);

  const std::vector<const OpRecord*>& ops() const { return ops_; }
  bool has_kernels() const { return has_kernels_; }
  // The first failure.
  const absl::Status& status() const { return status_; }

 private:
  Registrations* older_;
  std::vector<const OpRecord*> ops_;
  bool has_kernels_ = false;
  absl::Status status_;
};

}  // namespace unified

#endif  // UNIFIED_API_SRC_CUSTOM_REGISTRATIONS_H_
