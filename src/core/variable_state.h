// What a variable's handle refers to.

#ifndef UNIFIED_API_SRC_CORE_VARIABLE_STATE_H_
#define UNIFIED_API_SRC_CORE_VARIABLE_STATE_H_

#include <cstdint>
#include <mutex>
#include <string>
#include <string_view>
#include <utility>

#include "absl/status/statusor.h"
#include "core/memory/steady_value.h"
#include "core/object.h"

namespace unified {

// As the shared_name of a VarHandleOp, makes a new variable on each run.
inline constexpr std::string_view kAnonymousName =
    "cd2c89b7-88b7-44c8-ad83-06c2a9158347";

class VariableState final : public Object {
 public:
  // `declared` has its label, and what its creator said that it would hold.
  // Without a value it is uninitialised. The value must not be borrowed.
  explicit VariableState(Spec declared, Array value = {})
      : Object(DType::kResource),
        declared_(std::move(declared)),
        value_(std::move(value)) {}

  const Spec& declared() const { return declared_; }

  // The value, or FailedPrecondition if it has none. Holding it keeps updates
  // from writing to its memory.
  absl::StatusOr<Array> Read() const;

  // The mutex guards the value, which may be empty. The next three need it.
  std::mutex& mutex() const { return mutex_; }
  const Array& value() const { return value_; }
  // For updates, until the mutex is released.
  Array& mutable_value() {
    steady_.Forget();
    return value_;
  }
  // Says that an op has read the value, which it must have.
  void NoteRead() { steady_.NoteRead(value_); }

  // The status for an attempt to use it while it has no value.
  absl::Status Uninitialised() const;

  Spec contents() const override;
  std::string Describe() const override;

 private:
  const Spec declared_;
  mutable std::mutex mutex_;
  Array value_;
  // It ends before the value does.
  SteadyValue steady_;
};

// The handle of a new variable that holds the state of a Philox generator as
// RngReadAndSkip takes it: a counter of 0 in two words, and `seed` as the key.
absl::StatusOr<Array> NewRandomState(uint64_t seed);

}  // namespace unified

#endif  // UNIFIED_API_SRC_CORE_VARIABLE_STATE_H_
