#include "unified_api/testing.h"

#include <cmath>
#include <complex>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <ostream>
#include <string>
#include <type_traits>
#include <utility>
#include <vector>

#include "absl/cleanup/cleanup.h"
#include "core/array_printing.h"
#include "core/dtypes.h"
#include "core/exceptions.h"
#include "core/status.h"
#include "core/system/float_mode.h"
#include "runtime/captured_variables.h"
#include "unified_api/casting.h"
#include "unified_api/error.h"
#include "unified_api/function.h"

namespace unified {
namespace {

using Tensors = std::vector<Tensor>;
using Complex = std::complex<double>;

bool Identical(double a, double b) {
  return (std::isnan(a) && std::isnan(b)) ||
         (a == b && std::signbit(a) == std::signbit(b));
}

bool Agree(Complex actual, Complex expected,
           const std::optional<Tolerance>& tolerance) {
  if (Identical(actual.real(), expected.real()) &&
      Identical(actual.imag(), expected.imag())) {
    return true;
  }
  const double magnitude = std::abs(expected);
  return tolerance && std::isfinite(magnitude) &&
         std::abs(actual - expected) <=
             tolerance->absolute + tolerance->relative * magnitude;
}

// Widening a number to Complex keeps its value and the sign of a zero.
template <typename T>
bool ElementsAgree(const T& actual, const T& expected,
                   const std::optional<Tolerance>& tolerance) {
  if constexpr (kDTypeOf<T> == kHalf || kDTypeOf<T> == kBFloat16) {
    return Agree(static_cast<float>(actual), static_cast<float>(expected),
                 tolerance);
  } else if constexpr (IsFloating(kDTypeOf<T>) || IsComplex(kDTypeOf<T>)) {
    return Agree(actual, expected, tolerance);
  } else {
    return actual == expected;
  }
}

// The position of the first element that differs, or their number if none does.
int64_t FirstDifference(const Array& actual, const Array& expected,
                        const std::optional<Tolerance>& tolerance) {
  int64_t position = 0;
  VisitDType(actual.dtype(), [&]<typename T>(std::type_identity<T>) {
    const absl::Span<const T> got = actual.values<T>();
    const absl::Span<const T> wanted = expected.values<T>();
    while (position < std::ssize(got) &&
           ElementsAgree(got[position], wanted[position], tolerance)) {
      ++position;
    }
  });
  return position;
}

std::string IndexText(const Shape& shape, int64_t position) {
  Dims index(shape.rank());
  for (int axis = shape.rank() - 1; axis >= 0; --axis) {
    index[axis] = position % shape[axis];
    position /= shape[axis];
  }
  return Cat("[", Join(index, ","), "]");
}

std::string ElementAt(const Array& array, int64_t position) {
  const auto* bytes = static_cast<const std::byte*>(array.data());
  return FormatElements(OrThrow(Array::CopyOf(
      array.dtype(), bytes + position * ElementSize(array.dtype()), 1, {})));
}

absl::Status CompareArrays(const Array& actual, const Array& expected,
                           const std::optional<Tolerance>& tolerance) {
  const DefaultFloatMode float_mode;
  if (actual.dtype() != expected.dtype() ||
      actual.shape() != expected.shape()) {
    return FailedPrecondition("got ", actual.dtype(), actual.shape(),
                              ", but wanted ", expected.dtype(),
                              expected.shape());
  }
  // Resources and variants have no bits to compare.
  if (IsObjectType(actual.dtype())) return absl::OkStatus();
  const int64_t position = FirstDifference(actual, expected, tolerance);
  if (position == actual.num_elements()) return absl::OkStatus();
  return FailedPrecondition("element ", IndexText(actual.shape(), position),
                            " is ", ElementAt(actual, position),
                            ", but should be ", ElementAt(expected, position));
}

absl::Status Compare(const Tensor& actual, const Tensor& expected,
                     const std::optional<Tolerance>& tolerance) {
  return Try([&] {
    OrThrow(CompareArrays(actual.array(), expected.array(), tolerance));
  });
}

absl::Status CheckAllIdentical(const Tensors& actual, const Tensors& expected) {
  if (actual.size() != expected.size()) {
    return FailedPrecondition("got ", Count(actual.size(), "output"),
                              ", but wanted ", expected.size());
  }
  for (size_t i = 0; i < actual.size(); ++i) {
    UNIFIED_RETURN_IF_ERROR(
        Annotate(CheckIdentical(actual[i], expected[i]), Cat("output ", i)));
  }
  return absl::OkStatus();
}

std::vector<Spec> SpecsFor(RunMode mode, const Tensors& inputs) {
  std::vector<Spec> specs;
  for (const Tensor& input : inputs) {
    Spec& spec = specs.emplace_back(
        Spec{input.dtype(), input.shape(), Cat("input_", specs.size())});
    if (mode == RunMode::kUnknownSizes)
      spec.shape = Shape::OfRank(input.rank());
    if (mode == RunMode::kUnknownRanks) spec.shape = Shape::Unknown();
  }
  return specs;
}

Function ExportAndImport(const Function& function) {
  ImportOptions options;
  for (const Spec& spec : function.inputs()) {
    options.inputs.push_back(spec.name);
  }
  for (const Spec& spec : function.outputs()) {
    options.outputs.push_back(spec.name);
  }
  return Function::FromGraphDef(function.ToGraphDef(), options);
}

Tensors CallAndCheckSpecs(const Function& function, const Tensors& inputs) {
  Tensors results = function.Call(inputs, {});
  for (size_t i = 0; i < results.size(); ++i) {
    const Spec& inferred = function.outputs()[i];
    if (results[i].dtype() != inferred.dtype ||
        !results[i].shape().Refines(inferred.shape)) {
      OrThrow(FailedPrecondition("output ", i, " is ", results[i].dtype(),
                                 results[i].shape(), ", but was inferred as ",
                                 inferred.dtype, inferred.shape));
    }
  }
  return results;
}

Tensors Run(RunMode mode, internal::FlatBody model, const Tensors& inputs) {
  if (mode == RunMode::kEager) return model(inputs);
  if (mode == RunMode::kConstantInputs) {
    return CallAndCheckSpecs(Trace("model", [&] { return model(inputs); }), {});
  }
  const Function traced =
      internal::TraceFlat("model", model, SpecsFor(mode, inputs), {});
  if (mode != RunMode::kExported) return CallAndCheckSpecs(traced, inputs);
  const Function imported = ExportAndImport(traced);
  // The imported function has variables of its own, in the same order.
  const absl::Cleanup hand_back = [&] {
    CapturedVariables(traced).Set(CapturedVariables(imported).Values());
  };
  Tensors results = CallAndCheckSpecs(imported, inputs);
  // Asked for no outputs, the importer picks some by itself.
  if (traced.outputs().empty()) results.clear();
  return results;
}

}  // namespace

std::ostream& operator<<(std::ostream& out, RunMode mode) {
  switch (mode) {
    case RunMode::kEager:
      return out << "run eagerly";
    case RunMode::kStaticShapes:
      return out << "traced with static shapes";
    case RunMode::kUnknownSizes:
      return out << "traced with unknown sizes";
    case RunMode::kUnknownRanks:
      return out << "traced with unknown ranks";
    case RunMode::kConstantInputs:
      return out << "traced with constant inputs";
    case RunMode::kExported:
      return out << "exported and imported";
  }
  return out << "mode " << static_cast<int>(mode);
}

std::vector<RunMode> ModesFor(Needs needs) {
  std::vector<RunMode> modes = {RunMode::kEager, RunMode::kStaticShapes};
  if (needs != Needs::kSizes) modes.push_back(RunMode::kUnknownSizes);
  if (needs == Needs::kNothing) modes.push_back(RunMode::kUnknownRanks);
  modes.push_back(RunMode::kConstantInputs);
  modes.push_back(RunMode::kExported);
  return modes;
}

absl::StatusOr<Tensors> internal::RunFlatInMode(RunMode mode, FlatBody model,
                                                const Tensors& inputs) try {
  absl::StatusOr<Tensors> results =
      Try([&] { return Run(mode, model, inputs); });
  if (!results.ok()) return Annotate(results.status(), Cat(mode));
  return results;
} catch (...) {
  return StatusOfCurrentException();
}

absl::StatusOr<Tensors> internal::RunFlatInAllModes(FlatBody model,
                                                    const Tensors& inputs,
                                                    Needs needs) try {
  CapturedVariables variables;
  // If this trace fails, so does a mode below, and that is reported.
  Try([&] {
    variables = CapturedVariables(TraceFlat(
        "model", model, SpecsFor(RunMode::kStaticShapes, inputs), {}));
  }).IgnoreError();
  const std::vector<Array> before = variables.Values();
  UNIFIED_ASSIGN_OR_RETURN(Tensors eager,
                           RunFlatInMode(RunMode::kEager, model, inputs));
  const std::vector<Array> after = variables.Values();
  for (const RunMode mode : ModesFor(needs)) {
    if (mode == RunMode::kEager) continue;
    variables.Set(before);
    UNIFIED_ASSIGN_OR_RETURN(const Tensors results,
                             RunFlatInMode(mode, model, inputs));
    UNIFIED_RETURN_IF_ERROR(
        Annotate(CheckAllIdentical(results, eager),
                 Cat(mode, ", the results are not the eager ones")));
    UNIFIED_RETURN_IF_ERROR(
        Annotate(variables.CheckHold(after),
                 Cat(mode, ", the effects are not the eager ones")));
  }
  return eager;
} catch (...) {
  return StatusOfCurrentException();
}

absl::Status CheckIdentical(const Tensor& actual, const Tensor& expected) try {
  return Compare(actual, expected, std::nullopt);
} catch (...) {
  return StatusOfCurrentException();
}

absl::Status CheckClose(const Tensor& actual, const Tensor& expected,
                        Tolerance tolerance) try {
  return Compare(actual, expected, tolerance);
} catch (...) {
  return StatusOfCurrentException();
}

}  // namespace unified
