#include "parallel/parallel_runner.h"

#include <algorithm>
#include <atomic>
#include <iterator>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "core/device_name.h"
#include "core/op_record.h"
#include "core/operation_copy.h"
#include "core/status.h"
#include "exec/device_set.h"
#include "parallel/group_keys.h"
#include "parallel/mirrored_variables.h"
#include "parallel/parallel_tensor.h"
#include "unified_api/casting.h"
#include "unified_api/literal.h"

namespace unified {
namespace {

constexpr std::string_view kParallelType = "PARALLEL";

bool HaveTheSameBits(absl::Span<const Handle> components) {
  return std::ranges::all_of(components, [&](const Handle& component) {
    return isa<EagerTensor>(*component) &&
           SameBits(cast<EagerTensor>(*component).array(),
                    cast<EagerTensor>(*components[0]).array());
  });
}

}  // namespace

absl::StatusOr<std::shared_ptr<ParallelRunner>> ParallelRunner::Create(
    EagerContext& context, const std::vector<std::string>& components) {
  if (components.empty()) {
    return InvalidArgument("a parallel device needs at least one component");
  }
  // Where a copy ends up tells the device's full name.
  UNIFIED_ASSIGN_OR_RETURN(Array zero, Scalar(0).ToArray(kInt32));
  const Handle probe = MakeRef<EagerTensor>(std::move(zero));
  std::vector<std::string> names;
  int on_cpus = 0;
  for (const std::string& component : components) {
    const absl::StatusOr<Handle> copy = context.CopyToDevice(probe, component);
    UNIFIED_RETURN_IF_ERROR(
        Annotate(copy.status(), "the component " + Quoted(component)));
    names.emplace_back((*copy)->device_name());
    UNIFIED_ASSIGN_OR_RETURN(const DeviceName name,
                             DeviceName::Parse(names.back()));
    on_cpus += static_cast<int>(name.type != kGpuType);
  }
  // Tensors outlive contexts, so the names are distinct in the whole process.
  static std::atomic<int> next_number = 0;
  const int number = next_number++;
  const std::string_view name = DeviceName::OfLocal(kParallelType, number);
  auto runner = std::make_shared<ParallelRunner>(
      ParallelLayout{context, context.devices().gate(), name, std::move(names),
                     DeviceGroupKey(number)},
      on_cpus);
  UNIFIED_RETURN_IF_ERROR(context.RegisterCustomDevice(name, runner));
  return runner;
}

ParallelRunner::ParallelRunner(ParallelLayout layout, int on_cpus)
    : layout_(std::make_shared<const ParallelLayout>(std::move(layout))),
      threads_(layout_->size(), on_cpus) {}

absl::StatusOr<Handle> ParallelRunner::Pack(
    absl::Span<const Handle> components) const {
  if (std::ssize(components) != layout_->size()) {
    return InvalidArgument(layout_->name, " has ",
                           Count(layout_->size(), "component"), ", but got ",
                           Count(components.size(), "tensor"), " to pack");
  }
  UNIFIED_ASSIGN_OR_RETURN(const auto pass, layout_->gate->Enter());
  HandleList placed;
  for (const Handle& component : components) {
    if (!component) return InvalidArgument("a tensor to pack is null");
    UNIFIED_ASSIGN_OR_RETURN(
        Handle copy, layout_->context.CopyToDevice(
                         component, layout_->components[placed.size()]));
    placed.push_back(std::move(copy));
  }
  return ParallelTensor::Create(layout_->name, std::move(placed));
}

absl::StatusOr<std::shared_ptr<ParallelCall>> ParallelRunner::Start(
    const AbstractOperation& operation) {
  UNIFIED_ASSIGN_OR_RETURN(ContextGate::Pass pass, layout_->gate->Enter());
  if (!operation.has_context() || &operation.context() != &layout_->context) {
    return InvalidArgument("the operation belongs to another context than ",
                           layout_->name);
  }
  std::unique_ptr<AbstractOperation> copy = layout_->context.CreateOperation();
  UNIFIED_RETURN_IF_ERROR(
      CopyOperation(operation, AllInputsOf(operation), *copy));
  auto call =
      std::make_shared<ParallelCall>(layout_, std::move(copy), std::move(pass));
  UNIFIED_RETURN_IF_ERROR(threads_.Add(call));
  return call;
}

absl::StatusOr<Handle> ParallelRunner::CopyToDevice(const Handle& tensor) {
  if (OrdinaryVariableIn(*tensor) != nullptr) {
    return InvalidArgument("a variable cannot be copied to ", layout_->name,
                           "; make a new one there from its value");
  }
  return Pack(HandleList(layout_->size(), tensor));
}

absl::StatusOr<Handle> ParallelRunner::CopyFromDevice(const Handle& tensor,
                                                      std::string_view device) {
  return FailedPrecondition(
      "this ", tensor->dtype(), tensor->shape(), " on ", layout_->name,
      " has a value for each replica, so it cannot be copied to ", device,
      "; unpack it");
}

absl::StatusOr<HandleList> ParallelRunner::Execute(
    const AbstractOperation& operation) {
  if (const std::optional<HandleList> inputs = InputsToRunOnce(operation)) {
    UNIFIED_RETURN_IF_ERROR(threads_.AwaitCalls());
    return ReplayOn("", operation, *inputs);
  }
  UNIFIED_ASSIGN_OR_RETURN(const auto call, Start(operation));
  return call->Join();
}

// A read or an update of an ordinary variable thus stays atomic, as a draw from
// the default generator must be.
std::optional<HandleList> ParallelRunner::InputsToRunOnce(
    const AbstractOperation& operation) const {
  if (operation.callee() != nullptr || operation.record()->takes_functions ||
      operation.inputs().empty() ||
      OrdinaryVariableIn(*operation.inputs()[0]) == nullptr) {
    return std::nullopt;
  }
  HandleList inputs = operation.inputs();
  for (Handle& input : inputs) {
    if (isa<EagerTensor>(*input)) continue;
    const auto* parallel = ParallelTensor::On(layout_->name, *input);
    if (parallel == nullptr || input->dtype() == kResource ||
        !HaveTheSameBits(parallel->components())) {
      return std::nullopt;
    }
    input = Handle(parallel->components()[0]);
  }
  return inputs;
}

}  // namespace unified
