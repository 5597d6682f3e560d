#include "examples/fashion_mnist/progress.h"

#include <sstream>
#include <string>

#include "gmock/gmock.h"

namespace examples {
namespace {

using ::testing::MatchesRegex;

// The output for the losses 1, 2 and so on.
std::string Shown(bool is_terminal, int steps) {
  std::ostringstream out;
  Progress progress(out, is_terminal, "Epoch", steps);
  for (int i = 1; i <= steps; ++i) progress.Advance(i);
  return out.str();
}

TEST(Progress, RedrawsOneLineOnATerminal) {
  EXPECT_THAT(
      Shown(/*is_terminal=*/true, 2),
      MatchesRegex("\rEpoch \\[#{15}\\.{15}]  50%  loss 1.0000 [ 0-9.]+ s"
                   "\rEpoch \\[#{30}] 100%  loss 1.5000 [ 0-9.]+ s\n"));
}

TEST(Progress, PrintsFourPlainLinesElsewhere) {
  EXPECT_THAT(Shown(/*is_terminal=*/false, 8),
              MatchesRegex("Epoch  25%  loss 1.5000 [ 0-9.]+ s\n"
                           "Epoch  50%  loss 2.5000 [ 0-9.]+ s\n"
                           "Epoch  75%  loss 3.5000 [ 0-9.]+ s\n"
                           "Epoch 100%  loss 4.5000 [ 0-9.]+ s\n"));
}

}  // namespace
}  // namespace examples
