#include "exec/passes/program_passes.h"

#include <utility>
#include <vector>

#include "core/program/lowering.h"
#include "core/status.h"
#include "exec/passes/place_steps.h"

namespace unified {
namespace {

void MakeWhole(Program& program, std::vector<View>& outputs) {
  ProgramBuilder builder(program, /*origin=*/-1);
  for (View& output : outputs) {
    if (program.storages[output.storage].kind == Storage::Kind::kConstant) {
      // Callers from C, and through DLPack, may write to what they are given.
      const View constant =
          std::exchange(output, builder.Allocate(output.dtype, output.dims));
      builder.CopyInto(constant, output);
    } else if (program.storages[output.storage].num_elements != kAny) {
      output = builder.Whole(output);
    }
  }
}

}  // namespace

absl::StatusOr<std::vector<FusedStep>> RunPasses(Program& program,
                                                 std::vector<View>& outputs,
                                                 Device& device,
                                                 PassOptions options) {
  const bool is_for_gpu = device.memory() != nullptr;
  if (options.optimize && program.status.ok()) {
    if (!is_for_gpu) FoldConstantMaps(program, device);
    FoldPadding(program);
  }
  MakeWhole(program, outputs);
  UNIFIED_RETURN_IF_ERROR(program.status);
  RemoveDeadSteps(program, outputs);
  if (is_for_gpu) PlaceSteps(program, device);
  if (options.optimize) FuseMaps(program, outputs);
  if (options.optimize && !options.keep_steps_plain && !is_for_gpu) {
    return FuseSteps(program, outputs);
  }
  std::vector<FusedStep> steps;
  steps.reserve(program.steps.size());
  for (Step& step : program.steps) steps.push_back({std::move(step)});
  return steps;
}

}  // namespace unified
