#include "devices/gpu/kernels/launch.h"

#include <cstddef>
#include <cstdint>
#include <memory>
#include <mutex>
#include <string>
#include <utility>
#include <vector>

#include "absl/strings/str_cat.h"
#include "core/status.h"

namespace unified::gpu {
namespace {

constexpr size_t kArgumentBytes = 1024;

void MoveIntsToTable(KernelSource& source) {
  std::string loads;
  for (size_t i = 0; i < source.ints.size(); ++i) {
    absl::StrAppend(&loads, "const i64 ", source.ints[i], " = int_table[", i,
                    "];\n");
  }
  source.body.insert(0, loads);
  source.buffers.push_back({"const i64", "int_table"});
  source.ints.clear();
}

class LaunchKernel final : public Kernel {
 public:
  LaunchKernel(Launch launch, size_t num_operands)
      : launch_(std::move(launch)), num_operands_(num_operands) {}

  absl::Status Run(Device& device, void* const* operands) const override {
    return launch_.Run(GpuDevice::Of(device), {operands, num_operands_});
  }

 private:
  const Launch launch_;
  const size_t num_operands_;
};

}  // namespace

absl::StatusOr<Launch> Launch::Prepare(GpuDevice& device, LaunchSpec spec) {
  if (spec.grid[0] > INT32_MAX) {
    return ResourceExhausted("a GPU cannot run ", spec.grid[0],
                             " groups of threads at once");
  }
  Launch launch;
  launch.has_table_ =
      16 * spec.source.buffers.size() + 8 * spec.ints.size() > kArgumentBytes;
  if (launch.has_table_) MoveIntsToTable(spec.source);
  UNIFIED_ASSIGN_OR_RETURN(launch.module_, device.Load(spec.source));
  launch.grid_ = spec.grid;
  launch.ints_ = std::move(spec.ints);
  return launch;
}

absl::Status Launch::Run(GpuDevice& device,
                         absl::Span<const void* const> buffers) const {
  if (!has_table_) return device.Launch(*module_, grid_, buffers, ints_);
  // A kernel may outlive its device, so it keeps no memory there.
  const size_t bytes = ints_.size() * sizeof(int64_t);
  UNIFIED_ASSIGN_OR_RETURN(const Array table, device.Scratch(bytes));
  void* const address = GpuDevice::AddressOf(table);
  UNIFIED_RETURN_IF_ERROR(device.driver().Upload(address, ints_.data(), bytes));
  std::vector<const void*> all(buffers.begin(), buffers.end());
  all.push_back(address);
  return device.Launch(*module_, grid_, all, {});
}

absl::StatusOr<std::unique_ptr<Kernel>> CompileLaunch(LaunchSpec spec,
                                                      GpuDevice& device) {
  const size_t num_operands = spec.source.buffers.size();
  UNIFIED_ASSIGN_OR_RETURN(Launch launch,
                           Launch::Prepare(device, std::move(spec)));
  return std::make_unique<LaunchKernel>(std::move(launch), num_operands);
}

absl::Status LaunchVariants::Run(GpuDevice& device, uint64_t key,
                                 absl::FunctionRef<LaunchSpec()> describe,
                                 absl::Span<const void* const> buffers) const {
  std::unique_lock lock(mutex_);
  auto found = launches_.find(key);
  if (found == launches_.end()) {
    UNIFIED_ASSIGN_OR_RETURN(Launch launch,
                             Launch::Prepare(device, describe()));
    found = launches_.emplace(key, std::move(launch)).first;
  }
  lock.unlock();
  return found->second.Run(device, buffers);
}

}  // namespace unified::gpu
