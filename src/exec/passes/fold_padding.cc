#include <algorithm>
#include <optional>
#include <variant>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "exec/passes/program_passes.h"

namespace unified {
namespace {

bool IsZero(const View& view, const Program& program) {
  const Array& constant = program.storages[view.storage].constant;
  if (!constant.has_value() || constant.num_elements() != 1 ||
      constant.buffer()->is_borrowed()) {
    return false;
  }
  const auto* bytes = static_cast<const char*>(constant.data());
  return std::all_of(bytes, bytes + constant.byte_size(),
                     [](char byte) { return byte == 0; });
}

// Reads through the copy `inner`, if all that lies around it are margins along
// the spatial axes.
void ReadThrough(const Step& inner, Step& step) {
  const View& padded = step.inputs[0];
  const View& source = inner.inputs[0];
  const View& target = inner.outputs[0];
  if (!source.is_dense() || source.dtype != padded.dtype ||
      target.rank() != padded.rank() ||
      target.dims.front() != padded.dims.front() ||
      target.dims.back() != padded.dims.back()) {
    return;
  }
  const View dense = View::Dense(padded.storage, padded.dtype, padded.dims);
  if (target.strides != dense.strides) return;
  Dims padding = std::get<ConvPrimitive>(step.primitive).padding;
  int64_t offset = target.offset;
  for (int axis = 1; axis + 1 < padded.rank(); ++axis) {
    const int64_t before = offset / dense.strides[axis];
    offset %= dense.strides[axis];
    if (before + target.dims[axis] > padded.dims[axis]) return;
    padding[axis - 1] += before;
  }
  if (offset != 0) return;
  std::get<ConvPrimitive>(step.primitive).padding = padding;
  step.inputs[0] = source;
}

}  // namespace

void FoldPadding(Program& program) {
  // For each storage that copies fill, the last one if all before it write
  // zeros, and else null.
  absl::flat_hash_map<int, const Step*> inner_copies;
  for (Step& step : program.steps) {
    if (std::holds_alternative<CopyPrimitive>(step.primitive)) {
      // Zeros that come after the other copy may overwrite a part of it.
      if (IsZero(step.inputs[0], program) &&
          !inner_copies.contains(step.outputs[0].storage)) {
        continue;
      }
      const auto [entry, is_new] =
          inner_copies.try_emplace(step.outputs[0].storage, &step);
      if (!is_new) entry->second = nullptr;
    } else if (const auto* conv = std::get_if<ConvPrimitive>(&step.primitive);
               conv != nullptr && conv->result == ConvResult::kOutput &&
               program.IsWhole(step.inputs[0])) {
      const auto inner = inner_copies.find(step.inputs[0].storage);
      if (inner != inner_copies.end() && inner->second != nullptr) {
        ReadThrough(*inner->second, step);
      }
    }
  }
}

}  // namespace unified
