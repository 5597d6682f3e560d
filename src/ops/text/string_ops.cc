// Ops that write, read and join strings.

#include <complex>
#include <cstdint>
#include <string>
#include <string_view>
#include <type_traits>
#include <utility>

#include "absl/strings/str_format.h"
#include "core/op_record.h"
#include "core/shapes.h"
#include "core/status.h"
#include "core/system/classic_locale.h"
#include "ops/elementwise.h"
#include "ops/host_step.h"
#include "ops/text/read_element.h"
#include "ops/working_memory.h"

namespace unified {
namespace {

bool HasFraction(DType dtype) { return IsFloating(dtype) || IsComplex(dtype); }

absl::Status AsStringShapes(ShapeContext& c) {
  // Keeps a short attribute from asking for gigabytes an element.
  constexpr int64_t kMostCharacters = 1 << 20;
  for (const std::string_view name : {"width", "precision"}) {
    if (c.attr<int64_t>(name) > kMostCharacters) {
      return InvalidArgument(name, " must be at most ", kMostCharacters,
                             ", but is ", c.attr<int64_t>(name));
    }
  }
  const auto& fill = c.attr<std::string>("fill");
  if (fill.size() > 1 || fill.find_first_not_of(" +-0#") == 0) {
    return InvalidArgument(
        "fill must be empty or one of ' ', '+', '-', '0' and '#', but is ",
        Quoted(fill));
  }
  const bool scientific = c.attr<bool>("scientific");
  const bool shortest = c.attr<bool>("shortest");
  if (scientific && shortest) {
    return InvalidArgument("scientific and shortest cannot both be true");
  }
  const DType dtype = c.attr<DType>("T");
  if (!HasFraction(dtype) && dtype != kString &&
      (scientific || shortest || c.attr<int64_t>("precision") >= 0)) {
    return InvalidArgument(
        "precision, scientific and shortest do not apply to ", dtype);
  }
  return UnchangedShape(c);
}

// The attributes in printf's notation, where "fill" is a flag.
std::string Conversion(const OpContext& op, DType dtype) {
  std::string text = "%" + op.attr<std::string>("fill");
  if (const int64_t width = op.attr<int64_t>("width"); width > 0) {
    text += std::to_string(width);
  }
  if (dtype == kString) return text + "s";
  if (IsInteger(dtype)) return text + (IsSignedInteger(dtype) ? "d" : "u");
  if (const int64_t precision = op.attr<int64_t>("precision"); precision >= 0) {
    text += "." + std::to_string(precision);
  }
  text += op.attr<bool>("scientific") ? 'e'
          : op.attr<bool>("shortest") ? 'g'
                                      : 'f';
  return IsComplex(dtype) ? Cat("(", text, ",", text, ")") : text;
}

template <typename T>
absl::Status Print(const KernelContext& c, Array& result) {
  const std::string conversion = Conversion(c, kDTypeOf<T>);
  // Abseil leaves very large and very small numbers to snprintf.
  const ClassicLocale classic;
  const absl::UntypedFormatSpec format(conversion);
  std::string* next = result.mutable_values<std::string>().data();
  TextMeter meter;
  for (const T& x : c.input(0).values<T>()) {
    bool printed = true;
    if constexpr (std::is_same_v<T, bool>) {
      *next = x ? "true" : "false";
    } else if constexpr (IsComplex(kDTypeOf<T>)) {
      printed = absl::FormatUntyped(
          next, format, {absl::FormatArg(x.real()), absl::FormatArg(x.imag())});
    } else {
      printed = absl::FormatUntyped(next, format, {absl::FormatArg(x)});
    }
    if (!printed) return Internal("cannot print with ", Quoted(conversion));
    UNIFIED_RETURN_IF_ERROR(meter.Add(1, next++->size()));
  }
  return absl::OkStatus();
}

template <typename T>
absl::Status LowerToPrint(Lowering& c) {
  return c.Return(OnHost<Print<T>>(c, {c.Cast(c.input(0), kDTypeOf<T>)},
                                   kString, c.output_dims(), c.attrs()));
}

absl::Status LowerAsString(Lowering& c) {
  const DType dtype = c.input(0).dtype;
  if (IsSignedInteger(dtype)) return LowerToPrint<int64_t>(c);
  if (IsUnsignedInteger(dtype)) return LowerToPrint<uint64_t>(c);
  if (IsFloating(dtype)) return LowerToPrint<double>(c);
  if (IsComplex(dtype)) return LowerToPrint<std::complex<double>>(c);
  return dtype == kBool ? LowerToPrint<bool>(c) : LowerToPrint<std::string>(c);
}

absl::Status Parse(const KernelContext& c, Array& result) {
  int64_t i = 0;
  for (const std::string& text : c.input(0).values<std::string>()) {
    UNIFIED_RETURN_IF_ERROR(ReadElement(text, result, i++));
  }
  return absl::OkStatus();
}

// Scalars go with any shape.
absl::Status JoinShapes(ShapeContext& c) {
  Shape shape = Shape::Unknown();
  bool all_scalars = true;
  for (int i = 0; i < c.num_inputs(); ++i) {
    if (c.shape(i).rank() == 0) continue;
    all_scalars = false;
    UNIFIED_ASSIGN_OR_RETURN(shape, MergeShapes(shape, c.shape(i)));
  }
  c.set_output(0, all_scalars ? Shape() : shape);
  return absl::OkStatus();
}

absl::Status JoinStrings(KernelContext& c) {
  Shape shape;
  for (const Array& input : c.inputs()) {
    if (input.shape().rank() > 0) shape = input.shape();
  }
  UNIFIED_ASSIGN_OR_RETURN(Array result, Array::Allocate(kString, shape));
  const absl::Span<std::string> joined = result.mutable_values<std::string>();
  std::string_view separator;
  TextMeter meter;
  for (const Array& input : c.inputs()) {
    const absl::Span<const std::string> parts = input.values<std::string>();
    size_t size = 0;
    for (const std::string& part : parts)
      size += separator.size() + part.size();
    UNIFIED_RETURN_IF_ERROR(
        meter.Add(parts.size() == 1 ? joined.size() : 1, size));
    for (size_t i = 0; i < joined.size(); ++i) {
      joined[i].append(separator).append(parts[parts.size() == 1 ? 0 : i]);
    }
    separator = c.attr<std::string>("separator");
  }
  c.set_output(0, std::move(result));
  return absl::OkStatus();
}

const OpFamily kStringOps([](OpRegistry& ops) {
  ops.Add("AsString", "Prints each element, as printf does.")
      .Attrs({"T: {number, bool, string}", "precision: int = -1",
              "scientific: bool = false", "shortest: bool = false",
              "width: int = -1", "fill: string = ''"})
      .Inputs({"input: T"})
      .Outputs({"output: string"})
      .Shapes(AsStringShapes)
      .Lower(LowerAsString);
  ops.Add("StringToNumber", "Reads each string as a number.")
      .Attrs(
          {"out_type: {float, double, int32, int64, uint32, uint64} = float"})
      .Inputs({"string_tensor: string"})
      .Outputs({"output: out_type"})
      .Shapes(UnchangedShape)
      .Lower(LowerToHost<Parse>);
  ops.Add("StringJoin", "Joins the corresponding strings of the inputs.")
      .Attrs({"N: int >= 0", "separator: string = ''"})
      .Inputs({"inputs: N * string"})
      .Outputs({"output: string"})
      .Shapes(JoinShapes)
      .Kernel(JoinStrings);
});

}  // namespace
}  // namespace unified
