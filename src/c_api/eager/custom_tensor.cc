#include "c_api/eager/custom_tensor.h"

#include <cstdint>
#include <memory>
#include <mutex>
#include <string>
#include <string_view>
#include <utility>

#include "absl/cleanup/cleanup.h"
#include "c_api/buffer.h"
#include "c_api/eager/context.h"
#include "c_api/eager/handle.h"
#include "c_api/status.h"
#include "c_api/tensor.h"
#include "core/device_name.h"
#include "core/shapes.h"
#include "core/status.h"
#include "exec/device_set.h"
#include "tensorflow/c/eager/tfe_custom_devices.h"

namespace unified::c_api {
namespace {

class CallersTensor final : public CustomDeviceTensor {
 public:
  CallersTensor(TFE_Context& context, std::string device, DType dtype,
                void* data, const TFE_CustomDeviceTensorHandleMethods& methods)
      : context_(context.weak_from_this()),
        device_(std::move(device)),
        dtype_(dtype),
        data_(data),
        methods_(methods) {}
  ~CallersTensor() override { methods_.deallocator(data_); }

  static const CallersTensor* In(const AbstractTensorHandle& tensor) {
    return classof(&tensor) ? dynamic_cast<const CallersTensor*>(&tensor)
                            : nullptr;
  }

  DType dtype() const override { return dtype_; }
  std::string_view device_name() const override { return device_; }
  void* data() const { return data_; }

  const Shape& shape() const override {
    shape_status().IgnoreError();
    return shape_;
  }
  absl::Status shape_status() const {
    std::call_once(shape_once_, [this] { shape_status_ = AskForShape(); });
    return shape_status_;
  }

  std::string Summary() const override {
    if (methods_.summarize == nullptr) return CustomDeviceTensor::Summary();
    TF_Status status;
    const std::unique_ptr<TF_Buffer, void (*)(TF_Buffer*)> text(
        methods_.summarize(data_, &status), TF_DeleteBuffer);
    const absl::StatusOr<std::string_view> bytes = BytesOf(text.get());
    return status.code == TF_OK && bytes.ok() ? std::string(*bytes)
                                              : CustomDeviceTensor::Summary();
  }

  absl::StatusOr<Handle> CopyToHost(const Handle& self) const {
    const TF_ExecutionContext::Owner context = context_.lock();
    if (context == nullptr) {
      return FailedPrecondition("the tensor's device ", device_,
                                " has ended with its context");
    }
    return static_cast<TFE_Context&>(*context).eager().CopyToDevice(self,
                                                                    kCpuName);
  }

 private:
  absl::Status AskForShape() const {
    TF_Status status;
    const int rank = methods_.num_dims(data_, &status);
    UNIFIED_RETURN_IF_ERROR(ReportedStatus(&status));
    if (rank < 0 || rank > kMaxRank) {
      return InvalidArgument(device_, " gives its tensor the rank ", rank);
    }
    Dims sizes;
    for (int axis = 0; axis < rank; ++axis) {
      sizes.push_back(methods_.dim(data_, axis, &status));
      UNIFIED_RETURN_IF_ERROR(ReportedStatus(&status));
    }
    Shape shape(std::move(sizes));
    UNIFIED_RETURN_IF_ERROR(CheckShape(shape));
    shape_ = std::move(shape);
    return absl::OkStatus();
  }

  const std::weak_ptr<TF_ExecutionContext> context_;
  const std::string device_;
  const DType dtype_;
  void* const data_;
  const TFE_CustomDeviceTensorHandleMethods methods_;

  mutable std::once_flag shape_once_;
  mutable Shape shape_ = Shape::Unknown();
  mutable absl::Status shape_status_;
};

}  // namespace

CustomDevice* FindCustomDevice(const TFE_Context& context,
                               std::string_view name) {
  const absl::StatusOr<DeviceName> parsed = DeviceName::Parse(name);
  if (!parsed.ok() || !IsFullName(*parsed)) return nullptr;
  return context.eager().devices().FindCustom(*parsed);
}

bool IsFullName(const DeviceName& name) {
  return name.job && name.replica && name.task && name.type && name.id;
}

absl::Status CheckShapeKnown(const AbstractTensorHandle& tensor) {
  if (const auto* callers = CallersTensor::In(tensor)) {
    return callers->shape_status();
  }
  if (tensor.shape().is_full()) return absl::OkStatus();
  return InvalidArgument(
      "the components of the tensor differ in shape; they "
      "have only ",
      tensor.shape(), " in common");
}

absl::StatusOr<Handle> Readable(Handle tensor) {
  if (const auto* callers = CallersTensor::In(*tensor)) {
    return callers->CopyToHost(tensor);
  }
  return tensor;
}

absl::StatusOr<void*> CustomDataOf(const AbstractTensorHandle& tensor) {
  if (const auto* callers = CallersTensor::In(tensor)) return callers->data();
  return InvalidArgument("a tensor on ", tensor.device_name(),
                         " has no memory of its own");
}

extern "C" {

TFE_TensorHandle* TFE_NewCustomDeviceTensorHandle(
    TFE_Context* context, const char* device_name, TF_DataType dtype,
    void* data, TFE_CustomDeviceTensorHandleMethods methods,
    TF_Status* status) {
  return Guard(status, [&]() -> absl::StatusOr<TFE_TensorHandle*> {
    absl::Cleanup release = [&] {
      if (methods.deallocator != nullptr) methods.deallocator(data);
    };
    UNIFIED_REQUIRE_NON_NULL(context, device_name, methods.num_dims,
                             methods.dim, methods.deallocator);
    if (FindCustomDevice(*context, device_name) == nullptr) {
      return InvalidArgument(Quoted(device_name),
                             " is not the full name of a custom device");
    }
    Handle tensor = MakeRef<CallersTensor>(*context, device_name,
                                           ToDType(dtype), data, methods);
    std::move(release).Cancel();
    return WrapEager(std::move(tensor).Detach());
  });
}

}  // extern "C"
}  // namespace unified::c_api
