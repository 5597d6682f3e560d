#include "exec/plan/text_kernel.h"

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <string>
#include <utility>
#include <vector>

#include "core/memory/text_memory.h"
#include "core/status.h"
#include "unified_api/error.h"

namespace unified {
namespace {

class TextKernel final : public Kernel {
 public:
  TextKernel(std::unique_ptr<Kernel> kernel, const Step& step)
      : kernel_(std::move(kernel)) {
    for (size_t i = 0; i < step.outputs.size(); ++i) {
      if (step.outputs[i].dtype != kString) continue;
      outputs_.push_back({step.inputs.size() + i, step.outputs[i].offset});
    }
  }

  absl::Status Run(Device& device, void* const* operands) const override {
    const TextTally tally;
    absl::Status status;
    UNIFIED_RETURN_IF_ERROR(
        Try([&] { status = kernel_->Run(device, operands); }));
    for (const auto [operand, offset] : outputs_) {
      status.Update(
          AddText(static_cast<std::string*>(operands[operand]) - offset,
                  tally.bytes()));
    }
    return status;
  }

 private:
  struct Output {
    size_t operand;
    int64_t offset;
  };

  std::unique_ptr<Kernel> kernel_;
  std::vector<Output> outputs_;
};

}  // namespace

std::unique_ptr<Kernel> MeteringText(std::unique_ptr<Kernel> kernel,
                                     const Step& step) {
  if (std::ranges::count(step.inputs, kString, &View::dtype) == 0) {
    return kernel;
  }
  return std::make_unique<TextKernel>(std::move(kernel), step);
}

}  // namespace unified
