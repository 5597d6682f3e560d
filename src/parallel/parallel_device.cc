#include "unified_api/parallel_device.h"

#include <memory>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "core/status.h"
#include "parallel/parallel_call.h"
#include "parallel/parallel_runner.h"
#include "parallel/parallel_tensor.h"
#include "unified_api/error.h"

namespace unified {
namespace {

ReplicaGroup GroupOf(const ParallelRunner& runner) {
  const int size = runner.layout().size();
  HandleList ids;
  for (int i = 0; i < size; ++i) ids.push_back(Constant(i).handle());
  return {size, Tensor(OrThrow(runner.Pack(ids))), runner.layout().group_key};
}

// Element `index` of a vector.
Handle ElementOf(const Array& vector, int index) {
  const DType dtype = vector.dtype();
  const void* element =
      static_cast<const char*>(vector.data()) + (index * ElementSize(dtype));
  return MakeRef<EagerTensor>(OrThrow(Array::CopyOf(dtype, element, 1, {})));
}

}  // namespace

ParallelExecution::~ParallelExecution() {
  if (call_ == nullptr) return;
  call_->Cancel();
  Try([&] { call_->Join().IgnoreError(); }).IgnoreError();
}

std::vector<Tensor> ParallelExecution::Join() const {
  if (call_ == nullptr) {
    internal::Throw(FailedPrecondition("the execution has been moved from"));
  }
  const HandleList results = OrThrow(call_->Join());
  return {results.begin(), results.end()};
}

ParallelDevice::ParallelDevice(EagerContext& context,
                               const std::vector<std::string>& components)
    : runner_(OrThrow(ParallelRunner::Create(context, components))),
      replicas_(GroupOf(*runner_)) {}

std::string_view ParallelDevice::name() const { return runner_->layout().name; }

Tensor ParallelDevice::Pack(absl::Span<const Tensor> components) const {
  HandleList handles;
  for (const Tensor& component : components) {
    handles.push_back(component.handle());
  }
  return Tensor(OrThrow(runner_->Pack(handles)));
}

std::vector<Tensor> ParallelDevice::Unpack(const Tensor& tensor) const {
  const ParallelTensor* parallel =
      tensor.handle() ? ParallelTensor::On(name(), *tensor.handle()) : nullptr;
  if (parallel == nullptr) {
    internal::Throw(InvalidArgument("the ", tensor.dtype(), tensor.shape(),
                                    " to unpack is not on ", name()));
  }
  return {parallel->components().begin(), parallel->components().end()};
}

Tensor ParallelDevice::Scalars(const Literal& values, DType dtype) const {
  const Array vector = OrThrow(values.ToArray(dtype));
  if (vector.shape() != Shape{size()}) {
    internal::Throw(InvalidArgument(name(), " needs a list of ",
                                    Count(size(), "scalar"),
                                    ", but got the shape ", vector.shape()));
  }
  HandleList scalars;
  for (int i = 0; i < size(); ++i) scalars.push_back(ElementOf(vector, i));
  return Tensor(OrThrow(runner_->Pack(scalars)));
}

ParallelExecution ParallelDevice::StartExecute(
    const AbstractOperation& operation) const {
  return ParallelExecution(OrThrow(runner_->Start(operation)));
}

ParallelExecution ParallelDevice::StartExecute(
    const Function& function, absl::Span<const Tensor> arguments) const {
  const ContextGate::Pass pass = OrThrow(runner_->layout().gate->Enter());
  const std::unique_ptr<AbstractOperation> call =
      runner_->layout().context.CreateOperation();
  OrThrow(call->ResetToCall(function.get()));
  for (const Tensor& argument : arguments) {
    OrThrow(call->AddInput(argument.handle()));
  }
  return StartExecute(*call);
}

}  // namespace unified
