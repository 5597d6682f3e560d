#include "unified_api/eager_context.h"

#include <algorithm>
#include <chrono>
#include <memory>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "absl/container/fixed_array.h"
#include "core/calls.h"
#include "core/describe.h"
#include "core/eager_region.h"
#include "core/exceptions.h"
#include "core/interruption.h"
#include "core/limits.h"
#include "core/memory/device_memory.h"
#include "core/memory/host_memory.h"
#include "core/memory/in_host_memory.h"
#include "core/monitoring/tallies.h"
#include "core/pending_tensor.h"
#include "core/run_time.h"
#include "core/status.h"
#include "exec/device_set.h"
#include "exec/executor.h"
#include "exec/placement.h"
#include "graph/function_registry.h"
#include "unified_api/casting.h"
#include "unified_api/custom_device.h"
#include "unified_api/error.h"
#include "unified_api/scopes.h"

namespace unified {

class EagerOperation final : public AbstractOperation, public InHostMemory {
 public:
  explicit EagerOperation(EagerContext& context)
      : AbstractOperation(Kind::kEager, context),
        devices_(*context.devices_),
        functions_(*context.functions_) {}

 private:
  absl::Status CheckInput(const AbstractTensorHandle& input) const override {
    const auto* eager = dyn_cast<EagerTensor>(&input);
    if (eager == nullptr) {
      has_distant_input_ = true;
      return isa<CustomDeviceTensor, PendingTensor>(input) ? absl::OkStatus()
                                                           : NotEager();
    }
    UNIFIED_RETURN_IF_ERROR(EagerRegion::CheckUsable(*eager));
    has_distant_input_ |= !DeviceSet::IsOnFirstCpu(*eager);
    return absl::OkStatus();
  }

  [[gnu::cold, gnu::noinline]] static absl::Status NotEager() {
    return InvalidArgument(
        "a graph tensor has no value, so an eager op cannot take it; use it "
        "only inside its trace, or return it from the traced function");
  }

  absl::Status Run(HandleList& outputs) override {
    const Limits& limits = devices_.limits();
    const LimitsScope scope(limits);
    if (limits.run_time != std::chrono::milliseconds::max() && !IsTimed())
        [[unlikely]] {
      return RunTimed([&] { return Run(outputs); });
    }
    if (Interruption::IsRequested()) return Described(Interruption::Reason());
    Tallies::Count(Tallies::kOps);
    absl::Status status;
    // Fetching a value from a GPU that has failed throws.
    try {
      Executor& home = devices_.home();
      status = device() == nullptr && !has_distant_input_ &&
                       home.is_first_cpu() && !HasCustomCapture()
                   ? RunAtHome(home, outputs)
                   : RunPlaced(outputs);
    } catch (const Error& error) {
      status = error.status();
    }
    return status.ok() ? absl::OkStatus() : Described(status);
  }

  bool HasCustomCapture() const {
    return callee() != nullptr &&
           std::ranges::any_of(callee()->captures(), [](const Handle& capture) {
             return isa<CustomDeviceTensor>(*capture);
           });
  }

  absl::Status RunAtHome(Executor& home, HandleList& outputs) {
    absl::FixedArray<const Array*, 16> arrays(inputs().size());
    std::ranges::transform(inputs(), arrays.begin(), [](const Handle& input) {
      return &static_cast<const EagerTensor&>(*input).array();
    });
    return RunOn(home, arrays, outputs);
  }

  [[gnu::noinline]] absl::Status RunPlaced(HandleList& outputs) {
    UNIFIED_ASSIGN_OR_RETURN(const Placement placement,
                             PlaceOperation(*this, devices_));
    if (placement.custom != nullptr)
      return RunCustom(*placement.custom, outputs);
    Executor& executor = *placement.executor;
    if (HasCustomCapture()) {
      // As inputs, they are copied like any others.
      UNIFIED_ASSIGN_OR_RETURN(
          outputs, ReplayOn(executor.device_name(), *this, AllInputsOf(*this)));
      return absl::OkStatus();
    }
    UNIFIED_ASSIGN_OR_RETURN(const ArrayList values,
                             InputsOn(*this, executor, devices_));
    absl::InlinedVector<const Array*, 8> arrays;
    for (const Array& value : values) arrays.push_back(&value);
    UNIFIED_RETURN_IF_ERROR(RunOn(executor, arrays, outputs));
    for (const Handle& output : outputs) {
      DeviceSet::Stamp(static_cast<EagerTensor&>(*output), executor);
    }
    return absl::OkStatus();
  }

