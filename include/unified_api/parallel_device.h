// A device that runs each op or function on several devices at once. Everything
// here throws Error.
//
//   const Runtime runtime({.cpu_devices = 2});
//   const ParallelDevice parallel(runtime.context(), {"CPU:0", "CPU:1"});
//   const Tensor x = parallel.Pack({Constant(1), Constant(2)});
//   const std::vector<Tensor> squares = parallel.Unpack(x * x);  // 1 and 4.

#ifndef UNIFIED_API_PARALLEL_DEVICE_H_
#define UNIFIED_API_PARALLEL_DEVICE_H_

#include <memory>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "absl/types/span.h"
#include "unified_api/abstract_operation.h"
#include "unified_api/collectives.h"
#include "unified_api/eager_context.h"
#include "unified_api/function.h"
#include "unified_api/literal.h"
#include "unified_api/tensor.h"

namespace unified {

class ParallelCall;
class ParallelRunner;

// An op or a call that a ParallelDevice has been given. Destroying the
// device's context waits for it.
class ParallelExecution {
 public:
  ParallelExecution(ParallelExecution&&) noexcept = default;
  ParallelExecution& operator=(ParallelExecution&&) = delete;
  // Cancels what has not finished, and waits until that has stopped.
  ~ParallelExecution();

  // Waits for the results; any thread may ask, any number of times. If a
  // replica fails, the others are cancelled, and this throws the first error.
  std::vector<Tensor> Join() const;

 private:
  friend class ParallelDevice;

  explicit ParallelExecution(std::shared_ptr<ParallelCall> call)
      : call_(std::move(call)) {}

  std::shared_ptr<ParallelCall> call_;
};

// It has a replica, with a thread, on each of its component devices, and its
// tensors have a component on each. It gets the ops under a DeviceScope of its
// name, and those that take one of its tensors. Nothing is copied off it but by
// Unpack. Copies of this object are the same device, threads may share it, and
// once its context is gone, it throws FailedPrecondition for new work.
//
// Every replica gets the whole of an ordinary tensor. An ordinary Variable
// keeps one value: each replica works on a copy, and all must leave the same.
// One that is made under the device's scope, or from its tensor, has a
// component for each replica.
class ParallelDevice {
 public:
  // Registers a new custom device with `context`, which keeps it and its
  // threads. A component may be named more than once, or be a custom device
  // itself. Collectives fail on a parallel device that runs as a component of
  // another.
  ParallelDevice(EagerContext& context,
                 const std::vector<std::string>& components);

  // In full; its type is "PARALLEL".
  std::string_view name() const;
  int size() const { return replicas_.size(); }
  // For collectives among its replicas. Their `id()` is a tensor of the device,
  // and their collectives fail anywhere else.
  const ReplicaGroup& replicas() const { return replicas_; }

  // A tensor with these components, each moved to its device. They have one
  // dtype, and any shapes. No gradient passes through this or Unpack.
  Tensor Pack(absl::Span<const Tensor> components) const;
  std::vector<Tensor> Unpack(const Tensor& tensor) const;
  // A scalar for each replica, from a list as Constant takes it.
  Tensor Scalars(const Literal& values, DType dtype = DType::kInvalid) const;

  // These return at once. A device runs what it is given in that order, whether
  // or not it is joined, so no order of starting and joining can deadlock.
  // `operation` belongs to the device's context, and is free to be used again.
  // No tape sees the work. The CancellationScope of this call, or of a Join
  // that waits, cancels it.
  [[nodiscard]] ParallelExecution StartExecute(
      const AbstractOperation& operation) const;
  [[nodiscard]] ParallelExecution StartExecute(
      const Function& function, absl::Span<const Tensor> arguments = {}) const;

 private:
  std::shared_ptr<ParallelRunner> runner_;
  ReplicaGroup replicas_;
};

}  // namespace unified

#endif  // UNIFIED_API_PARALLEL_DEVICE_H_
