// Wrote the folder files/: `write_files FOLDER`.

#include <filesystem>
#include <string>
#include <utility>

#include "unified_api/unified_api.h"

namespace {

using namespace unified;  // NOLINT(google-build-using-namespace)

// The number of steps of Collatz's sequence from `start` to 1.
Tensor Steps(const Tensor& start) {
  const auto step = [](const Tensor& n, const Tensor& steps) {
    const Tensor next =
        Cond(n % 2 == 0, [&] { return n / 2; }, [&] { return 3 * n + 1; });
    return std::pair(next, steps + 1);
  };
  const auto goes_on = [](const Tensor& n, const Tensor&) { return n != 1; };
  return While(goes_on, step, std::pair(start, 0)).second;
}

Function TraceSteps() {
  return Trace("steps", [](const Tensor& starts) { return Map(Steps, starts); },
               {{kInt32, {kAny}, "starts"}}, {.output_names = {"steps"}});
}

void WriteFunctions() {
  const Function dense =
      Trace("dense",
            [](const Tensor& x) {
              return Relu(MatMul(x, Constant({{1.0, -2.0}, {3.0, 4.0}})) + 0.5);
            },
            {{kFloat, {kAny, 2}, "x"}}, {.output_names = {"y"}});
  dense.Save("dense.pb");
  dense.Save("dense.pbtxt");
  dense.SaveFunctionDef("dense_function.pb");
  dense.SaveFunctionDef("dense_function.pbtxt");
  TraceSteps().Save("steps.pb");
}

void WriteModel() {
  const Variable weights("weights", Constant({0.5, 1.5, 2.5}));
  const Variable calls("calls", 40);
  const LookupTable ids("ids", Constant({"cat", "dog"}), Constant({1, 2}));
  const auto score = [&](const Tensor& words) {
    calls += 1;
    return std::pair(calls.Read(), Gather(weights, ids.Find(words, 0)));
  };
  Save("model",
       {{"serving_default", Trace("score", score, {{kString, {kAny}, "words"}},
                                  {.output_names = {"calls", "scores"}})},
        {"steps", TraceSteps()}});
}

void WriteCheckpoint() {
  const Variable w("w", Constant({1.0, 2.0}));
  const Adam adam({w}, {.rate = 0.1});
  adam.Minimize([&] { return Sum(w * w); });
  SaveVariables("checkpoint/adam", adam.variables(), adam.state());
}

void WriteArrays() {
  const NamedArrays arrays = {
      {"brain", Constant({0.5, -2.0}, kBFloat16).array()},
      {"flags", Constant({true, false}).array()},
      {"long", Constant(-7, kInt64).array()},
      {"x", Constant({{1.0, 2.0}, {-1.0, 1.0}}).array()}};
  OrThrow(SaveNpy("x.npy", arrays.back().second));
  OrThrow(SaveNpz("arrays.npz", arrays));
  OrThrow(SaveSafetensors("arrays.safetensors", arrays));
}

}  // namespace

int main(int argc, char** argv) {
  if (argc != 2) return 2;
  std::filesystem::create_directories(argv[1]);
  std::filesystem::current_path(argv[1]);
  const Runtime runtime;
  WriteFunctions();
  WriteModel();
  WriteCheckpoint();
  WriteArrays();
}