  absl::Status RunCustom(CustomDevice& custom, HandleList& outputs) const {
    UNIFIED_ASSIGN_OR_RETURN(const size_t count, NumOutputs());
    // The device's own ops must not come back to it.
    const DeviceScope outside("");
    // What its tensors wrap leaves a branch or a loop with them.
    const EagerRegion::Pause pause;
    UNIFIED_ASSIGN_OR_RETURN(
        outputs, Try([&] { return OrThrow(custom.Execute(*this)); }));
    const auto given = std::ranges::count_if(
        outputs, [](const Handle& output) { return bool{output}; });
    if (outputs.size() == count && given == std::ssize(outputs)) {
      return absl::OkStatus();
    }
    return Internal("the custom device gave ", Count(given, "output"),
                    " instead of ", count);
  }

  [[gnu::always_inline]] absl::Status RunOn(Executor& executor,
                                            ArrayRefs arrays,
                                            HandleList& outputs) {
    executor_ = &executor;
    if (RunLog& log = devices_.run_log(); log.is_on()) {
      log.Note(*this, executor.device_name());
    }
    ArrayList results;
    UNIFIED_RETURN_IF_ERROR(
        callee() != nullptr ? RunCallee(arrays, results)
        : !record()->takes_functions
            ? executor.RunOp(*record(), attrs(), input_groups(), arrays,
                             results)
        : IsCallOp(*record()) ? RunCallOp(arrays, results)
                              : RunControlOp(arrays, results));
    for (Array& result : results)
      outputs.push_back(EagerRegion::NewTensor(std::move(result), location()));
    return absl::OkStatus();
  }

  [[gnu::cold, gnu::noinline]] absl::Status Described(
      const absl::Status& failure) const {
    if (callee() == nullptr && !IsCallOp(*record()))
      return Annotate(failure, DescribeOp(type(), inputs(), location()));
    return location().file == nullptr
               ? failure
               : Annotate(failure, "the call" + DescribeLocation(location()));
  }

  absl::Status RunCallee(ArrayRefs arguments, ArrayList& results) {
    const auto* function = dyn_cast<GraphFunction>(callee().get());
    if (function != nullptr && function->is_closed())
      return Call(*function, arguments, results);
    AttrMap own_attrs;
    if (HasOwnAttrs(*callee())) {
      UNIFIED_ASSIGN_OR_RETURN(own_attrs, CompletedAttrs());
    }
    UNIFIED_ASSIGN_OR_RETURN(const GraphFunctionPtr closed,
                             Close(callee(), own_attrs));
    return Call(*closed, arguments, results);
  }

  absl::Status RunCallOp(ArrayRefs arguments, ArrayList& results) {
    UNIFIED_ASSIGN_OR_RETURN(const AttrMap completed, CompletedAttrs());
    const FunctionAttr& f = *completed.FindAs<FunctionAttr>("f");
    UNIFIED_ASSIGN_OR_RETURN(const GraphFunctionPtr function,
                             Close(f.function, f.attrs ? *f.attrs : AttrMap()));
    UNIFIED_ASSIGN_OR_RETURN(const DTypeList expected,
                             ArgTypes(record()->signature.outputs, completed));
    UNIFIED_RETURN_IF_ERROR(CheckResults(*function, expected));
    // It may pass the captures itself, as the node of a graph does.
    if (arguments.size() == function->inputs().size())
      return executor_->Call(*function, arguments, results);
    return Call(*function, arguments, results);
  }

  absl::Status RunControlOp(ArrayRefs arguments, ArrayList& results) {
    UNIFIED_ASSIGN_OR_RETURN(AttrMap completed, CompletedAttrs());
    for (const auto& [name, value] : attrs()) {
      for (FunctionAttr& f : completed.Find(name)->mutable_functions()) {
        UNIFIED_ASSIGN_OR_RETURN(
            f.function, Close(f.function, f.attrs ? *f.attrs : AttrMap()));
      }
    }
    return executor_->RunOp(*record(), completed, input_groups(), arguments,
                            results);
  }

