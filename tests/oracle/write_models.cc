// Exports models in every format, for TensorFlow to import. Each gets its input
// and its eager results as .npy files.
//
//   write_models FOLDER

#include <functional>
#include <iostream>
#include <string>
#include <vector>

#include "examples/models.h"
#include "unified_api/unified_api.h"

namespace unified {
namespace {

using Model = std::function<Tensor(const Tensor&)>;

// The names are ones that a FunctionDef cannot have.
void Write(const std::string& folder, const std::string& name,
           const Model& model, const Tensor& input,
           bool has_control_flow = false) {
  const std::string stem = folder + "/" + name;
  Dims dims = input.shape().dims();
  dims[0] = kAny;
  const Function traced =
      Trace(name, model, {{input.dtype(), Shape(dims), "In/X"}},
            {.output_names = {"Out"}});
  for (const std::string ending : {".pb", ".pbtxt"}) {
    traced.Save(stem + ending);
    traced.Save((stem + ".inline").append(ending), {.inline_calls = true});
    // A FunctionDef cannot hold the functions of branches and loops.
    if (has_control_flow) continue;
    traced.SaveFunctionDef((stem + ".function").append(ending));
  }
  OrThrow(SaveNpy(stem + ".input.npy", input.array()));
  OrThrow(SaveNpy(stem + ".output.npy", model(input).array()));
}

Function Over(std::string_view name, const Model& model) {
  return Trace(name, model, {{kFloat, {kAny, 4}, "X"}});
}

Tensor Nested(const Tensor& x) {
  const Function halves =
      Trace("halves", [](const Tensor& y) { return Split(Tanh(y), 2, 1); },
            {{kFloat, {kAny, 4}}});
  const Function swap = Over("swap", [&](const Tensor& y) {
    const Outputs parts = halves(y);
    return Concat(std::vector{parts[1], parts[0]}, 1) + x;  // Captures `x`.
  });
  return swap(swap(x) * 3);
}

Tensor Namesakes(const Tensor& x) {
  const Function twice = Over("f", [](const Tensor& y) { return y * 2; });
  const Function plus =
      Over("f", [&](const Tensor& y) { return twice(y) + 1; });
  const Function like_an_op = Over("Relu", [](const Tensor& y) { return -y; });
  return like_an_op(twice(plus(x)));
}

Tensor Checked(const Tensor& x) {
  const Function check =
      Trace("check", [](const Tensor& y) { Assert(Max(y) < 100, "too large"); },
            {{kFloat, {kAny, 4}}});
  check(x);
  return x + 1;
}

// Constants of each dtype, in both of the ways that they are written.
Tensor Constants(const Tensor& x) {
  Tensor sum = x;
  for (const DType dtype :
       {kInt8, kInt16, kInt32, kInt64, kUInt8, kUInt16, kUInt32, kUInt64, kHalf,
        kBFloat16, kFloat, kDouble, kComplex64, kComplex128}) {
    sum += Cast(Constant({1, 2, 3, 4}, dtype), kFloat) *
           Cast(Constant({5, 5, 5, 5}, dtype), kFloat);
  }
  return Select(Constant({"a", "b", "", "a"}) == Constant("a"), sum, -sum);
}

// Branches and loops, nested, with captures and a shape that changes.
Tensor Looping(const Tensor& x) {
  const auto turn = [&](const Tensor& i, const Tensor& rows) {
    const Tensor more = Switch(
        i, [&] { return x; },
        [&] {
          return While([](const Tensor& y) { return Max(Abs(y)) < 50; },
                       [](const Tensor& y) { return y * 2; }, rows);
        },
        [&] {
          return Cond(
              Sum(x) > 0, [&] { return -x; }, [&] { return Tanh(rows); });
        });
    return std::pair(i + 1, Concat({rows, more}));
  };
  return While([](const Tensor& i, const Tensor&) { return i < 3; }, turn,
               std::pair(Constant(0), x))
      .second;
}

// Becomes a While over TensorLists.
Tensor Scanning(const Tensor& x) {
  const auto turn = [](const Tensor& state, const Tensor& row) {
    const Tensor next =
        Tanh(state + Map([](const Tensor& y) { return y * y; }, row));
    return std::pair(next, next * 2);
  };
  return Scan(turn, Zeros({4}, x.dtype()), x).second;
}

// The first and second derivatives of all that. They are taken in double
// precision, since they magnify the last bits of Tanh, where the libraries
// differ.
Tensor Derivatives(const Tensor& x) {
  const auto loss = [](const Tensor& y) {
    return Sum(Sin(Looping(y) * 0.01)) + Sum(Square(Scanning(y)));
  };
  const auto slope = [&](const Tensor& y) { return Square(Grad(loss)(y)); };
  const Tensor wide = Cast(x, kDouble);
  return Concat({Grad(loss)(wide), Grad(slope)(wide)});
}

// The results of three calls in a row, each of which depends on the order of
// the effects in all before it.
void WriteStateful(const std::string& folder, const Tensor& input) {
  const Variable total("total", Ones({4}));
  const Variable calls("total", 0);
  const Function halve = Trace("halve", [&] { total.Assign(total * 0.5); });
  const auto model = [&](const Tensor& x) {
    const Tensor before = total;
    total += Sum(x, {0});
    halve();
    Cond((calls += 1) % 2 == 0, [&] { total -= before; });
    const Tensor running =
        Map([&](const Tensor& row) { return Tensor(total += row); }, x);
    return Concat({Stack({before, total, RandomUniform({4})}), running});
  };
  const Function traced =
      Trace("stateful", model, {{kFloat, {kAny, 4}, "In/X"}},
            {.output_names = {"Out"}});
  traced.Save(folder + "/stateful.pb");
  traced.Save(folder + "/stateful.inline.pbtxt", {.inline_calls = true});
  OrThrow(SaveNpy(folder + "/stateful.input.npy", input.array()));
  OrThrow(SaveNpy(folder + "/stateful.output.npy",
                  Stack({model(input), model(input), model(input)}).array()));
}

void WriteAll(const std::string& folder) {
  const Runtime runtime;
  const Tensor rows = StatelessRandomNormal({3, 4}, {1, 1});
  Write(
      folder, "attention", examples::AttentionBlock(),
      StatelessRandomNormal({2, 5, examples::AttentionBlock::kWidth}, {1, 2}));
  Write(folder, "nested", Nested, rows);
  Write(folder, "namesakes", Namesakes, rows);
  Write(folder, "checked", Checked, rows);
  Write(folder, "constants", Constants, rows);
  Write(folder, "looping", Looping, rows, /*has_control_flow=*/true);
  Write(folder, "scanning", Scanning, rows, /*has_control_flow=*/true);
  Write(folder, "derivatives", Derivatives, rows, /*has_control_flow=*/true);
  WriteStateful(folder, rows);
}

}  // namespace
}  // namespace unified

int main(int argc, char** argv) {
  const absl::Status status =
      unified::Try([&] { unified::WriteAll(argc > 1 ? argv[1] : "."); });
  if (!status.ok()) std::cerr << status << '\n';
  return status.ok() ? 0 : 1;
}
