#include "exec/plan/plan_notes.h"

#include <array>
#include <string_view>
#include <utility>
#include <variant>

#include "core/op_record.h"
#include "core/status.h"

namespace unified {
namespace {

std::string NameOf(const Step& step) {
  if (const auto* map = std::get_if<MapPrimitive>(&step.primitive)) {
    std::string text;
    for (const MapPrimitive::Instruction& instruction : map->code) {
      text += Cat(text.empty() ? "Map(" : " ", MapOpName(instruction.op));
    }
    return text + ")";
  }
  if (const auto* reduce = std::get_if<ReducePrimitive>(&step.primitive)) {
    constexpr std::array kNames = {"Sum", "Prod",   "Max",
                                   "Min", "ArgMax", "ArgMin"};
    return Cat("Reduce(", kNames[static_cast<size_t>(reduce->op)], ")");
  }
  if (const auto* host = std::get_if<HostPrimitive>(&step.primitive)) {
    return Cat("Host(", host->record->name(), ")");
  }
  constexpr std::array kNames = {"Map",    "Copy",    "Reduce", "Scan",
                                 "Gemm",   "Conv",    "Pool",   "Philox",
                                 "Gather", "Scatter", "Sort",   "Host"};
  static_assert(kNames.size() == std::variant_size_v<Primitive>);
  return kNames[step.primitive.index()];
}

std::string WithSizes(const Step& step) {
  std::string text = NameOf(step);
  if (std::holds_alternative<HostPrimitive>(step.primitive)) return text;
  const View& first = step.inputs.empty() ? step.outputs[0] : step.inputs[0];
  text += Cat(" ", first.dtype, Shape(first.dims));
  if (std::holds_alternative<GemmPrimitive>(step.primitive) ||
      std::holds_alternative<ConvPrimitive>(step.primitive)) {
    text += Cat(" by ", Shape(step.inputs[1].dims));
  }
  return text;
}

double FlopsOf(const Step& step) {
  const auto size = [](const View& view) {
    return static_cast<double>(view.num_elements());
  };
  if (std::holds_alternative<GemmPrimitive>(step.primitive)) {
    return 2 * size(step.outputs[0]) *
           static_cast<double>(step.inputs[0].dims.back());
  }
  if (std::holds_alternative<ConvPrimitive>(step.primitive)) {
    // The filter and the output, in either order, share their last axis.
    return 2 * size(step.inputs[1]) * size(step.outputs[0]) /
           static_cast<double>(step.outputs[0].dims.back());
  }
  return 0;
}

double BytesOf(const View& view) {
  auto bytes = static_cast<double>(ElementSize(view.dtype));
  for (int axis = 0; axis < view.rank(); ++axis) {
    if (view.strides[axis] != 0) bytes *= static_cast<double>(view.dims[axis]);
  }
  return bytes;
}

}  // namespace

StepNote DescribeStep(const FusedStep& step, std::string node) {
  StepNote note = {std::move(node), {}};
  if (step.fusion == Fusion::kScalars) {
    note.work = Cat("Scalars(", Count(step.parts.size(), "step"), ")");
  } else {
    const Step& main = step.parts.empty() ? step : step.parts[0];
    note.work =
        Cat(step.fusion == Fusion::kRows ? "By rows: " : "", WithSizes(main));
    note.flops = FlopsOf(main);
    for (size_t i = 1; i < step.parts.size(); ++i)
      note.work += " + " + NameOf(step.parts[i]);
  }
  if (!std::holds_alternative<HostPrimitive>(step.primitive)) {
    ForEachView(step, [&](const View& view) { note.bytes += BytesOf(view); });
  }
  return note;
}

}  // namespace unified