  absl::StatusOr<GraphFunctionPtr> Close(const FunctionPtr& function,
                                         const AttrMap& own_attrs) const {
    UNIFIED_ASSIGN_OR_RETURN(const GraphFunctionPtr graph_function,
                             AsGraphFunction(function));
    UNIFIED_ASSIGN_OR_RETURN(GraphFunctionPtr closed,
                             functions_.Close(graph_function, own_attrs));
    if (RunLog& log = devices_.run_log(); log.is_on()) log.Collect(closed);
    return closed;
  }

  absl::Status Call(const GraphFunction& function, ArrayRefs arguments,
                    ArrayList& results) {
    if (function.captures().empty())
      return executor_->Call(function, arguments, results);
    absl::InlinedVector<const Array*, 16> all(arguments.begin(),
                                              arguments.end());
    for (const Handle& capture : function.captures()) {
      const auto* eager = dyn_cast<EagerTensor>(capture.get());
      if (eager == nullptr) {
        return InvalidArgument("the function ", Quoted(function.name()),
                               " uses tensors of an enclosing trace, so it can "
                               "only be called there");
      }
      all.push_back(&eager->array());
    }
    return executor_->Call(function, all, results);
  }

  DeviceSet& devices_;
  const FunctionRegistry& functions_;
  // Of the present run.
  Executor* executor_ = nullptr;
  // Whether it has ever been given an input that is not on the first CPU.
  mutable bool has_distant_input_ = false;
};

EagerContext::EagerContext(std::unique_ptr<DeviceSet> devices,
                           Handle random_state)
    : AbstractContext(Kind::kEager),
      devices_(std::move(devices)),
      functions_(std::make_unique<FunctionRegistry>()),
      random_state_(std::move(random_state)) {}

EagerContext::~EagerContext() {
  // They may still use the context.
  devices_->DropCustomDevices();
  // What only the functions hold need not be rescued from a GPU.
  functions_.reset();
  devices_.reset();
  TrimHostMemory();
}

std::unique_ptr<AbstractOperation> EagerContext::CreateOperation() {
  return std::make_unique<EagerOperation>(*this);
}

absl::Status EagerContext::RegisterFunction(FunctionPtr function) try {
  return functions_->Register(std::move(function));
} catch (...) {
  return StatusOfCurrentException();
}

absl::Status EagerContext::RemoveFunction(std::string_view name) try {
  return functions_->Remove(name);
} catch (...) {
  return StatusOfCurrentException();
}

FunctionPtr EagerContext::FindFunction(std::string_view name) const {
  return functions_->Find(name);
}

const Limits& EagerContext::limits() const { return devices_->limits(); }

void EagerContext::ClearCaches() {
  for (Executor* executor : devices_->executors()) executor->ClearOpPlans();
}

std::vector<DeviceInfo> EagerContext::ListDevices() { return devices_->List(); }

std::vector<std::string> EagerContext::ExplainMissingGpus() {
  return devices_->ExplainMissingGpus();
}

absl::StatusOr<Handle> EagerContext::CopyToDevice(const Handle& tensor,
                                                  std::string_view device) try {
  return CopyTensorTo(tensor, device, *devices_);
} catch (...) {
  return StatusOfCurrentException();
}

absl::Status EagerContext::Synchronize() try {
  absl::Status status;
  for (const Executor* executor : devices_->executors()) {
    if (const DeviceMemory* memory = executor->device().memory()) {
      status.Update(memory->driver()->Synchronize());
    }
  }
  return status;
} catch (...) {
  return StatusOfCurrentException();
}

absl::StatusOr<DeviceStats> EagerContext::StatsOf(std::string_view device) try {
  UNIFIED_ASSIGN_OR_RETURN(const DeviceName name, DeviceName::Parse(device));
  UNIFIED_ASSIGN_OR_RETURN(const Executor* executor,
                           devices_->Find(name, devices_->home()));
  const DeviceMemory* memory = executor->device().memory();
  if (memory == nullptr) return DeviceStats{};
  const DeviceMemory::Counts counts = memory->counts();
  return DeviceStats{executor->device().num_launches(), counts.uploads,
                     counts.downloads, counts.bytes_in_use, counts.peak_bytes};
} catch (...) {
  return StatusOfCurrentException();
}

absl::Status EagerContext::RegisterCustomDevice(
    std::string_view name, std::shared_ptr<CustomDevice> device) try {
  return devices_->RegisterCustom(name, std::move(device));
} catch (...) {
  return StatusOfCurrentException();
}

}  // namespace unified
