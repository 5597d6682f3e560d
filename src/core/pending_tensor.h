// The output of an op that an asynchronous executor has yet to run.

#ifndef UNIFIED_API_SRC_CORE_PENDING_TENSOR_H_
#define UNIFIED_API_SRC_CORE_PENDING_TENSOR_H_

#include <atomic>
#include <condition_variable>
#include <mutex>
#include <string_view>
#include <utility>

#include "absl/status/statusor.h"
#include "core/cancellable_wait.h"
#include "core/status.h"
#include "unified_api/abstract_tensor_handle.h"

namespace unified {

// Only the C library makes these. An eager operation may hold one as an input,
// but must be given the value in its place before it runs.
class PendingTensor final : public AbstractTensorHandle {
 public:
  explicit PendingTensor(DType dtype)
      : AbstractTensorHandle(kPending), dtype_(dtype) {}

  // Exactly once.
  void Fulfil(absl::StatusOr<Handle> value) {
    value_ = std::move(value);
    const std::lock_guard lock(mutex_);
    is_ready_ = true;
    fulfilled_.notify_all();
  }

  // The op's output or its failure, which lasts as long as this.
  const absl::StatusOr<Handle>& Await() const {
    if (is_ready_) return value_;
    std::unique_lock lock(mutex_);
    fulfilled_.wait(lock, [&] { return is_ready_.load(); });
    return value_;
  }

  // The same, but the thread's CancellationScope can end the wait.
  absl::StatusOr<Handle> AwaitUnlessCancelled() const {
    std::unique_lock lock(mutex_);
    UNIFIED_RETURN_IF_ERROR(WaitUnlessCancelled(
        fulfilled_, lock, [&] { return is_ready_.load(); }));
    return value_;
  }

  DType dtype() const override { return dtype_; }
  // These wait, and know nothing if the op has failed.
  const Shape& shape() const override {
    return Await().ok() ? (*value_)->shape() : unknown_shape_;
  }
  std::string_view device_name() const override {
    return Await().ok() ? (*value_)->device_name() : std::string_view();
  }

  static bool classof(const AbstractTensorHandle* handle) {
    return handle->kind() == kPending;
  }

 private:
  // The public kinds leave it out, since no C++ caller meets one.
  static constexpr Kind kPending{0xFF};

  const DType dtype_;
  const Shape unknown_shape_ = Shape::Unknown();
  mutable std::mutex mutex_;
  mutable std::condition_variable fulfilled_;
  std::atomic<bool> is_ready_ = false;
  absl::StatusOr<Handle> value_;
};

}  // namespace unified

#endif  // UNIFIED_API_SRC_CORE_PENDING_TENSOR_H_
