#include "exec/passes/row_group.h"

#include <algorithm>
#include <iterator>
#include <utility>
#include <variant>

#include "exec/fused_step.h"

namespace unified {
namespace {

// Smaller operands stay in the cache anyway, and longer rows would not.
constexpr int64_t kLeastElements = 16 << 10;
constexpr int64_t kLongestRow = 16 << 10;
constexpr size_t kMostParts = 32;

}  // namespace

std::optional<RowGroup> RowGroup::Around(const Step& step,
                                         const Program& program) {
  if (!std::holds_alternative<ReducePrimitive>(step.primitive))
    return std::nullopt;
  const View& input = step.inputs[0];
  if (input.num_elements() < kLeastElements || input.dims[0] < 2)
    return std::nullopt;
  RowGroup group(program, input.dims[0]);
  std::optional<Step> part = group.CutIntoRows(step);
  if (!part) return std::nullopt;
  group.Note(group.parts_.emplace_back(*std::move(part)));
  return group;
}

std::optional<Step> RowGroup::CutIntoRows(const Step& step) const {
  const bool is_map = IsInfallibleMap(step);
  if (parts_.size() == kMostParts ||
      (!is_map && !std::holds_alternative<ReducePrimitive>(step.primitive))) {
    return std::nullopt;
  }
  Dims dims = step.inputs[0].dims;
  while (is_map && dims.size() > 1 && dims[0] % rows_ != 0) {
    dims[1] *= dims[0];
    dims.erase(dims.begin());
  }
  const int64_t elements = step.inputs[0].num_elements();
  if (dims.empty() || dims[0] % rows_ != 0 || elements == 0 ||
      elements / rows_ > kLongestRow) {
    return std::nullopt;
  }
  Step part = step;
  for (std::vector<View>* views : {&part.inputs, &part.outputs}) {
    for (View& view : *views) {
      std::optional<View> cut = is_map ? TryReshape(view, dims) : view;
      if (!cut || view.dtype == kString ||
          view.dtype != program_.storages[view.storage].dtype) {
        return std::nullopt;
      }
      view = *std::move(cut);
    }
  }
  return part;
}

bool RowGroup::KeepsToItsRows(const View& view) const {
  const int64_t per_row = view.dims[0] / rows_;
  const int64_t row_size = per_row * view.strides[0];
  if (row_size <= 0 ||
      program_.storages[view.storage].num_elements != row_size * rows_)
    return false;
  int64_t first = view.offset;
  int64_t last = view.offset;
  for (int axis = 0; axis < view.rank(); ++axis) {
    const int64_t reach =
        ((axis == 0 ? per_row : view.dims[axis]) - 1) * view.strides[axis];
    (reach < 0 ? first : last) += reach;
  }
  return first >= 0 && last < row_size;
}

void RowGroup::Note(const Step& part) {
  for (const View& input : part.inputs) {
    (KeepsToItsRows(input) ? read_by_rows_ : read_across_rows_)
        .insert(input.storage);
  }
  for (const View& output : part.outputs) written_.insert(output.storage);
}

bool RowGroup::TryToAppend(const Step& step) {
  std::optional<Step> part = CutIntoRows(step);
  if (!part) return false;
  bool is_related = false;
  for (const View& input : part->inputs) {
    const bool is_written = written_.contains(input.storage);
    if (is_written && !KeepsToItsRows(input)) return false;
    is_related |= is_written || read_by_rows_.contains(input.storage);
  }
  if (is_related) Note(parts_.emplace_back(*std::move(part)));
  return is_related;
}

bool RowGroup::TryToPrepend(const Step& step) {
  std::optional<Step> part = CutIntoRows(step);
  if (!part) return false;
  bool is_related = false;
  for (const View& output : part->outputs) {
    if (read_across_rows_.contains(output.storage)) return false;
    is_related |= read_by_rows_.contains(output.storage);
  }
  if (is_related) Note(parts_.emplace_front(*std::move(part)));
  return is_related;
}

std::vector<Step> RowGroup::Parts() && {
  return {std::make_move_iterator(parts_.begin()),
          std::make_move_iterator(parts_.end())};
}

}  // namespace unified
