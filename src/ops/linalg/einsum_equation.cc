#include "ops/linalg/einsum_equation.h"

#include <algorithm>
#include <array>
#include <cstdint>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "core/shapes.h"
#include "core/status.h"

namespace unified {
namespace {

constexpr size_t kNowhere = std::string_view::npos;

int LabelId(char label) { return static_cast<unsigned char>(label); }

// By LabelId.
using LabelSizes = std::array<int64_t, 256>;

std::string QuotedLabel(int id) {
  return Quoted(std::string(1, static_cast<char>(id)));
}

absl::StatusOr<Subscripts> ParseSubscripts(std::string_view text) {
  constexpr std::string_view kEllipsis = "...";
  if (text.size() > kMaxRank + kEllipsis.size()) {
    return InvalidArgument("a tensor has at most ", kMaxRank, " axes");
  }
  Subscripts subscripts = {std::string(text), std::nullopt};
  if (const size_t dots = text.find(kEllipsis); dots != kNowhere) {
    subscripts.labels.erase(dots, kEllipsis.size());
    subscripts.ellipsis = static_cast<int>(dots);
  }
  const size_t stray = subscripts.labels.find_first_of(".,->");
  if (stray != kNowhere) {
    return InvalidArgument("the subscripts ", Quoted(text), " have a stray ",
                           QuotedLabel(subscripts.labels[stray]));
  }
  return subscripts;
}

// Notes the sizes that `shape` gives its labels, and returns the part of it
// that lies under "...".
absl::StatusOr<Shape> Match(const Subscripts& subscripts, const Shape& shape,
                            LabelSizes& sizes) {
  if (!shape.has_rank()) return subscripts.ellipsis ? shape : Shape{};
  const auto named = static_cast<int>(subscripts.labels.size());
  if (subscripts.ellipsis ? shape.rank() < named : shape.rank() != named) {
    return InvalidArgument("the labels ", Quoted(subscripts.labels),
                           " need rank ", named,
                           subscripts.ellipsis ? " or more" : "",
                           ", but the input has shape ", shape);
  }
  const std::vector<int> ids = subscripts.AxisIds(shape.rank());
  Dims unnamed;
  for (int axis = 0; axis < shape.rank(); ++axis) {
    const int id = ids[axis];
    if (id < 0) {
      unnamed.push_back(shape[axis]);
    } else if (sizes[id] == kAny) {
      sizes[id] = shape[axis];
    } else if (shape[axis] != kAny && shape[axis] != sizes[id]) {
      return InvalidArgument("the label ", QuotedLabel(id), " has both size ",
                             sizes[id], " and size ", shape[axis]);
    }
  }
  return Shape(std::move(unnamed));
}

}  // namespace

std::vector<int> Subscripts::AxisIds(int rank) const {
  std::vector<int> ids(labels.size());
  std::ranges::transform(labels, ids.begin(), LabelId);
  for (int id = -1; std::ssize(ids) < rank; --id) {
    ids.insert(ids.begin() + ellipsis.value_or(0), id);
  }
  return ids;
}

absl::StatusOr<EinsumEquation> EinsumEquation::Parse(std::string_view text) {
  const size_t arrow = text.find("->");
  if (arrow == kNowhere) {
    return InvalidArgument("the equation ", Quoted(text),
                           " needs '->' and the labels of the result");
  }
  const std::string_view left = text.substr(0, arrow);
  if (std::ranges::count(left, ',') > 1) {
    return InvalidArgument("the equation ", Quoted(text),
                           " has more than two inputs");
  }
  EinsumEquation equation;
  const size_t comma = left.find(',');
  UNIFIED_ASSIGN_OR_RETURN(equation.inputs.emplace_back(),
                           ParseSubscripts(left.substr(0, comma)));
  if (comma != kNowhere) {
    UNIFIED_ASSIGN_OR_RETURN(equation.inputs.emplace_back(),
                             ParseSubscripts(left.substr(comma + 1)));
  }
  UNIFIED_ASSIGN_OR_RETURN(equation.output,
                           ParseSubscripts(text.substr(arrow + 2)));
  for (const char label : equation.output.labels) {
    if (left.find(label) == kNowhere) {
      return InvalidArgument("the result's label ", QuotedLabel(label),
                             " is on no input of ", Quoted(text));
    }
  }
  return equation;
}

absl::StatusOr<Shape> EinsumEquation::ResultShape(
    absl::Span<const Shape> shapes) const {
  if (shapes.size() != inputs.size()) {
    return InvalidArgument("the equation has ", Count(inputs.size(), "input"),
                           ", but the op has ", shapes.size());
  }
  LabelSizes sizes;
  sizes.fill(kAny);
  Shape unnamed;
  for (size_t i = 0; i < inputs.size(); ++i) {
    UNIFIED_ASSIGN_OR_RETURN(const Shape own,
                             Match(inputs[i], shapes[i], sizes));
    UNIFIED_ASSIGN_OR_RETURN(unnamed, BroadcastShapes(unnamed, own));
  }
  if (!output.ellipsis && unnamed.rank() > 0) {
    return InvalidArgument("'...' stands for the axes ", unnamed,
                           ", so the result needs it too");
  }
  if (output.ellipsis && !unnamed.has_rank()) return Shape::Unknown();
  Dims dims;
  for (const char label : output.labels) dims.push_back(sizes[LabelId(label)]);
  dims.insert(dims.begin() + output.ellipsis.value_or(0),
              unnamed.dims().begin(), unnamed.dims().end());
  return Shape(std::move(dims));
}

}  // namespace unified
