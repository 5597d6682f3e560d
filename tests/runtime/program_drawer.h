// The state of a random program while it is being drawn.

#ifndef UNIFIED_API_TESTS_RUNTIME_PROGRAM_DRAWER_H_
#define UNIFIED_API_TESTS_RUNTIME_PROGRAM_DRAWER_H_

#include <cstdint>
#include <functional>
#include <initializer_list>
#include <random>
#include <string>
#include <vector>

#include "tests/runtime/random_program.h"
#include "unified_api/tensor.h"

namespace unified {

class ProgramDrawer {
 public:
  using Tensors = std::vector<Tensor>;

  // No value has more elements than this.
  static constexpr int64_t kMaxElements = 300'000;

  // `outer` draws the program around this one, if there is one.
  ProgramDrawer(std::mt19937_64& random, const Tensors& inputs,
                ProgramDrawer* outer);

  // Adds up to `count` lines, chooses the outputs, and returns the program.
  RandomProgram Finish(int64_t count) &&;

  // Draws that do not depend on the standard library's distributions.
  int64_t Below(int64_t bound) {
    return static_cast<int64_t>(random_() % bound);
  }
  bool OneIn(int64_t count) { return Below(count) == 0; }
  template <typename T>
  T Among(std::initializer_list<T> choices) {
    return choices.begin()[Below(std::ssize(choices))];
  }
  Tensor DrawNoise(const Dims& dims, DType dtype);

  const Tensor& value(int number) const { return values_[number]; }
  Dims dims(int number) const { return value(number).shape().dims(); }
  // Any value, but mostly a recent one, so that chains form.
  int Pick();
  // Any value that is `suitable`, or -1.
  int PickIf(const std::function<bool(const Tensor&)>& suitable);

  // These add a line and return the number of its first result. If that would
  // be too large, they add nothing and return the first argument.
  int Add(const std::string& text, int x,
          const std::function<Tensor(const Tensor&)>& run);
  int Add(const std::string& text, int x, int y,
          const std::function<Tensor(const Tensor&, const Tensor&)>& run);
  int Add(const RandomProgram::Line& line);
  int AddConstant(const Tensor& constant);

  // A float variable: one that exists, or a new one that holds `initial`.
  Variable PickVariable(const Tensor& initial);

 private:
  int Append(RandomProgram::Line line, const Tensors& results);
  void AddCall();
  void AddBranch();
  void AddLoop();
  // Like a line that fails in TryAdd, it leaves the variables as they were.
  RandomProgram DrawBody(const Tensors& inputs);
  void TryAdd(const RandomProgram::Line& line);
  Tensors VariableValues() const;
  void RestoreVariables(const Tensors& values) const;

  std::mt19937_64& random_;
  int depth_;
  RandomProgram program_;
  Tensors values_;
  // Those of the outermost program.
  std::vector<std::pair<Variable, Tensor>>& variables_;
};

// Adds a few lines that work on value `x`, or none if it does not suit the kind
// of line that is drawn.
void AddRandomLines(ProgramDrawer& drawer, int x);

}  // namespace unified

#endif  // UNIFIED_API_TESTS_RUNTIME_PROGRAM_DRAWER_H_
