#include "tests/runtime/random_program.h"

#include <algorithm>
#include <cstdint>
#include <ostream>
#include <random>
#include <utility>
#include <vector>

#include "core/status.h"
#include "tests/runtime/program_drawer.h"
#include "tests/support/tensors.h"
#include "unified_api/control_flow.h"
#include "unified_api/ops.h"
#include "unified_api/trace.h"

namespace unified {
namespace {

using Tensors = std::vector<Tensor>;

Tensors Gather(const Tensors& values, const std::vector<int>& numbers) {
  Tensors gathered;
  for (const int number : numbers) gathered.push_back(values[number]);
  return gathered;
}

std::string Types(const Tensors& tensors) {
  std::string text;
  for (const Tensor& tensor : tensors) {
    text += Cat(" ", tensor.dtype(), tensor.shape());
  }
  return text;
}

Tensor CountPositive(const Tensor& x) {
  return Sum(Cast(Cast(x, kFloat) > 0, kInt32));
}

// Most are below a vector or a tile. Some are enough work for two threads.
Dims DrawDims(std::mt19937_64& random) {
  static const std::vector<Dims> kLarge = {
      {150'001}, {257, 515}, {3, 130, 301}, {4099, 33}, {2, 65, 8, 96}};
  static const Dims kSizes = {1, 2, 2, 3, 4, 4, 5, 6, 8, 17, 24, 70};
  if (random() % 12 == 0) return kLarge[random() % kLarge.size()];
  Dims dims(random() % 8 == 0 ? random() % 5 : 2 + random() % 2);
  for (int64_t& size : dims) size = kSizes[random() % kSizes.size()];
  if (Shape(dims).num_elements() > 20'000) dims.resize(2);
  if (!dims.empty() && random() % 25 == 0) dims[random() % dims.size()] = 0;
  return dims;
}

// Traces `body` as a function of its first `passed` inputs, which captures the
// others, and calls it.
Tensors TraceAndCall(const RandomProgram& body, const Tensors& inputs,
                     size_t passed, bool hides_shapes) {
  std::vector<Spec> specs;
  for (size_t i = 0; i < passed; ++i) {
    specs.push_back({inputs[i].dtype(),
                     hides_shapes ? Shape::Unknown() : inputs[i].shape()});
  }
  const auto with_captures = [&](const Tensors& parameters) {
    Tensors arguments = inputs;
    std::ranges::copy(parameters, arguments.begin());
    return body(arguments);
  };
  return Trace("callee", with_captures, specs)
      .Call(absl::MakeConstSpan(inputs).first(passed));
}

}  // namespace

RandomProgram RandomProgram::Draw(uint64_t seed) {
  std::mt19937_64 random(seed);
  Dims dims = DrawDims(random);
  Tensors inputs(1 + random() % 3);
  for (Tensor& input : inputs) {
    input = Noise(Shape(dims), kFloat, random());
    if (!dims.empty() && random() % 2 == 0) dims.erase(dims.begin());
  }
  RandomProgram program = ProgramDrawer(random, inputs, nullptr)
                              .Finish(2 + static_cast<int64_t>(random() % 20));
  program.Reset();
  return program;
}

void RandomProgram::Reset() const {
  for (const auto& [variable, initial] : variables) variable.Assign(initial);
}

Tensors RandomProgram::operator()(const Tensors& arguments) const {
  Tensors values = arguments;
  for (const Line& line : lines) {
    for (Tensor& result : line.run(Gather(values, line.arguments))) {
      values.push_back(std::move(result));
    }
  }
  return Gather(values, outputs);
}

std::ostream& operator<<(std::ostream& out, const RandomProgram& program) {
  out << "{ inputs" << Types(program.inputs) << "\n";
  for (const RandomProgram::Line& line : program.lines)
    out << line.text << "\n";
  return out << "outputs " << Join(program.outputs) << " }";
}

ProgramDrawer::ProgramDrawer(std::mt19937_64& random, const Tensors& inputs,
                             ProgramDrawer* outer)
    : random_(random),
      depth_(outer == nullptr ? 0 : outer->depth_ + 1),
      program_{inputs},
      values_(inputs),
      variables_(outer == nullptr ? program_.variables : outer->variables_) {}

RandomProgram ProgramDrawer::Finish(int64_t count) && {
  for (int64_t i = 0; i < count; ++i) {
    if (depth_ < 3 && OneIn(6)) {
      (this->*Among({&ProgramDrawer::AddCall, &ProgramDrawer::AddBranch,
                     &ProgramDrawer::AddLoop}))();
    } else {
      AddRandomLines(*this, Pick());
    }
  }
  // Most unused values are outputs; so are a few of the others, even twice.
  std::vector<bool> used(values_.size());
  for (const RandomProgram::Line& line : program_.lines) {
    for (const int argument : line.arguments) used[argument] = true;
  }
  for (int i = 0; i < std::ssize(values_); ++i) {
    if (!used[i] && !OneIn(5)) program_.outputs.push_back(i);
  }
  while (program_.outputs.empty() || OneIn(3)) {
    program_.outputs.push_back(Pick());
  }
  program_.expected = Gather(values_, program_.outputs);
  return std::move(program_);
}

Tensor ProgramDrawer::DrawNoise(const Dims& dims, DType dtype) {
  return Noise(Shape(dims), dtype, random_());
}

int ProgramDrawer::Pick() {
  const int64_t count = std::ssize(values_);
  const int64_t reach = Among<int64_t>({1, 1, 1, 3, count});
  return static_cast<int>(count - 1 - Below(std::min(reach, count)));
}

int ProgramDrawer::PickIf(const std::function<bool(const Tensor&)>& suitable) {
  std::vector<int> found;
  for (int i = 0; i < std::ssize(values_); ++i) {
    if (suitable(values_[i])) found.push_back(i);
  }
  return found.empty() ? -1 : found[Below(std::ssize(found))];
}

int ProgramDrawer::Add(const std::string& text, int x,
                       const std::function<Tensor(const Tensor&)>& run) {
  return Add(
      {text, {x}, [run](const Tensors& v) { return Tensors{run(v[0])}; }});
}

int ProgramDrawer::Add(
    const std::string& text, int x, int y,
    const std::function<Tensor(const Tensor&, const Tensor&)>& run) {
  return Add({text, {x, y}, [run](const Tensors& v) {
                return Tensors{run(v[0], v[1])};
              }});
}

int ProgramDrawer::Add(const RandomProgram::Line& line) {
  const Tensors results = line.run(Gather(values_, line.arguments));
  if (results[0].shape().num_elements() > kMaxElements)
    return line.arguments[0];
  return Append(line, results);
}

int ProgramDrawer::AddConstant(const Tensor& constant) {
  return Append({"constant",
                 {},
                 [constant](const Tensors&) { return Tensors{constant}; }},
                {constant});
}

int ProgramDrawer::Append(RandomProgram::Line line, const Tensors& results) {
  const int first = static_cast<int>(values_.size());
  line.text = Cat("  ", first, " = ", line.text, " (", Join(line.arguments),
                  ") ->", Types(results));
  program_.lines.push_back(std::move(line));
  values_.insert(values_.end(), results.begin(), results.end());
  return first;
}

void ProgramDrawer::AddCall() {
  const std::vector<int> arguments = {Pick(), Pick()};
  const RandomProgram body =
      ProgramDrawer(random_, Gather(values_, arguments), this)
          .Finish(1 + Below(5));
  const size_t passed = Below(3);
  const bool hides_shapes = OneIn(2);
  Append({Cat("call, passing ", passed, ", of ", body), arguments,
          [=](const Tensors& inputs) {
            return TraceAndCall(body, inputs, passed, hides_shapes);
          }},
         body.expected);
}

Variable ProgramDrawer::PickVariable(const Tensor& initial) {
  if (variables_.empty() || OneIn(4)) {
    const Shape shape = OneIn(2) ? initial.shape() : Shape::Unknown();
    variables_.emplace_back(Variable("v", initial, {.shape = shape}), initial);
    return variables_.back().first;
  }
  return variables_[Below(std::ssize(variables_))].first;
}

Tensors ProgramDrawer::VariableValues() const {
  Tensors values;
  for (const auto& [variable, initial] : variables_) values.push_back(variable);
  return values;
}

void ProgramDrawer::RestoreVariables(const Tensors& values) const {
  for (size_t i = 0; i < variables_.size(); ++i) {
    variables_[i].first.Assign(i < values.size() ? values[i]
                                                 : variables_[i].second);
  }
}

RandomProgram ProgramDrawer::DrawBody(const Tensors& inputs) {
  const Tensors before = VariableValues();
  RandomProgram body =
      ProgramDrawer(random_, inputs, this).Finish(1 + Below(5));
  RestoreVariables(before);
  std::ranges::reverse(body.outputs);
  return body;
}

// A later turn may meet shapes that the body was not drawn for.
void ProgramDrawer::TryAdd(const RandomProgram::Line& line) {
  const Tensors before = VariableValues();
  const absl::StatusOr<Tensors> results =
      Try([&] { return line.run(Gather(values_, line.arguments)); });
  if (results.ok() && results->front().shape().num_elements() <= kMaxElements) {
    Append(line, *results);
  } else {
    RestoreVariables(before);
  }
}

void ProgramDrawer::AddBranch() {
  const std::vector<int> arguments = {Pick(), Pick()};
  const RandomProgram first = DrawBody(Gather(values_, arguments));
  const RandomProgram second = DrawBody(Gather(values_, arguments));
  const bool is_switch = OneIn(3);
  TryAdd({Cat("branch between ", first, " and ", second), arguments,
          [=](const Tensors& v) {
            const auto one = [&] { return Cast(first(v)[0], kFloat); };
            const auto other = [&] { return Cast(second(v)[0], kFloat); };
            const Tensor choice = CountPositive(v[0]) % 3;
            return Tensors{is_switch ? Switch(choice, one, other, one)
                                     : Cond(choice == 0, one, other)};
          }});
}

void ProgramDrawer::AddLoop() {
  const std::vector<int> arguments = {Pick(), Pick()};
  const Tensor start = Cast(value(arguments[0]), kFloat);
  const RandomProgram body =
      DrawBody({value(arguments[1]), Constant(0), start});
  const bool may_reshape = start.shape().num_elements() < 100 && OneIn(2);
  const int64_t fewest = Below(3);
  TryAdd({Cat("loop over ", body), arguments, [=](const Tensors& v) {
            const Tensor turns = CountPositive(v[1]) % 2 + fewest;
            const auto turn = [&](const Tensor& i, const Tensor& x) {
              const Tensor y = Cast(body({v[1], i, x})[0], kFloat);
              return std::pair(i + 1,
                               may_reshape ? y : Tanh(x + Sum(y) * 0.01));
            };
            return Tensors{
                While([&](const Tensor& i, const Tensor&) { return i < turns; },
                      turn, std::pair(Constant(0), Cast(v[0], kFloat)))
                    .second};
          }});
}

}  // namespace unified
