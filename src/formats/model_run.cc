#include "formats/model_run.h"

#include <algorithm>
#include <cmath>
#include <optional>
#include <random>
#include <utility>
#include <variant>

#include "absl/strings/numbers.h"
#include "absl/strings/str_split.h"
#include "core/quoted_list.h"
#include "core/status.h"
#include "formats/array_files.h"
#include "formats/array_text.h"
#include "formats/conversion.h"
#include "formats/file.h"
#include "formats/folder.h"
#include "formats/model_part.h"
#include "formats/saved_model/model_files.h"

namespace unified {
namespace {

using Note = absl::FunctionRef<void(std::string_view)>;

// What is said of one input: its value, a text that gives the value once its
// dtype is known, or the shape to draw it in.
struct Given {
  std::string name;
  std::variant<Array, std::string, Shape> what;
};

// The array `key` of a file, or else its only one.
Array Member(const std::string& path, std::string_view key, bool is_required) {
  const NamedArrays arrays = OrThrow(LoadArrays(path));
  std::vector<std::string> names;
  for (const auto& [name, array] : arrays) {
    if (name == key) return array;
    names.push_back(name);
  }
  if (arrays.size() == 1 && !is_required) return arrays[0].second;
  throw Error(NotFound(Quoted(path), " has no array ", Quoted(key), "; write ",
                       path, "[NAME] with one of ", QuotedList(names)));
}

void ReadInput(const std::string& argument, std::vector<Given>& given) {
  const size_t equals = argument.find('=');
  if (equals == std::string::npos) {
    if (!Exists(argument) && !HasArrayEnding(argument)) {
      throw Error(
          InvalidArgument("--input takes NAME=VALUE or a file of arrays, not ",
                          Quoted(argument)));
    }
    const NamedArrays arrays = OrThrow(LoadArrays(argument));
    for (const auto& [name, array] : arrays) {
      // That is what numpy.savez calls an array without a name.
      given.push_back(
          {arrays.size() == 1 && name == "arr_0" ? "" : name, array});
    }
    return;
  }
  const std::string name = argument.substr(0, equals);
  const std::string value = argument.substr(equals + 1);
  const std::string path = value.substr(0, value.rfind('['));
  if (value.starts_with('@')) {
    const std::string bytes = OrThrow(ReadFile(value.substr(1)));
    given.push_back(
        {name, OrThrow(Array::CopyOf<std::string>({&bytes, 1}, {}))});
  } else if (HasArrayEnding(value)) {
    given.push_back({name, Member(value, name, /*is_required=*/false)});
  } else if (value.ends_with(']') && !value.starts_with('[') &&
             HasArrayEnding(path)) {
    const std::string key =
        value.substr(path.size() + 1, value.size() - path.size() - 2);
    given.push_back({name, Member(path, key, /*is_required=*/true)});
  } else {
    given.push_back({name, value});
  }
}

Given ReadShape(const std::string& argument) {
  const size_t equals = argument.find('=');
  Dims dims;
  const std::string sizes = argument.substr(equals + 1);
  for (const absl::string_view size :
       absl::StrSplit(sizes, absl::ByAnyChar(",x[]() "), absl::SkipEmpty())) {
    if (!absl::SimpleAtoi(size, &dims.emplace_back()) || dims.back() < 0) {
      throw Error(InvalidArgument("--shape takes NAME=SIZE,SIZE,..., not ",
                                  Quoted(argument)));
    }
  }
  return {equals == std::string::npos ? "" : argument.substr(0, equals),
          Shape(dims)};
}

Array FromText(const std::string& text, const Spec& input) {
  if (input.dtype == kString && text.find_first_of("[\"'") != 0) {
    return OrThrow(Array::CopyOf<std::string>({&text, 1}, {}));
  }
  const absl::StatusOr<Array> array =
      ParseArray(text, input.dtype == DType::kInvalid ? kFloat : input.dtype);
  if (array.ok()) return *array;
  if (Exists(text)) return Member(text, input.name, /*is_required=*/false);
  throw Error(Annotate(
      array.status(),
      Cat("the input ", Quoted(input.name), " is ", input.dtype, ", and ",
          Quoted(text.substr(0, 80)), " is neither a file nor such a value")));
}

// Integers are 0 or 1, which serve as indices and as masks; the first is 1, so
// that not all is masked. A single bool is
// most often a switch for training, and the empty string is a valid Example.
absl::StatusOr<Array> Draw(DType dtype, const Shape& shape,
                           std::mt19937_64& bits) {
  if (dtype == kString) return Array::Allocate(dtype, shape);
  const bool is_whole = IsInteger(dtype) || dtype == kBool;
  UNIFIED_ASSIGN_OR_RETURN(Array numbers, Array::Allocate(kFloat, shape));
  for (float& number : numbers.mutable_values<float>()) {
    number = static_cast<float>(bits() >> 40U) * 0x1p-24F;
    if (is_whole)
      number = std::floor(number * (dtype == kUInt8 ? 256.0F : 2.0F));
  }
  if (is_whole && numbers.num_elements() > 0)
    numbers.mutable_values<float>()[0] = 1;
  if (dtype != kBool) return ConvertArray(numbers, dtype);
  UNIFIED_ASSIGN_OR_RETURN(Array flags, Array::Allocate(kBool, shape));
  std::ranges::transform(
      numbers.values<float>(), flags.mutable_values<bool>().begin(),
      [&](float number) { return number > 0 && shape.rank() > 0; });
  return flags;
}

Shape WithOnes(const Shape& shape) {
  Dims dims = shape.dims();
  std::ranges::replace(dims, kAny, 1);
  return Shape(std::move(dims));
}

void CheckFits(const Shape& shape, const Spec& input) {
  if (shape.Refines(input.shape)) return;
  throw Error(InvalidArgument("the input ", Quoted(input.name),
                              " must have the shape ", input.shape, ", not ",
                              shape));
}

Array Converted(const Array& array, const Spec& input, Note note) {
  // One string, such as the bytes of a file, may stand for a batch of one.
  if (array.dtype() == kString && array.shape().rank() == 0 &&
      input.shape.rank() == 1) {
    return Converted(OrThrow(array.Reinterpreted(kString, {1})), input, note);
  }
  CheckFits(array.shape(), input);
  if (input.dtype == array.dtype() || input.dtype == DType::kInvalid)
    return array;
  const std::string subject = Cat("the input ", Quoted(input.name));
  const absl::StatusOr<Array> converted = ConvertArray(array, input.dtype);
  OrThrow(Annotate(converted.status(), Cat(subject, " must be ", input.dtype)));
  note(
      Cat("converted ", subject, " from ", array.dtype(), " to ", input.dtype));
  return *converted;
}

Array ValueOf(const Given& given, const Spec& input, std::mt19937_64& bits,
              Note note) {
  if (const auto* text = std::get_if<std::string>(&given.what)) {
    return Converted(FromText(*text, input), input, note);
  }
  if (const auto* array = std::get_if<Array>(&given.what)) {
    return Converted(*array, input, note);
  }
  const auto& shape = std::get<Shape>(given.what);
  CheckFits(shape, input);
  const absl::StatusOr<Array> drawn = Draw(input.dtype, shape, bits);
  OrThrow(Annotate(drawn.status(),
                   Cat("cannot draw the input ", Quoted(input.name))));
  note(Cat("drew the input ", Quoted(input.name), " as ", input.dtype, shape,
           input.shape.has_rank() || shape.rank() > 0
               ? ""
               : "; the model gives no rank, so --shape may be needed"));
  return *drawn;
}

}  // namespace

bool HasArrayEnding(std::string_view path) {
  const std::string ending = EndingOf(path);
  return ending == ".npy" || ending == ".npz" || ending == ".safetensors";
}

NamedArrays BoundCall::Run() const {
  NamedArrays results;
  for (const Tensor& result : function.Call(arguments, SourceLocation())) {
    results.emplace_back(output_names[results.size()], result.array());
  }
  return results;
}

BoundCall BindCall(Model model, const CallRequest& request, Note note) {
  if (const MetaGraph* meta = model.meta();
      meta != nullptr && meta->saver && !meta->variables.empty() &&
      !meta->files->is_saved_model() && !meta->files->has_checkpoint()) {
    note(Cat(Quoted(meta->files->path()), " has no .index file beside it, so ",
             "its variables have no values; name one with --checkpoint"));
  }
  std::vector<Given> given;
  for (const std::string& argument : request.inputs) ReadInput(argument, given);
  for (const std::string& argument : request.shapes)
    given.push_back(ReadShape(argument));
  ImportOptions names = {.outputs = request.outputs};
  for (const Given& input : given) names.inputs.push_back(input.name);
  ModelPart part = SelectPart(std::move(model), names);

  std::vector<std::optional<Given>> by_position(part.inputs.size());
  for (size_t i = 0; i < given.size(); ++i)
    by_position[part.named[i]] = std::move(given[i]);
  std::vector<std::string> missing;
  std::vector<Tensor> arguments;
  std::mt19937_64 bits(request.seed);
  for (size_t i = 0; i < part.inputs.size(); ++i) {
    const ModelTensor& input = part.inputs[i];
    if (by_position[i]) {
      arguments.emplace_back(ValueOf(*by_position[i], input.spec, bits, note));
    } else if (input.default_value.has_value()) {
      arguments.emplace_back(input.default_value);
    } else if (request.random_inputs) {
      arguments.emplace_back(
          ValueOf({"", WithOnes(input.spec.shape)}, input.spec, bits, note));
    } else {
      missing.push_back(Quoted(input.spec.name));
    }
  }
  if (!missing.empty()) {
    throw Error(InvalidArgument("no value was given for ", Join(missing), "; ",
                                ListInputs(part.declared)));
  }
  return {std::move(part.function), std::move(arguments),
          std::move(part.output_names)};
}

}  // namespace unified
