// The part of Composer that draws new calls.

#include <algorithm>
#include <array>
#include <string>
#include <utility>
#include <vector>

#include "core/dtypes.h"
#include "core/object.h"
#include "core/ref_types.h"
#include "tests/fuzz/op/composer.h"
#include "unified_api/error.h"

namespace unified::fuzz {
namespace {

using Kind = AttrValue::Kind;

template <typename Draw>
auto ListOf(int64_t length, const Draw& draw) {
  std::vector<decltype(draw())> items;
  while (std::ssize(items) < length) items.push_back(draw());
  return items;
}

bool IsLength(const OpSignature& signature, const std::string& attr) {
  return std::ranges::count(signature.inputs, attr, &ArgSpec::number_attr) +
             std::ranges::count(signature.outputs, attr,
                                &ArgSpec::number_attr) >
         0;
}

// The ops whose first output could be `input`, and that take nothing like it.
std::vector<const OpRecord*> MakersOf(const ArgSpec& input, bool of_that_name) {
  const auto is_alike = [&](const ArgSpec& arg) {
    return arg.dtype == input.dtype &&
           (!of_that_name || arg.name == input.name);
  };
  std::vector<const OpRecord*> makers;
  for (const OpRecord* op : OpRegistry::Global().records()) {
    const OpSignature& signature = op->signature;
    if (!signature.outputs.empty() && is_alike(signature.outputs[0]) &&
        std::ranges::none_of(signature.inputs, is_alike)) {
      makers.push_back(op);
    }
  }
  return makers;
}

}  // namespace

Composer::Composer(Script& script, ValueDice& dice)
    : script_(script),
      dice_(dice),
      dtype_(dice.Type()),
      dims_(dice.Sizes()),
      length_(dice.OneIn(2) ? 1 : dice.Below(4)) {}

DType Composer::DrawType(const AttrSpec& spec) {
  const std::vector<DType>& allowed = spec.allowed_types;
  const bool may_share =
      allowed.empty() || std::ranges::count(allowed, dtype_) > 0;
  if (may_share && !dice_.OneIn(4)) return dtype_;
  return allowed.empty() ? dice_.Type() : dice_.Among(allowed);
}

Shape Composer::DrawShape() {
  if (dice_.OneIn(4)) return dice_.OneIn(2) ? Shape::Unknown() : Shape();
  Dims dims = dice_.IsHostile() ? dice_.Changed(dims_) : dims_;
  if (!dims.empty() && dice_.OneIn(4)) dice_.Among(dims) = kAny;
  return Shape(std::move(dims));
}

AttrValue Composer::DrawAttr(const AttrSpec& spec) {
  const int64_t least = spec.minimum.value_or(0);
  const int64_t length =
      std::max(least, dice_.OneIn(8) ? dice_.Below(4) : length_);
  const auto text = [&] {
    return spec.allowed_strings.empty() ? dice_.Text()
                                        : dice_.Among(spec.allowed_strings);
  };
  const auto real = [&] { return static_cast<float>(dice_.Real()); };
  const auto function = [&] {
    return FunctionAttr{dice_.OneIn(8) ? "" : spec.name};
  };
  switch (spec.kind) {
    case Kind::kString:
      return text();
    case Kind::kInt:
      return dice_.IsHostile() ? dice_.HostileInt() : least + dice_.Below(4);
    case Kind::kFloat:
      return real();
    case Kind::kType:
      return DrawType(spec);
    case Kind::kShape:
      return DrawShape();
    case Kind::kTensor:
      return dice_.Elements(dtype_);
    case Kind::kFunction:
      return function();
    case Kind::kStringList:
      return ListOf(length, text);
    case Kind::kIntList:
      // Most are strides and the like, with a number for each axis of an image.
      return ListOf(dice_.OneIn(4) ? length : std::max<int64_t>(least, 4),
                    [&] { return dice_.OneIn(6) ? dice_.Int() : 1; });
    case Kind::kFloatList:
      return ListOf(length, real);
    case Kind::kTypeList:
      return ListOf(length, [&] { return DrawType(spec); });
    case Kind::kShapeList:
      return ListOf(length, [&] { return DrawShape(); });
    case Kind::kFunctionList:
      return ListOf(length, function);
    default:
      return dice_.OneIn(2);
  }
}

Argument Composer::DrawLiteral(DType dtype) {
  const auto size = [&] {
    return dims_.empty() || dice_.OneIn(4) ? dice_.Size() : dice_.Among(dims_);
  };
  const int64_t rank = std::ssize(dims_);
  const std::array<Dims, 10> choices = {{dims_,
                                         dims_,
                                         dims_,
                                         {},
                                         {},
                                         {},
                                         {size()},
                                         {size()},
                                         {rank},
                                         {size(), size()}}};
  Argument literal = {.elements = dice_.Elements(dtype),
                      .dims = dice_.Among(choices),
                      .known = static_cast<Known>(dice_.Below(kNumKnowns))};
  if (dice_.IsHostile()) literal.dims = dice_.Changed(literal.dims);
  return literal;
}

std::optional<Argument> Composer::FindOutput(DType dtype, int count) {
  std::vector<Argument> found;
  for (int i = 0; i < count; ++i) {
    const Call& call = script_.calls[i];
    const DTypeList dtypes =
        ArgTypes(call.op->signature.outputs, call.attrs).value_or(DTypeList());
    for (int j = 0; j < std::min<int64_t>(std::ssize(dtypes), 16); ++j) {
      if (WithoutRef(dtypes[j]) == dtype || dtypes[j] == dtype)
        found.push_back({i, j});
    }
  }
  if (found.empty()) return std::nullopt;
  return dice_.Among(found);
}

Argument Composer::AddVariable(DType handle) {
  const bool is_ref = IsRefDType(handle);
  const DType dtype = is_ref ? WithoutRef(handle) : dtype_;
  const Argument value = {.elements = dice_.Elements(dtype), .dims = dims_};
  return AppendVariable(script_, dtype, value, is_ref);
}

Argument Composer::DrawArgument(const ArgSpec& input, DType dtype,
                                bool is_first) {
  const int count = static_cast<int>(script_.calls.size());
  // Some handles of TensorFlow 1 are strings.
  const bool is_handle = IsObjectType(dtype) || IsRefDType(dtype) ||
                         input.name.ends_with("handle");
  const bool has_room = count + 3 <= Script::kMostCalls;

  if (!has_room || (is_handle && is_first) != dice_.OneIn(8)) {
    if (auto output = FindOutput(dtype, count)) return *std::move(output);
  }
  if (!is_handle || !has_room) return DrawLiteral(dtype);
  std::vector<const OpRecord*> makers;
  if (input.name.ends_with("handle"))
    makers = MakersOf(input, /*of_that_name=*/true);
  if (makers.empty() || dice_.IsHostile()) {
    if (dtype != kVariant && dtype != kString && !dice_.IsHostile())
      return AddVariable(dtype);
    makers = MakersOf({.dtype = dtype}, /*of_that_name=*/false);
  }
  if (makers.empty()) return DrawLiteral(dtype);
  AddCall(*dice_.Among(makers));
  return {static_cast<int>(script_.calls.size()) - 1};
}

void Composer::AddCall(const OpRecord& op) {
  const OpSignature& signature = op.signature;
  Call call = {&op};
  for (const AttrSpec& spec : signature.attrs) {
    if (IsLength(signature, spec.name)) {
      call.attrs.Set(spec.name, std::max(length_, spec.minimum.value_or(0)));
    } else if (spec.default_value && spec.kind != Kind::kTypeList &&
               !dice_.OneIn(5)) {
      call.attrs.Set(spec.name, *spec.default_value);
    } else {
      call.attrs.Set(spec.name, DrawAttr(spec));
    }
  }
  // So that a variable holds what the op works on.
  const auto type =
      std::ranges::find(signature.attrs, Kind::kType, &AttrSpec::kind);
  if (type != signature.attrs.end())
    dtype_ = *call.attrs.FindAs<DType>(type->name);
  for (const ArgSpec& input : signature.inputs) {
    for (const DType dtype : OrThrow(ArgTypes({&input, 1}, call.attrs))) {
      call.arguments.push_back(
          DrawArgument(input, dtype, call.arguments.empty()));
    }
  }
  script_.calls.push_back(std::move(call));
}

void Composer::Redraw() {
  Call& call = script_.calls.back();
  const std::vector<AttrSpec>& specs = call.op->signature.attrs;
  if (!specs.empty() && (call.arguments.empty() || dice_.OneIn(4))) {
    const AttrSpec& spec = dice_.Among(specs);
    if (spec.kind == Kind::kType || spec.kind == Kind::kTypeList ||
        IsLength(call.op->signature, spec.name)) {
      return;
    }
    call.attrs.Set(spec.name, DrawAttr(spec));
  } else if (!call.arguments.empty()) {
    Argument& argument = dice_.Among(call.arguments);
    if (argument.is_literal())
      argument = DrawLiteral(argument.elements.dtype());
  }
}

}  // namespace unified::fuzz
