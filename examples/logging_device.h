// A custom device that writes a line for each op, and runs it on the CPU.

#ifndef UNIFIED_API_EXAMPLES_LOGGING_DEVICE_H_
#define UNIFIED_API_EXAMPLES_LOGGING_DEVICE_H_

#include <mutex>
#include <ostream>
#include <string_view>
#include <utility>

#include "unified_api/custom_device.h"

namespace examples {

using unified::Handle;
using unified::HandleList;

class LoggingDevice final : public unified::CustomDevice {
 public:
  static constexpr std::string_view kName =
      "/job:localhost/replica:0/task:0/device:LOG:0";

  explicit LoggingDevice(std::ostream& log) : log_(log) {}

  absl::StatusOr<Handle> CopyToDevice(const Handle& tensor) override {
    return unified::MakeRef<Logged>(tensor);
  }

  absl::StatusOr<Handle> CopyFromDevice(const Handle& tensor,
                                        std::string_view /*device*/) override {
    return Unwrapped(tensor);
  }

  absl::StatusOr<HandleList> Execute(
      const unified::AbstractOperation& operation) override {
    Log(operation);
    HandleList inputs = AllInputsOf(operation);
    for (Handle& input : inputs) input = Unwrapped(input);
    absl::StatusOr<HandleList> outputs = ReplayOn("CPU:0", operation, inputs);
    if (!outputs.ok()) return outputs;
    // Whatever takes these comes here too.
    for (Handle& output : *outputs) output = unified::MakeRef<Logged>(output);
    return outputs;
  }

 private:
  class Logged final : public unified::CustomDeviceTensor {
   public:
    explicit Logged(Handle value) : value_(std::move(value)) {}

    unified::DType dtype() const override { return value_->dtype(); }
    const unified::Shape& shape() const override { return value_->shape(); }
    std::string_view device_name() const override { return kName; }
    absl::Span<const Handle> components() const override {
      return {&value_, 1};
    }

   private:
    Handle value_;
  };

  static Handle Unwrapped(const Handle& tensor) {
    const auto* logged = dynamic_cast<const Logged*>(tensor.get());
    return logged != nullptr ? logged->components()[0] : tensor;
  }

  void Log(const unified::AbstractOperation& operation) {
    const std::lock_guard lock(mutex_);
    log_ << operation.type();
    for (const Handle& input : operation.inputs()) {
      log_ << ' ' << input->dtype() << input->shape();
    }
    log_ << '\n';
  }

  std::mutex mutex_;
  std::ostream& log_;
};

}  // namespace examples

#endif  // UNIFIED_API_EXAMPLES_LOGGING_DEVICE_H_
