// Shows how far an epoch has come.

#ifndef UNIFIED_API_EXAMPLES_FASHION_MNIST_PROGRESS_H_
#define UNIFIED_API_EXAMPLES_FASHION_MNIST_PROGRESS_H_

#include <chrono>
#include <cstdint>
#include <ostream>
#include <string>
#include <utility>

#include "absl/strings/str_format.h"

namespace examples {

// On a terminal, a bar that is redrawn for each percent. Elsewhere, a plain
// line for each quarter.
class Progress {
 public:
  Progress(std::ostream& out, bool is_terminal, std::string title,
           int64_t steps)
      : out_(out),
        is_terminal_(is_terminal),
        title_(std::move(title)),
        steps_(steps) {}

  // Counts a step. The loss that is shown is the mean of all so far.
  void Advance(double loss) {
    loss_sum_ += loss;
    ++done_;
    const int64_t parts = is_terminal_ ? 100 : 4;
    if (done_ * parts / steps_ == (done_ - 1) * parts / steps_) return;

    const std::chrono::duration<double> elapsed = Clock::now() - start_;
    const std::string figures =
        absl::StrFormat("%3d%%  loss %6.4f  %5.1f s", done_ * 100 / steps_,
                        loss_sum_ / done_, elapsed.count());
    if (is_terminal_) {
      std::string bar(done_ * kBarWidth / steps_, '#');
      bar.resize(kBarWidth, '.');
      out_ << '\r' << title_ << " [" << bar << "] " << figures;
    } else {
      out_ << title_ << ' ' << figures;
    }
    out_ << (is_terminal_ && done_ < steps_ ? "" : "\n") << std::flush;
  }

 private:
  using Clock = std::chrono::steady_clock;
  static constexpr int kBarWidth = 30;

  std::ostream& out_;
  bool is_terminal_;
  std::string title_;
  int64_t steps_;
  int64_t done_ = 0;
  double loss_sum_ = 0;
  Clock::time_point start_ = Clock::now();
};

}  // namespace examples

#endif  // UNIFIED_API_EXAMPLES_FASHION_MNIST_PROGRESS_H_
