#include "custom/registrations.h"

#include <string>
#include <utility>

#include "core/access.h"
#include "core/status.h"
#include "custom/kernel_run.h"
#include "custom/kernel_table.h"
#include "custom/node_kernels.h"
#include "custom/signature.h"
#include "expr/backward.h"
#include "unified_api/custom_op.h"
#include "unified_api/error.h"

namespace unified {
namespace {

constinit thread_local Registrations* newest = nullptr;

// The executor catches what a kernel throws.
NodeKernel Adapted(CustomOp::Kernel kernel) {
  return [kernel = std::move(kernel)](KernelRun& run) {
    auto call = internal::Access::Make<KernelCall>(run);
    kernel(call);
    return absl::OkStatus();
  };
}

NodeKernel PerNode(decltype(CustomOp::make_kernel) make_kernel) {
  auto make = [make_kernel = std::move(make_kernel)](
                  const KernelNode& node) -> absl::StatusOr<NodeKernel> {
    CustomOp::Kernel kernel =
        make_kernel(internal::Access::Make<OpCall>(node.attrs));
    if (kernel) return Adapted(std::move(kernel));
    return absl::InternalError("its make_kernel gave no kernel");
  };
  return [make = std::move(make)](KernelRun& run) {
    return RunNodeKernel(run, make);
  };
}

HostKernel HostKernelOf(const CustomOp& op) {
  if (!op.kernel && !op.make_kernel) return RegisteredKernelRunner{op.name};
  return [name = op.name,
          kernel = op.kernel ? Adapted(op.kernel) : PerNode(op.make_kernel)](
             KernelContext& context) {
    return KernelRun::Perform(*OpRegistry::Global().Find(name), context,
                              kernel);
  };
}

GradientNeeds EverythingOf(const OpSignature& signature) {
  GradientNeeds needs;
  for (int i = 0; i < std::ssize(signature.inputs); ++i) {
    needs.tensors.push_back({.is_output = false, .arg = i, .for_arg = -1});
  }
  for (int i = 0; i < std::ssize(signature.outputs); ++i) {
    needs.tensors.push_back({.is_output = true, .arg = i, .for_arg = -1});
  }
  return needs;
}

absl::Status AddRecordOf(const CustomOp& op) {
  if (op.kernel && op.make_kernel) {
    return InvalidArgument("it has both a kernel and make_kernel");
  }
  OpRecord record{.summary = op.summary, .kernel = HostKernelOf(op)};
  UNIFIED_ASSIGN_OR_RETURN(record.signature, SignatureOf(op));
  if (op.shapes) {
    record.shape_rule = [rule = op.shapes](ShapeContext& context) {
      auto call = internal::Access::Make<ShapeCall>(context);
      return Try([&] { rule(call); });
    };
  }
  if (op.gradient) {
    record.gradient = [rule = op.gradient](Backward& backward) {
      auto call = internal::Access::Make<GradientCall>(backward);
      rule(call);
    };
    record.gradient_needs = EverythingOf(record.signature);
  }
  return OpRegistry::Extend(std::move(record));
}

}  // namespace

absl::Status AddCustomOp(const CustomOp& op) {
  absl::Status status =
      Annotate(AddRecordOf(op), "cannot register the op " + Quoted(op.name));
  if (status.ok()) {
    Registrations::NoteOp(*OpRegistry::Global().Find(op.name));
  } else {
    Registrations::NoteFailure(status);
  }
  return status;
}

void RegisterOp(const CustomOp& op) {
  const absl::Status status = AddCustomOp(op);
  // An exception that left a plugin's static initialiser would end the process.
  if (!Registrations::AreNoted()) OrThrow(status);
}

Registrations::Registrations() : older_(std::exchange(newest, this)) {}

Registrations::~Registrations() { newest = older_; }

bool Registrations::AreNoted() { return newest != nullptr; }

void Registrations::NoteOp(const OpRecord& record) {
  if (newest != nullptr) newest->ops_.push_back(&record);
}

void Registrations::NoteKernel() {
  if (newest != nullptr) newest->has_kernels_ = true;
}

void Registrations::NoteFailure(const absl::Status& failure) {
  if (newest != nullptr) newest->status_.Update(failure);
}

}  // namespace unified
