// Ops that act on whether elements are true. Both run on the host.

#include <algorithm>
#include <cmath>
#include <concepts>
#include <cstdint>
#include <limits>
#include <string>
#include <type_traits>
#include <utility>

#include "core/dtypes.h"
#include "core/file_access.h"
#include "core/op_record.h"
#include "core/shape_inference.h"
#include "core/status.h"
#include "ops/int_inputs.h"

namespace unified {
namespace {

// A denormal counts as zero, as it does in every kernel.
template <typename T>
bool IsNonzero(const T& x) {
  if constexpr (std::floating_point<T>) {
    return std::isnan(x) || std::abs(x) >= std::numeric_limits<T>::min();
  } else if constexpr (IsFloating(kDTypeOf<T>)) {
    return IsNonzero(static_cast<float>(x));
  } else if constexpr (IsComplex(kDTypeOf<T>)) {
    return IsNonzero(x.real()) || IsNonzero(x.imag());
  } else {
    return x != T();
  }
}

template <typename T>
absl::StatusOr<Array> NonzeroIndices(const Array& input) {
  const absl::Span<const T> elements = input.values<T>();
  const Shape& shape = input.shape();
  const int64_t count = std::ranges::count_if(elements, IsNonzero<T>);
  UNIFIED_ASSIGN_OR_RETURN(Array indices,
                           Array::Allocate(kInt64, {count, shape.rank()}));
  int64_t* row = indices.mutable_values<int64_t>().data();
  Dims index(shape.rank(), 0);
  for (const T& element : elements) {
    if (IsNonzero(element)) row = std::ranges::copy(index, row).out;
    int axis = shape.rank() - 1;
    while (++index[axis] == shape[axis] && axis > 0) index[axis--] = 0;
  }
  return indices;
}

absl::Status WhereShapes(ShapeContext& c) {
  if (c.shape(0).rank() == 0) {
    return InvalidArgument("the input must have an axis, but is a scalar");
  }
  c.set_output(0, {kAny, c.shape(0).rank()});
  return absl::OkStatus();
}

absl::Status WhereKernel(KernelContext& c) {
  absl::StatusOr<Array> indices;
  VisitDType(c.input(0).dtype(), [&]<typename T>(std::type_identity<T>) {
    indices = NonzeroIndices<T>(c.input(0));
  });
  if (indices.ok()) c.set_output(0, *indices);
  return indices.status();
}

template <typename T>
std::string ElementText(const T& x) {
  if constexpr (std::same_as<T, bool>) {
    return x ? "true" : "false";
  } else if constexpr (std::integral<T>) {
    return std::to_string(x);
  } else if constexpr (kDTypeOf<T> == kHalf || kDTypeOf<T> == kBFloat16) {
    return Cat(static_cast<float>(x));
  } else {
    return Cat(x);
  }
}

// Appends the first `limit` elements in brackets; a negative limit means all.
// The data cannot make the message much longer than a megabyte.
void AppendSummary(const Array& array, int64_t limit, std::string& text) {
  constexpr size_t kLongestMessage = 1 << 20;
  const int64_t count = array.num_elements();
  const int64_t wanted = limit < 0 ? count : std::min(count, limit);
  int64_t shown = 0;
  text += " [";
  VisitDType(array.dtype(), [&]<typename T>(std::type_identity<T>) {
    for (; shown < wanted && text.size() < kLongestMessage; ++shown) {
      if (shown > 0) text += ' ';
      text.append(ElementText(array.values<T>()[shown]), 0, kLongestMessage);
    }
  });
  text += shown < count ? "...]" : "]";
}

absl::Status AssertKernel(KernelContext& c) {
  if (c.attrs().Find(kFeedsPathsAttr) != nullptr) FedPaths::Add(c.inputs());
  if (c.input(0).values<bool>()[0]) return absl::OkStatus();
  std::string message = "assertion failed:";
  for (const Array& datum : c.inputs().subspan(1)) {
    AppendSummary(datum, c.attr<int64_t>("summarize"), message);
  }
  return InvalidArgument(message);
}

const OpFamily kConditionOps([](OpRegistry& ops) {
  ops.Add("Where", "The indices of the elements that are not zero, one a row.")
      .Attrs({"T: {number, bool} = bool"})
      .Inputs({"input: T"})
      .Outputs({"index: int64"})
      .Shapes(WhereShapes)
      .Kernel(WhereKernel);
  ops.Add("Assert", "Fails, and shows the data, unless the condition holds.")
      .Attrs({"T: list(type) >= 1", "summarize: int = 3"})
      .Inputs({"condition: bool", "data: T"})
      .Stateful()
      .Shapes(
          [](ShapeContext& c) { return CheckScalar(c, 0, "the condition"); })
      .Kernel(AssertKernel);
});

}  // namespace
}  // namespace unified
