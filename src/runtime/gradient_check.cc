#include "unified_api/gradient_check.h"

#include <algorithm>
#include <cmath>
#include <complex>
#include <random>
#include <vector>

#include "core/status.h"
#include "core/system/float_mode.h"
#include "unified_api/autodiff.h"
#include "unified_api/ops/cast.h"
#include "unified_api/ops/filling.h"

namespace unified::internal {
namespace {

using Tensors = std::vector<Tensor>;
using Complex = std::complex<double>;

bool IsSmooth(const Tensor& tensor) {
  return IsFloating(tensor.dtype()) || IsComplex(tensor.dtype());
}

Tensors OnlySmooth(Tensors tensors) {
  std::erase_if(tensors,
                [](const Tensor& tensor) { return !IsSmooth(tensor); });
  return tensors;
}

std::vector<Complex> NumbersOf(const Tensor& tensor) {
  return Cast(tensor, kComplex128).ToVector<Complex>();
}

Tensor Like(const Tensor& model, const std::vector<Complex>& numbers) {
  return Cast(FromSpan(numbers, model.shape()), model.dtype());
}

Tensors WeightsFor(const Tensors& results, uint64_t seed) {
  std::mt19937_64 random(seed);
  const auto draw = [&] {
    return (static_cast<double>(random() % 2001) - 1000) / 1000;
  };
  Tensors weights;
  for (const Tensor& result : results) {
    std::vector<Complex> numbers(result.shape().num_elements());
    for (Complex& number : numbers) number = {draw(), draw()};
    weights.push_back(Like(result, numbers));
  }
  return weights;
}

// From the model's `count` inputs and then the weights, the gradients of the
// smooth inputs.
Tensors GradientsOf(FlatBody model, size_t count, const Tensors& given) {
  const auto weights = given.begin() + static_cast<ptrdiff_t>(count);
  const Tensors inputs(given.begin(), weights);
  const auto of_smooth = [&](const Tensors& smooth) {
    Tensors arguments = inputs;
    for (size_t next = 0; Tensor & argument : arguments) {
      if (IsSmooth(argument)) argument = smooth[next++];
    }
    return OnlySmooth(model(arguments));
  };
  Tensors gradients = OnlySmooth(inputs);
  const Recording recording(of_smooth, gradients);
  for (size_t i = 0;
       const Gradient& gradient : recording.Gradients({weights, given.end()})) {
    gradients[i] =
        gradient.has_value() ? gradient.Dense() : ZerosLike(gradients[i]);
    ++i;
  }
  return gradients;
}

class Checker {
 public:
  Checker(FlatBody model, const Tensors& inputs,
          const GradientCheckOptions& options, int order)
      : model_(model),
        inputs_(inputs),
        options_(options),
        order_(order),
        weights_(WeightsFor(OnlySmooth(model(inputs)), order)),
        all_(inputs) {
    all_.insert(all_.end(), weights_.begin(), weights_.end());
    const bool is_double =
        std::ranges::all_of(OnlySmooth(all_), [](const Tensor& tensor) {
          return tensor.dtype() == kDouble || tensor.dtype() == kComplex128;
        });
    step_ = options.step.value_or(is_double ? 1e-5 : 1e-2);
    tolerance_ = options.tolerance.value_or(is_double ? 1e-6 : 1e-2);
  }

  void Run() const {
    const auto gradient_model = [&](const Tensors& given) {
      return GradientsOf(model_, inputs_.size(), given);
    };
    const Tensors gradients =
        options_.in_all_modes
            ? OrThrow(RunFlatInAllModes(gradient_model, all_,
                                        *options_.in_all_modes))
            : gradient_model(all_);
    for (size_t i = 0, next = 0; i < inputs_.size(); ++i) {
      if (IsSmooth(inputs_[i])) CheckInput(i, gradients[next++]);
    }
    if (order_ < options_.order)
      Checker(gradient_model, all_, options_, order_ + 1).Run();
  }

 private:
  template <typename... Parts>
  [[noreturn]] void Fail(size_t input, const Parts&... parts) const {
    Throw(FailedPrecondition("the gradient of order ", order_, " for input ",
                             input, parts...));
  }

  void CheckInput(size_t i, const Tensor& gradient) const {
    const Tensor& input = inputs_[i];
    if (gradient.dtype() != input.dtype() ||
        gradient.shape() != input.shape()) {
      Fail(i, " is ", gradient.dtype(), gradient.shape(), ", but should be ",
           input.dtype(), input.shape());
    }
    const std::vector<Complex> computed = NumbersOf(gradient);
    // Odd, so that it does not keep to one column.
    const int64_t stride =
        std::ssize(computed) / std::max<int64_t>(options_.max_elements, 1) | 1;
    for (int64_t element = 0; element < std::ssize(computed);
         element += stride) {
      const Complex measured(
          Slope(i, element, 1),
          IsComplex(input.dtype()) ? Slope(i, element, {0, 1}) : 0);
      if (std::abs(computed[element] - measured) <=
          tolerance_ * std::max(std::abs(measured), 1.0))
        continue;
      const auto text = [&](Complex z) {
        return IsComplex(input.dtype()) ? Cat(z) : Cat(z.real());
      };
      Fail(i, " is ", text(computed[element]), " at element ", element,
           ", but finite differences give ", text(measured));
    }
  }

  double Slope(size_t i, int64_t element, Complex direction) const {
    Tensors moved = inputs_;
    std::vector<Complex> numbers = NumbersOf(inputs_[i]);
    const Complex centre = numbers[element];
    double rise = 0;
    Complex run = 0;
    for (const double sign : {1.0, -1.0}) {
      numbers[element] = centre + sign * step_ * direction;
      moved[i] = Like(inputs_[i], numbers);
      rise += sign * WeightedSum(OnlySmooth(model_(moved)));
      // Rounding may have moved it by another amount.
      run += sign * NumbersOf(moved[i])[element];
    }
    return rise / std::abs(run);
  }

  double WeightedSum(const Tensors& results) const {
    double sum = 0;
    for (size_t i = 0; i < weights_.size(); ++i) {
      if (i >= results.size() || results[i].shape() != weights_[i].shape()) {
        Throw(FailedPrecondition(
            "a small step changes the shape of the results"));
      }
      const std::vector<Complex> weights = NumbersOf(weights_[i]);
      for (size_t j = 0; const Complex value : NumbersOf(results[i]))
        sum += (std::conj(weights[j++]) * value).real();
    }
    return sum;
  }

  FlatBody model_;
  const Tensors& inputs_;
  const GradientCheckOptions& options_;
  int order_;
  Tensors weights_;
  Tensors all_;
  double step_;
  double tolerance_;
};

}  // namespace

absl::Status CheckFlatGradients(FlatBody model, const Tensors& inputs,
                                const GradientCheckOptions& options) {
  const DefaultFloatMode float_mode;
  return Try([&] {
    if (std::ranges::none_of(inputs, IsSmooth))
      Throw(InvalidArgument("no input is floating-point or complex"));
    Checker(model, inputs, options, 1).Run();
  });
}

}  // namespace unified::internal
