// Registering kernels, and calling their three functions.

#include <memory>
#include <string>
#include <utility>
#include <vector>

#include "c_api/custom_ops/kernel.h"
#include "c_api/status.h"
#include "core/object.h"
#include "core/run_identity.h"
#include "custom/registrations.h"
#include "graph/proto/message.h"
#include "graph/proto/tensor_proto.h"
#include "unified/proto/op_catalog.pb.h"
#include "unified_api/error.h"

struct TF_KernelBuilder {
  struct Functions {
    void* (*create)(TF_OpKernelConstruction*);
    void (*compute)(void*, TF_OpKernelContext*);
    void (*destroy)(void*);
  };

  Functions functions;
  unified::KernelOffer offer = {};
  // Of the first setter that has failed.
  absl::Status status = {};
};

namespace unified::c_api {
namespace {

// The kernel of one node.
class Instance {
 public:
  Instance(TF_KernelBuilder::Functions functions, const KernelOffer& offer,
           KernelNode node)
      : functions_(functions), offer_(offer), node_(std::move(node)) {
    TF_OpKernelConstruction construction{node_};
    if (functions_.create != nullptr) state_ = functions_.create(&construction);
    creation_ = construction.failure;
  }
  Instance(const Instance&) = delete;
  Instance& operator=(const Instance&) = delete;
  ~Instance() {
    if (functions_.destroy == nullptr) return;
    // Nobody is there to be told.
    Try([&] { functions_.destroy(state_); }).IgnoreError();
  }

  const absl::Status& creation() const { return creation_; }

  absl::Status Compute(KernelRun& run) const {
    TF_OpKernelContext context{offer_, node_, run, StepScope::CurrentId()};
    context.outputs.resize(run.expected().size());
    functions_.compute(state_, &context);
    return FinishRun(context);
  }

 private:
  TF_KernelBuilder::Functions functions_;
  const KernelOffer& offer_;
  KernelNode node_;
  void* state_ = nullptr;
  absl::Status creation_;
};

absl::StatusOr<KernelOffer> ParseOffer(const char* kernel_def) {
  proto::KernelDef message;
  UNIFIED_RETURN_IF_ERROR(ParseBinaryMessage(kernel_def, message));
  KernelOffer offer{.op = message.op(),
                    .device_type = message.device_type(),
                    .host_memory_args = {message.host_memory_arg().begin(),
                                         message.host_memory_arg().end()},
                    .label = message.label(),
                    .priority = message.priority()};
  for (const auto& constraint : message.constraint()) {
    std::vector<DType> dtypes;
    for (const int dtype : constraint.allowed_values().list().type()) {
      dtypes.push_back(DTypeFromProto(dtype));
    }
    offer.constraints.push_back({constraint.name(), std::move(dtypes)});
  }
  return offer;
}

absl::Status Register(TF_KernelBuilder* builder, const char* kernel_def) {
  UNIFIED_REQUIRE_NON_NULL(builder);
  UNIFIED_RETURN_IF_ERROR(builder->status);
  KernelOffer& offer = builder->offer;
  if (kernel_def != nullptr) {
    UNIFIED_ASSIGN_OR_RETURN(offer, ParseOffer(kernel_def));
  }
  if (offer.op.empty() || offer.device_type.empty() ||
      builder->functions.compute == nullptr) {
    return InvalidArgument("it needs an op, a device and a compute function");
  }
  offer.make = [functions = builder->functions](
                   const KernelOffer& chosen,
                   KernelNode node) -> absl::StatusOr<NodeKernel> {
    const auto instance =
        std::make_shared<Instance>(functions, chosen, std::move(node));
    UNIFIED_RETURN_IF_ERROR(instance->creation());
    return NodeKernel(
        [instance](KernelRun& run) { return instance->Compute(run); });
  };
  return RegisterKernel(std::move(offer));
}

}  // namespace

extern "C" {

TF_KernelBuilder* TF_NewKernelBuilder(
    const char* op_name, const char* device_name,
    void* (*create_func)(TF_OpKernelConstruction*),
    void (*compute_func)(void*, TF_OpKernelContext*),
    void (*delete_func)(void*)) {
  return Guard(nullptr, [&]() -> absl::StatusOr<TF_KernelBuilder*> {
    return new TF_KernelBuilder{{create_func, compute_func, delete_func},
                                {op_name != nullptr ? op_name : "",
                                 device_name != nullptr ? device_name : ""}};
  });
}

void TF_DeleteKernelBuilder(TF_KernelBuilder* builder) { delete builder; }

void TF_KernelBuilder_TypeConstraint(TF_KernelBuilder* kernel_builder,
                                     const char* attr_name, TF_DataType type,
                                     TF_Status* status) {
  Guard(status, [&]() -> absl::Status {
    UNIFIED_REQUIRE_NON_NULL(kernel_builder, attr_name);
    const DType dtype = ToDType(type);
    if (TF_DataTypeSize(type) == 0 && dtype != kString &&
        !IsObjectType(dtype)) {
      return Unimplemented("a kernel cannot be for the dtype ", dtype);
    }
    kernel_builder->offer.constraints.push_back({attr_name, {dtype}});
    return absl::OkStatus();
  });
}

void TF_KernelBuilder_Label(TF_KernelBuilder* kernel_builder,
                            const char* label) {
  if (kernel_builder == nullptr) return;
  GuardInto(kernel_builder->status, [&]() -> absl::Status {
    UNIFIED_REQUIRE_NON_NULL(label);
    kernel_builder->offer.label = label;
    return absl::OkStatus();
  });
}

void TF_KernelBuilder_Priority(TF_KernelBuilder* kernel_builder,
                               int32_t priority_number) {
  if (kernel_builder == nullptr) return;
  kernel_builder->offer.priority = priority_number;
}

void TF_KernelBuilder_HostMemory(TF_KernelBuilder* kernel_builder,
                                 const char* arg_name) {
  if (kernel_builder == nullptr) return;
  GuardInto(kernel_builder->status, [&]() -> absl::Status {
    UNIFIED_REQUIRE_NON_NULL(arg_name);
    kernel_builder->offer.host_memory_args.emplace_back(arg_name);
    return absl::OkStatus();
  });
}

void TF_RegisterKernelBuilder(const char* kernel_name,
                              TF_KernelBuilder* builder, TF_Status* status) {
  TF_RegisterKernelBuilderWithKernelDef(nullptr, kernel_name, builder, status);
}

void TF_RegisterKernelBuilderWithKernelDef(const char* serialized_kernel_def,
                                           const char* name,
                                           TF_KernelBuilder* builder,
                                           TF_Status* status) {
  const std::unique_ptr<TF_KernelBuilder> owner(builder);
  Guard(status, [&] {
    absl::Status result = Annotate(
        Register(builder, serialized_kernel_def),
        "cannot register the kernel " + Quoted(name != nullptr ? name : ""));
    Registrations::NoteFailure(result);
    return result;
  });
}

}  // extern "C"
}  // namespace unified::c_api
