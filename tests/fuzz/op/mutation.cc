// The part of Composer that changes the calls that a script has.

#include <algorithm>
#include <string>
#include <utility>
#include <vector>

#include "ops/old_ops.h"
#include "tests/fuzz/op/composer.h"

namespace unified::fuzz {
namespace {

std::vector<Argument*> LiteralsOf(absl::Span<Call> calls) {
  std::vector<Argument*> literals;
  for (Call& call : calls) {
    for (Argument& argument : call.arguments) {
      if (argument.is_literal()) literals.push_back(&argument);
    }
  }
  return literals;
}

// Changes, removes or repeats one item of a list that is not empty.
template <typename T, typename Change>
std::vector<T> ChangedList(ValueDice& dice, std::vector<T> items,
                           const Change& change) {
  const auto item = items.begin() + dice.Below(std::ssize(items));
  if (dice.OneIn(8)) {
    items.erase(item);
  } else if (dice.OneIn(8)) {
    items.push_back(T(*item));
  } else {
    *item = change(*item);
  }
  return items;
}

template <typename Predicate>
std::vector<const OpRecord*> OpsFor(const Predicate& holds) {
  std::vector<const OpRecord*> ops;
  for (const OpRecord* op : OpRegistry::Global().records()) {
    if (holds(*op)) ops.push_back(op);
  }
  return ops;
}

// Gives `literal` elements of its own, one for each position if those are few.
void SpellOut(Argument& literal) {
  constexpr int64_t kMostElements = 64;
  const int64_t count = Shape(literal.dims).num_elements();
  literal.elements =
      Repeated(literal.elements, {count > 0 && count <= kMostElements
                                      ? count
                                      : literal.elements.num_elements()});
}

}  // namespace

AttrValue Composer::Changed(const AttrSpec& spec, const AttrValue& value) {
  const auto change = [&](const auto& item) { return dice_.Changed(item); };
  const auto change_shape = [&](const Shape& shape) {
    return Shape(dice_.Changed(shape.dims()));
  };
  if (const auto* number = value.get_if<int64_t>()) return change(*number);
  if (!spec.allowed_strings.empty() || value.list_size() == 0 ||
      dice_.OneIn(6)) {
    return DrawAttr(spec);
  }
  if (const auto* text = value.get_if<std::string>()) return change(*text);
  if (const auto* shape = value.get_if<Shape>()) return change_shape(*shape);
  if (const auto* numbers = value.get_if<std::vector<int64_t>>()) {
    return ChangedList(dice_, *numbers, change);
  }
  if (const auto* texts = value.get_if<std::vector<std::string>>()) {
    return ChangedList(dice_, *texts, change);
  }
  if (const auto* shapes = value.get_if<std::vector<Shape>>()) {
    return ChangedList(dice_, *shapes, change_shape);
  }
  return DrawAttr(spec);
}

void Composer::ChangeAttr(Call& call) {
  if (call.op->signature.attrs.empty()) return;
  const AttrSpec& spec = dice_.Among(call.op->signature.attrs);
  if (spec.kind == AttrValue::Kind::kType && !dice_.OneIn(4)) {
    return ChangeTypeEverywhere(call);
  }
  const AttrValue* value = call.attrs.Find(spec.name);
  call.attrs.Set(spec.name,
                 value != nullptr ? Changed(spec, *value) : DrawAttr(spec));
}

void Composer::ChangeLiteral(Argument& literal) {
  const int64_t choice = dice_.Below(16);
  if (choice < 9) {
    SpellOut(literal);
    dice_.ChangeElement(literal.elements,
                        dice_.Below(literal.elements.num_elements()));
  } else if (choice < 13) {
    literal.dims = dice_.Changed(literal.dims);
  } else if (choice < 15) {
    literal.known = static_cast<Known>(dice_.Below(kNumKnowns));
  } else {
    literal.is_broadcast = !literal.is_broadcast;
    if (literal.is_broadcast && !literal.dims.empty()) {
      dice_.Among(literal.dims) = dice_.HugeSize();
    }
  }
}

// Sizes that are equal mostly have to be, and may also be among the values.
void Composer::ChangeSizeEverywhere(bool of_last_call) {
  const absl::Span<Call> calls = absl::MakeSpan(script_.calls);
  const std::vector<Argument*> literals =
      LiteralsOf(of_last_call ? calls.last(1) : calls);
  if (literals.empty()) return;
  const auto replace = [&](int64_t from, int64_t to) {
    const bool in_values = dice_.OneIn(2);
    for (Argument* literal : literals) {
      // The length of a short list of integers is mostly a rank.
      const bool is_list =
          IsInteger(literal->elements.dtype()) && literal->dims.size() <= 1;
      if (!is_list || !in_values) {
        std::ranges::replace(literal->dims, from, to);
        continue;
      }
      SpellOut(*literal);
      for (int64_t i = 0; i < literal->elements.num_elements(); ++i) {
        if (IntAt(literal->elements, i) == from)
          SetIntAt(literal->elements, i, to);
      }
    }
  };
  const Dims dims = dice_.Among(literals)->dims;
  if (dims.empty()) return;
  const int64_t choice = dice_.Below(8);
  if (choice < 5) return replace(dice_.Among(dims), dice_.Size());
  replace(dice_.Among(dims), dice_.HugeSize());
  if (choice < 7) return replace(dice_.Among(dims), 0);
  for (Argument* literal : literals) {
    literal->is_broadcast |= Shape(literal->dims).num_elements() >= (1 << 15);
  }
}

void Composer::ChangeTypeEverywhere(const Call& call) {
  std::vector<const AttrSpec*> specs;
  for (const AttrSpec& spec : call.op->signature.attrs) {
    if (call.attrs.FindAs<DType>(spec.name) != nullptr) specs.push_back(&spec);
  }
  if (specs.empty()) return;
  const AttrSpec& chosen = *dice_.Among(specs);
  const DType from = *call.attrs.FindAs<DType>(chosen.name);
  const DType to = DrawType(chosen);
  for (Call& other : script_.calls) {
    const OpSignature& signature = other.op->signature;
    for (const AttrSpec& spec : signature.attrs) {
      const DType* dtype = other.attrs.FindAs<DType>(spec.name);
      if (dtype != nullptr && *dtype == from && CheckAttr(spec, to).ok()) {
        other.attrs.Set(spec.name, to);
      }
    }
    const DTypeList wanted =
        ArgTypes(signature.inputs, other.attrs).value_or(DTypeList());
    for (size_t i = 0; i < std::min(wanted.size(), other.arguments.size());
         ++i) {
      Array& elements = other.arguments[i].elements;
      if (wanted[i] != to || elements.dtype() != from) continue;
      const Array old = std::exchange(elements, dice_.Elements(to));
      if (!IsInteger(from) || !IsInteger(to)) continue;
      elements = Repeated(elements, old.shape().dims());
      for (int64_t j = 0; j < old.num_elements(); ++j)
        SetIntAt(elements, j, IntAt(old, j));
    }
  }
}

// Ops with the same inputs are mostly relatives, and take the same arguments.
void Composer::ChangeOp(Call& call) {
  const std::vector<ArgSpec>& inputs = call.op->signature.inputs;
  const std::vector<const OpRecord*> relatives =
      OpsFor([&](const OpRecord& op) {
        return std::ranges::equal(op.signature.inputs, inputs, {},
                                  &ArgSpec::name, &ArgSpec::name);
      });
  call.op = dice_.Among(relatives);
  for (const AttrSpec& spec : call.op->signature.attrs) {
    if (call.attrs.Find(spec.name) != nullptr) continue;
    call.attrs.Set(spec.name,
                   spec.default_value ? *spec.default_value : DrawAttr(spec));
  }
}

// Turns the script into one of TensorFlow 1, as far as its ops have twins.
void Composer::UseOldOps() {
  for (Call& call : script_.calls) {
    const std::vector<const OpRecord*> twins = OpsFor([&](const OpRecord& op) {
      return IsOldOp(op) && TwinOf(op) == call.op;
    });
    if (twins.empty()) continue;
    call.op = dice_.Among(twins);
    if (const DType* dtype = call.attrs.FindAs<DType>("dtype"))
      call.attrs.Set("T", DType{*dtype});
  }
}

// An op with a first input of the same name may work on the same object.
void Composer::AddRelatedCall(const OpRecord& op) {
  const std::vector<ArgSpec>& inputs = op.signature.inputs;
  const std::vector<const OpRecord*> related =
      OpsFor([&](const OpRecord& other) {
        const std::vector<ArgSpec>& others = other.signature.inputs;
        return inputs.empty() ||
               (!others.empty() && others[0].name == inputs[0].name);
      });
  AddCall(*dice_.Among(related));
}

void Composer::Rewire(int number) {
  Call& call = script_.calls[number];
  const DTypeList wanted =
      ArgTypes(call.op->signature.inputs, call.attrs).value_or(DTypeList());
  if (wanted.empty() || wanted.size() != call.arguments.size()) return;
  const int64_t i = dice_.Below(std::ssize(wanted));
  if (auto output = FindOutput(wanted[i], number))
    call.arguments[i] = *std::move(output);
}

void Composer::RemoveCall(int number) {
  if (script_.calls.size() == 1) return;
  script_.calls.erase(script_.calls.begin() + number);
  for (Call& call : script_.calls) {
    for (Argument& argument : call.arguments) {
      if (argument.call == number) argument = DrawLiteral(dtype_);
      if (argument.call > number) --argument.call;
    }
  }
}

void Composer::Splice(const Script& other) {
  const int first = static_cast<int>(script_.calls.size());
  for (Call call : other.calls) {
    for (Argument& argument : call.arguments) {
      if (!argument.is_literal()) argument.call += first;
    }
    script_.calls.push_back(std::move(call));
  }
  Rewire(static_cast<int>(script_.calls.size()) - 1);
}

void Composer::Mutate() {
  const int count = static_cast<int>(script_.calls.size());
  const int number =
      dice_.OneIn(3) ? static_cast<int>(dice_.Below(count)) : count - 1;
  Call& call = script_.calls[number];
  const std::vector<Argument*> literals = LiteralsOf({&call, 1});
  if (!literals.empty()) {
    const Argument& model = *dice_.Among(literals);
    dims_ = model.dims;
    if (dice_.OneIn(2)) dtype_ = model.elements.dtype();
  }
  const int64_t choice = dice_.Below(35);
  if (choice < 12 && !literals.empty())
    return ChangeLiteral(*dice_.Among(literals));
  if (choice < 18) return ChangeAttr(call);
  if (choice < 23) return ChangeSizeEverywhere(/*of_last_call=*/dice_.OneIn(4));
  if (choice < 25) return ChangeOp(call);
  if (choice == 25) return Redraw();
  if (choice == 26) return Rewire(number);
  if (choice == 27) return RemoveCall(number);
  if (choice < 30) {
    script_.options = static_cast<uint8_t>(dice_.Below(256));
    return;
  }
  if (choice == 30) return UseOldOps();
  if (choice < 33) return AddRelatedCall(*call.op);
  if (choice == 33) script_.calls.clear();
  const absl::Span<const OpRecord* const> ops = OpRegistry::Global().records();
  AddCall(*dice_.Among(ops));
}

}  // namespace unified::fuzz
