// Finds the drag on a falling ball from how far it fell, by differentiating
// through the loop of an ODE solver.

#include <cmath>
#include <iostream>
#include <tuple>

#include "unified_api/unified_api.h"

using namespace unified;

namespace {

constexpr double kGravity = 9.81;
constexpr double kTimeStep = 1.0 / 64;

// Solves speed' = kGravity - drag * speed^2 from rest, by the midpoint method.
// A trace has one While node for this, however long the fall.
Tensor DistanceFallen(const Tensor& drag, const Tensor& seconds) {
  const auto acceleration = [&](const Tensor& speed) {
    return kGravity - drag * speed * speed;
  };
  const auto falling = [&](const Tensor& time, const Tensor&, const Tensor&) {
    return time < seconds;
  };
  const auto advance = [&](const Tensor& time, const Tensor& distance,
                           const Tensor& speed) {
    const Tensor halfway = speed + kTimeStep / 2 * acceleration(speed);
    return std::tuple(time + kTimeStep, distance + kTimeStep * halfway,
                      speed + kTimeStep * acceleration(halfway));
  };
  return std::get<1>(While(falling, advance, std::tuple(0.0, 0.0, 0.0)));
}

// The observations come from the equation's exact solution.
double ExactDistance(double drag, double seconds) {
  return std::log(std::cosh(seconds * std::sqrt(kGravity * drag))) / drag;
}

bool Fit() {
  constexpr double kTrueDrag = 0.25;
  const Runtime runtime;
  const Variable drag("drag", 0.1);
  const Sgd sgd({drag}, {.rate = 5e-4, .momentum = 0.5});
  const Function step =
      Trace("step",
            [&](const Tensor& seconds, const Tensor& observed) {
              return sgd.Minimize([&] {
                return Square(DistanceFallen(drag, seconds) - observed);
              });
            },
            {{kFloat, {}, "seconds"}, {kFloat, {}, "observed"}});

  for (int i = 1; i <= 60; ++i) {
    const double seconds = i % 2 == 0 ? 1.5 : 2.0;
    const Tensor loss = step(seconds, ExactDistance(kTrueDrag, seconds));
    if (i % 10 == 0) {
      std::cout << "step " << i << ": loss " << loss.item<float>() << ", drag "
                << drag.Read().item<float>() << '\n';
    }
  }
  std::cout << "The true drag is " << kTrueDrag << ".\n";
  return std::abs(drag.Read().item<float>() - kTrueDrag) < 1e-3;
}

}  // namespace

int main() {
  try {
    return Fit() ? 0 : 1;
  } catch (const Error& error) {
    std::cerr << error.what() << '\n';
    return 1;
  }
}
