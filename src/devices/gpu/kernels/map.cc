#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <utility>
#include <vector>

#include "absl/container/inlined_vector.h"
#include "core/program/coalesce.h"
#include "core/status.h"
#include "devices/gpu/kernels/indexing.h"
#include "devices/gpu/kernels/kernels.h"
#include "devices/gpu/kernels/launch.h"
#include "devices/gpu/kernels/map_source.h"

namespace unified::gpu {
namespace {

absl::Status Explain(const Report& report) {
  return InvalidArgument(
      report[kDividedByZero] != 0
          ? "integer division by zero"
          : "an integer cannot be raised to a negative power");
}

std::vector<View> OperandsOf(const Step& step) {
  std::vector<View> views = step.inputs;
  views.insert(views.end(), step.outputs.begin(), step.outputs.end());
  return views;
}

// One launch, whose variant follows the alignment of the operands.
class MapKernel final : public Kernel {
 public:
  MapKernel(MapPrimitive map, const Step& step)
      : map_(std::move(map)),
        views_(Coalesce(OperandsOf(step))),
        origin_(step.origin),
        can_fail_(CanFail(map_)),
        width_(PreferredWidth(map_, views_)) {
    for (size_t i = 0; width_ > 1 && i < views_.size(); ++i) {
      if (HasPacks(views_[i], width_)) packable_ |= uint64_t{1} << i;
      if (i >= step.inputs.size()) outputs_ |= uint64_t{1} << i;
    }
  }

  absl::Status Run(Device& device, void* const* operands) const override {
    GpuDevice& gpu = GpuDevice::Of(device);
    absl::InlinedVector<const void*, 8> buffers(operands,
                                                operands + views_.size());
    if (can_fail_) {
      UNIFIED_ASSIGN_OR_RETURN(const void* report,
                               gpu.NewReport(origin_, Explain));
      buffers.push_back(report);
    }
    const uint64_t packed = PackedAmong(operands);
    const auto describe = [&] {
      return DescribeMap(map_, views_, packed == 0 ? 1 : width_, packed);
    };
    return variants_.Run(gpu, packed, describe, buffers);
  }

 private:
  // The operands that are moved in packs: none, or all outputs and more.
  uint64_t PackedAmong(void* const* operands) const {
    uint64_t packed = packable_;
    for (size_t i = 0; packed != 0 && i < views_.size(); ++i) {
      if (AlignmentOf(operands[i]) < width_ * ElementSize(views_[i].dtype)) {
        packed &= ~(uint64_t{1} << i);
      }
    }
    return (packed & outputs_) == outputs_ ? packed : 0;
  }

  const MapPrimitive map_;
  const std::vector<View> views_;
  const int origin_;
  const bool can_fail_;
  const int width_;
  // Sets of operands.
  uint64_t packable_ = 0;
  uint64_t outputs_ = 0;
  LaunchVariants variants_;
};

// Copies some inputs aside, and computes the outputs in one or more launches.
class StagedMapKernel final : public Kernel {
 public:
  struct Copy {
    size_t input;
    size_t bytes;
    std::unique_ptr<Kernel> kernel;
  };
  // It computes the next `num_outputs`.
  struct Part {
    size_t num_outputs;
    std::unique_ptr<Kernel> kernel;
  };

  StagedMapKernel(size_t num_inputs, std::vector<Copy> copies,
                  std::vector<Part> parts)
      : num_inputs_(num_inputs),
        copies_(std::move(copies)),
        parts_(std::move(parts)) {}

  absl::Status Run(Device& device, void* const* operands) const override {
    std::vector<void*> staged(operands, operands + num_inputs_);
    std::vector<Array> held;
    for (const auto& [input, bytes, kernel] : copies_) {
      UNIFIED_ASSIGN_OR_RETURN(Array copy,
                               GpuDevice::Of(device).Scratch(bytes));
      staged[input] = GpuDevice::AddressOf(copy);
      held.push_back(std::move(copy));
      void* const ends[] = {operands[input], staged[input]};
      UNIFIED_RETURN_IF_ERROR(kernel->Run(device, ends));
    }
    void* const* outputs = operands + num_inputs_;
    for (const auto& [num_outputs, kernel] : parts_) {
      staged.resize(num_inputs_);
      staged.insert(staged.end(), outputs, outputs + num_outputs);
      outputs += num_outputs;
      UNIFIED_RETURN_IF_ERROR(kernel->Run(device, staged.data()));
    }
    return absl::OkStatus();
  }

 private:
  const size_t num_inputs_;
  const std::vector<Copy> copies_;
  const std::vector<Part> parts_;
};

// Whether a tiled transposition costs less than reading `input` where it lies,
// which would use a small part of each line of the cache.
bool IsLargeAndTransposed(const View& input) {
  constexpr int64_t kWorthALaunch = 1 << 18;
  if (input.num_elements() < kWorthALaunch) return false;
  const View view = Coalesce({input}).front();
  return std::ranges::count(view.strides, 0) == 0 &&
         TransposedAxis(view).has_value();
}

}  // namespace

KernelOr Compile(const MapPrimitive& map, const Step& step, GpuDevice& device) {
  const size_t num_inputs = step.inputs.size();
  // One buffer is kept for the report.
  if (num_inputs + 2 > kMaxBuffers) {
    return Internal("a map of ", num_inputs, " inputs is too large");
  }
  const size_t max_outputs = kMaxBuffers - 1 - num_inputs;
  const bool is_split = step.outputs.size() > max_outputs;
  if (!is_split && std::ranges::none_of(step.inputs, IsLargeAndTransposed)) {
    return std::make_unique<MapKernel>(map, step);
  }

  Step rest = step;
  std::vector<StagedMapKernel::Copy> copies;
  for (size_t i = 0; i < num_inputs; ++i) {
    const View& input = step.inputs[i];
    // The first part could write over what the next one reads.
    const bool is_at_risk = is_split && (map.overwritten >> i & 1U) != 0;
    if (!is_at_risk && !IsLargeAndTransposed(input)) continue;
    rest.inputs[i] = View::Dense(-1, input.dtype, input.dims);
    const Step copy = {CopyPrimitive{}, {input}, {rest.inputs[i]}};
    UNIFIED_ASSIGN_OR_RETURN(auto kernel,
                             Compile(CopyPrimitive{}, copy, device));
    copies.push_back({i, input.num_elements() * ElementSize(input.dtype),
                      std::move(kernel)});
  }
  std::vector<StagedMapKernel::Part> parts;
  for (size_t first = 0; first < step.outputs.size(); first += max_outputs) {
    const size_t end = std::min(first + max_outputs, step.outputs.size());
    MapPrimitive part = {map.code, {}};
    rest.outputs.clear();
    for (size_t i = first; i < end; ++i) {
      part.results.push_back(map.results[i]);
      rest.outputs.push_back(step.outputs[i]);
    }
    parts.push_back(
        {end - first, std::make_unique<MapKernel>(std::move(part), rest)});
  }
  return std::make_unique<StagedMapKernel>(num_inputs, std::move(copies),
                                           std::move(parts));
}

}  // namespace unified::gpu
