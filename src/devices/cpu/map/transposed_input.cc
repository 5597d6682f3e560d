#include "devices/cpu/map/transposed_input.h"

#include <algorithm>
#include <array>
#include <cstdlib>
#include <memory>
#include <utility>

#include "absl/container/inlined_vector.h"
#include "core/memory/host_memory.h"
#include "core/memory/memory_charge.h"
#include "core/status.h"
#include "devices/cpu/copy_kernel.h"

namespace unified {
namespace {

class CopyingKernel final : public Kernel {
 public:
  CopyingKernel(const Step& step, int index, SimdTarget target,
                std::unique_ptr<Kernel> next)
      : index_(index),
        num_operands_(step.inputs.size() + step.outputs.size()),
        next_(std::move(next)) {
    const View& input = step.inputs[index];
    bytes_ = input.num_elements() * ElementSize(input.dtype);
    copy_ = CompileCopy(
        {CopyPrimitive(), {input}, {View::Dense(-1, input.dtype, input.dims)}},
        target);
  }

  absl::Status Run(Device& device, void* const* operands) const override {
    const HostBlock dense(bytes_);
    if (dense.data() == nullptr) {
      return NoMemoryFor("a transpose", bytes_);
    }
    const std::array<void*, 2> from_and_to = {operands[index_], dense.data()};
    UNIFIED_RETURN_IF_ERROR(copy_->Run(device, from_and_to.data()));
    absl::InlinedVector<void*, 8> replaced(operands, operands + num_operands_);
    replaced[index_] = dense.data();
    return next_->Run(device, replaced.data());
  }

 private:
  int index_;
  size_t num_operands_;
  size_t bytes_;
  std::unique_ptr<Kernel> copy_;
  std::unique_ptr<Kernel> next_;
};

}  // namespace

bool IsLargeAndTransposed(const View& input) {
  constexpr int64_t kMinElements = 4096;
  constexpr int64_t kMinStride = 8;
  const auto has_stride = [&](int64_t stride) {
    return std::ranges::count(input.strides, stride) > 0;
  };
  return input.dtype != kString && input.num_elements() >= kMinElements &&
         std::abs(input.strides.back()) >= kMinStride && has_stride(1) &&
         !has_stride(0);
}

std::unique_ptr<Kernel> WithCopiedInput(const Step& step, int index,
                                        SimdTarget target,
                                        std::unique_ptr<Kernel> next) {
  return std::make_unique<CopyingKernel>(step, index, target, std::move(next));
}

}  // namespace unified
