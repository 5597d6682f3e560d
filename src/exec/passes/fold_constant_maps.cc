#include <algorithm>
#include <array>
#include <memory>
#include <optional>
#include <utility>
#include <vector>

#include "core/interruption.h"
#include "exec/device.h"
#include "exec/fused_step.h"
#include "exec/passes/program_passes.h"

namespace unified {
namespace {

// A larger result is better made on each call than kept with every plan.
constexpr int64_t kMostFoldedElements = 4096;

bool IsFoldable(const Step& step, const Program& program) {
  return std::ranges::all_of(
             step.inputs,
             [&](const View& input) {
               const Array& constant = program.storages[input.storage].constant;
               return constant.has_value() && !constant.buffer()->is_borrowed();
             }) &&
         IsInfallibleMap(step) &&
         step.outputs[0].num_elements() <= kMostFoldedElements;
}

std::optional<Array> Evaluate(const Step& map, const Program& program,
                              Device& device) {
  const View& output = map.outputs[0];
  absl::StatusOr<Array> result =
      Array::Allocate(output.dtype, Shape(output.dims));
  const std::vector<const Array*> unknown(map.inputs.size());
  const absl::StatusOr<std::unique_ptr<Kernel>> kernel =
      device.Compile(map, {unknown});
  if (!result.ok() || !kernel.ok()) return std::nullopt;
  std::vector<void*> operands;
  for (const View& input : map.inputs) {
    operands.push_back(
        static_cast<char*>(
            program.storages[input.storage].constant.buffer()->data()) +
        (input.offset * static_cast<int64_t>(ElementSize(input.dtype))));
  }
  operands.push_back(result->mutable_data());
  const EnteredDevice scope(device);
  const Uninterrupted folding;
  if (!(*kernel)->Run(device, operands.data()).ok()) return std::nullopt;
  return *std::move(result);
}

}  // namespace

void FoldConstantMaps(Program& program, Device& device) {
  std::erase_if(program.steps, [&](const Step& step) {
    if (!IsFoldable(step, program)) return false;
    std::optional<Array> value = Evaluate(step, program, device);
    if (!value) return false;
    Storage& storage = program.storages[step.outputs[0].storage];
    storage.kind = Storage::Kind::kConstant;
    storage.constant = *std::move(value);
    return true;
  });
}

}  // namespace unified
