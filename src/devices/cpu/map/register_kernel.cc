#include "devices/cpu/map/register_kernel.h"

#include <algorithm>
#include <cstdint>
#include <optional>
#include <utility>
#include <vector>

#include "core/rounding.h"
#include "devices/cpu/cpu_device.h"
#include "devices/cpu/map/instruction.h"
#include "devices/cpu/map/register_map.h"

namespace unified {
namespace {

// Below this, setting the machine up takes longer than it saves.
constexpr int64_t kLeastElements = 16;
// Operands of so many elements come from beyond the second-level cache.
constexpr int64_t kUncachedElements = 256 << 10;

class RegisterKernel final : public Kernel {
 public:
  RegisterKernel(RegisterMap map, const Dims& dims, int64_t cost)
      : map_(std::move(map)),
        rows_(dims[0]),
        columns_(dims[1]),
        most_tasks_(rows_ * columns_ /
                    std::max<int64_t>(kMapCostPerTask / cost, 1)) {}

  absl::Status Run(Device& device, void* const* operands) const override {
    CpuDevice& cpu = CpuDevice::Of(device);
    if (most_tasks_ <= 1 ||
        (cpu.threads() == 1 && most_tasks_ <= CpuDevice::kLongestTask)) {
      RegisterMap::Runner(map_, operands).Run(0, rows_, 0, columns_);
      return absl::OkStatus();
    }
    const int64_t tasks = cpu.TasksFor(most_tasks_, kMapTasksPerThread);
    const int64_t rows = DivideRoundingUp(rows_, tasks);
    // Few rows are cut into pieces of whole blocks.
    const int64_t columns =
        kRegisterBlock *
        DivideRoundingUp(columns_,
                         kRegisterBlock * std::max<int64_t>(tasks / rows_, 1));
    const int64_t pieces = DivideRoundingUp(columns_, columns);
    cpu.ParallelFor(DivideRoundingUp(rows_, rows) * pieces,
                    [&](int64_t task, int /*thread*/) {
                      const int64_t row = task / pieces * rows;
                      const int64_t column = task % pieces * columns;
                      RegisterMap::Runner(map_, operands)
                          .Run(row, std::min(rows, rows_ - row), column,
                               std::min(columns, columns_ - column));
                    });
    return absl::OkStatus();
  }

 private:
  const RegisterMap map_;
  const int64_t rows_;
  const int64_t columns_;
  const int64_t most_tasks_;
};

}  // namespace

std::unique_ptr<Kernel> CompileRegisterKernel(const MapPrimitive& map,
                                              absl::Span<const View> views,
                                              RegisterMap::Options options) {
  const int64_t elements = views[0].num_elements();
  if (views[0].rank() > 2 || elements < kLeastElements) return nullptr;
  std::vector<View> matrices(views.begin(), views.end());
  for (View& view : matrices) {
    if (view.rank() == 1) view = Broadcast(view, {1, elements});
  }
  options.fetches_ahead = elements >= kUncachedElements;
  std::optional<RegisterMap> compiled =
      RegisterMap::Compile(map, matrices, options);
  if (!compiled) return nullptr;

  return std::make_unique<RegisterKernel>(*std::move(compiled),
                                          matrices[0].dims, VectorCostOf(map));
}

}  // namespace unified
