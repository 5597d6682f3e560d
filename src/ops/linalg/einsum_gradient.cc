// An input's gradient is the Einsum of the output's gradient and the other
// input. The way to it depends on the equation alone, so that its bits do not
// depend on what a trace knows of the shapes.

#include "ops/linalg/einsum_gradient.h"

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "core/status.h"
#include "ops/chain_rule.h"
#include "ops/linalg/einsum_equation.h"
#include "unified_api/ops/matmul.h"
#include "unified_api/ops/reduction.h"
#include "unified_api/ops/shape_vectors.h"
#include "unified_api/ops/shaping.h"
#include "unified_api/ops/slicing.h"

namespace unified {
namespace {

struct Factor {
  Tensor value;
  Subscripts subscripts;
};

bool Has(std::string_view labels, char label) {
  return labels.find(label) != std::string_view::npos;
}

std::string Text(const Subscripts& subscripts) {
  std::string text = subscripts.labels;
  if (subscripts.ellipsis) text.insert(*subscripts.ellipsis, "...");
  return text;
}

Tensor Contract(const std::vector<Factor>& factors, const std::string& result) {
  const std::string first = Text(factors[0].subscripts);
  if (factors.size() == 1) {
    return Einsum(first + "->" + result, factors[0].value);
  }
  return Einsum(first + "," + Text(factors[1].subscripts) + "->" + result,
                factors[0].value, factors[1].value);
}

// The part of `shape` that lies under "...".
Tensor UnnamedSizes(const Tensor& shape, const Subscripts& subscripts) {
  const int begin = subscripts.ellipsis.value_or(0);
  const int end = begin - static_cast<int>(subscripts.labels.size());
  return shape[end == 0 ? Slice(begin, kOpen) : Slice(begin, end)];
}

// The sizes that `shape` gives to some `labels` of `subscripts`.
Tensor NamedSizes(const Tensor& shape, const Subscripts& subscripts,
                  std::string_view labels) {
  const auto count = static_cast<int>(subscripts.labels.size());
  std::vector<Tensor> sizes;
  for (const char label : labels) {
    const auto axis = static_cast<int>(subscripts.labels.find(label));
    const bool is_before = axis < subscripts.ellipsis.value_or(count);
    sizes.push_back(shape[is_before ? axis : axis - count]);
  }
  return sizes.empty() ? Ints().ToTensor() : Stack(sizes);
}

// Merges the axes under "..." into one with `label`. Only a named axis can be
// summed within the product, which saves making one matrix per batch item.
void NameEllipsis(Factor& factor, char label) {
  Subscripts& subscripts = factor.subscripts;
  if (!subscripts.ellipsis) return;
  const int position = *subscripts.ellipsis;
  const std::string_view labels = subscripts.labels;
  const Tensor shape = ShapeOf(factor.value);
  factor.value = Reshape(
      factor.value,
      Concat({NamedSizes(shape, subscripts, labels.substr(0, position)),
              Prod(UnnamedSizes(shape, subscripts), 0, {.keep_dims = true}),
              NamedSizes(shape, subscripts, labels.substr(position))}));
  subscripts.labels.insert(position, 1, label);
  subscripts.ellipsis.reset();
}

char UnusedLabel(std::string_view equation) {
  for (int code = 'A'; code <= 0xFF; ++code) {
    if (!Has(equation, static_cast<char>(code))) return static_cast<char>(code);
  }
  internal::Throw(Unimplemented("the equation ", Quoted(equation),
                                " leaves no label for the axes under '...'"));
}

Tensor InputGradient(const Backward& b, const EinsumEquation& equation, int i) {
  const Subscripts& own = equation.inputs[i];
  std::vector<Factor> factors;
  factors.reserve(2);
  factors.push_back({b.dy(), equation.output});
  if (b.num_inputs() == 2) {
    factors.push_back({ConjIfComplex(b.input(1 - i)), equation.inputs[1 - i]});
  }
  std::string available;
  for (Factor& factor : factors) {
    available += factor.subscripts.labels;
    if (own.ellipsis || !factor.subscripts.ellipsis) continue;
    NameEllipsis(factor, UnusedLabel(b.attr<std::string>("equation")));
  }
  // The op summed over the labels that only this input has.
  std::string shared;
  std::string summed;
  for (const char label : own.labels) {
    std::string& kind = Has(available, label) ? shared : summed;
    if (!Has(kind, label)) kind += label;
  }
  const bool broadcasts =
      factors.size() == 2 && factors[1].subscripts.ellipsis.has_value();
  if (summed.empty() && (!broadcasts || own.ellipsis == 0)) {
    const Tensor gradient = Contract(factors, Text(own));
    return broadcasts ? SumToInput(b, i, gradient) : gradient;
  }

  // Sums and broadcasts add and remove leading axes, so it is made in the order
  // `summed`, "...", `shared`.
  const std::string order = (own.ellipsis ? "..." : "") + shared;
  Tensor gradient = Contract(factors, order);
  const Tensor shape = b.shape(i);
  Tensor sizes = NamedSizes(shape, own, shared);
  if (own.ellipsis) sizes = Concat({UnnamedSizes(shape, own), sizes});
  if (broadcasts) {
    const Tensor axes =
        BroadcastGradientArgs(sizes, ShapeOf(gradient, sizes.dtype())).first;
    gradient = Reshape(Sum(gradient, axes), sizes);
  }
  gradient =
      BroadcastTo(gradient, Concat({NamedSizes(shape, own, summed), sizes}));
  return Einsum(summed + order + "->" + Text(own), gradient);
}

}  // namespace

void EinsumGradient(Backward& b) {
  EinsumEquation equation =
      OrThrow(EinsumEquation::Parse(b.attr<std::string>("equation")));
  // Unless the result has it too, "..." stands for no axis.
  if (!equation.output.ellipsis) {
    for (Subscripts& input : equation.inputs) input.ellipsis.reset();
  }
  for (int i = 0; i < b.num_inputs(); ++i) {
    b.Give(i, [&] { return InputGradient(b, equation, i); });
  }
}

}  // namespace unified
