// Whole programs, drawn at random from the ops that exist.

#ifndef UNIFIED_API_TESTS_RUNTIME_RANDOM_PROGRAM_H_
#define UNIFIED_API_TESTS_RUNTIME_RANDOM_PROGRAM_H_

#include <cstdint>
#include <functional>
#include <iosfwd>
#include <string>
#include <utility>
#include <vector>

#include "unified_api/tensor.h"
#include "unified_api/variable.h"

namespace unified {

// A model for RunInAllModes. Its values are numbered: first the inputs, then
// the results of each line.
struct RandomProgram {
  using Tensors = std::vector<Tensor>;

  struct Line {
    std::string text;
    std::vector<int> arguments;
    std::function<Tensors(const Tensors&)> run;
  };

  // The same seed gives the same program. Drawing runs it op by op, in the
  // current Runtime, to learn the shapes.
  static RandomProgram Draw(uint64_t seed);

  Tensors operator()(const Tensors& arguments) const;

  // Gives the variables the values from which `expected` follows.
  void Reset() const;

  Tensors inputs;
  // Those that it and its nested programs use, with their first values.
  std::vector<std::pair<Variable, Tensor>> variables;
  std::vector<Line> lines;
  std::vector<int> outputs;
  // The outputs for `inputs`, computed op by op; outside branches and loops,
  // not even calls were traced.
  Tensors expected;
};

// Lists the program, with the shapes that it met when it was drawn.
std::ostream& operator<<(std::ostream& out, const RandomProgram& program);

}  // namespace unified

#endif  // UNIFIED_API_TESTS_RUNTIME_RANDOM_PROGRAM_H_
