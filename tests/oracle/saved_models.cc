// This library's side of the checks of SavedModels against TensorFlow.
//
//   saved_models write FOLDER
//     Saves models, each beside a .npz with "SIGNATURE/in/KEY" and
//     "SIGNATURE/out/KEY" for one call of each signature, in their order.
//   saved_models copy FROM TO [FROM TO...]
//     Loads and saves again.
//   saved_models run MODEL INPUT.npy OUTPUT.npy
//     Prints by how many bytes loading raised the peak of resident memory.

#include <fstream>
#include <iostream>
#include <map>
#include <string>
#include <vector>

#include "unified_api/saved_model.h"
#include "unified_api/unified_api.h"

namespace unified {
namespace {

using Named = std::map<std::string, Tensor>;

void Write(const std::string& path, const NamedFunctions& signatures) {
  Save(path, signatures);
  NamedArrays calls;
  for (const auto& [name, function] : signatures) {
    std::vector<Tensor> arguments;
    for (const Spec& spec : function.inputs()) {
      Dims dims = spec.shape.dims();
      std::ranges::replace(dims, kAny, 3);
      arguments.push_back(RandomNormal(FromSpan(dims)));
      calls.emplace_back(name + "/in/" + spec.name, arguments.back().array());
    }
    for (size_t i = 0; const Tensor& result : function.Call(arguments)) {
      calls.emplace_back(name + "/out/" + function.outputs()[i++].name,
                         result.array());
    }
  }
  OrThrow(SaveNpz(path + ".npz", calls));
}

void WriteClassifier(const std::string& path) {
  const Variable filter("conv/filter", 0.3f * RandomNormal({3, 3, 1, 4}));
  const Variable w("dense/w", RandomNormal({4, 5}));
  const Variable b("dense/b", RandomNormal({5}));
  const auto features = [&](const Tensor& images) {
    return Mean(Relu(Conv2D(images, filter)), {1, 2});
  };
  const auto classify = [&](const Tensor& images, const Tensor& heat) {
    const Tensor logits = MatMul(features(images), w) + b;
    return Named{{"scores", Softmax(logits * Exp(heat))}, {"logits", logits}};
  };
  const Spec images{kFloat, {kAny, 8, 8, 1}, "images"};
  Write(path, {{"serving_default",
                Trace("classify", classify, {images, {kFloat, {1}, "heat"}})},
               {"features", Trace("features", features, {images})}});
}

void WriteTuned(const std::string& path, const std::string& classifier) {
  const SavedModel base = Load(classifier);
  const Variable head("head", RandomNormal({4, 2}));
  const auto predict = [&](const Tensor& images) {
    return MatMul(base.signature("features")(images * 2), head);
  };
  const auto loss = [&] { return Square(predict(Ones({1, 8, 8, 1}))); };
  for (const auto& [variable, gradient] :
       ValueAndGrad(loss, {base.variable("conv/filter"), head}).second) {
    variable -= 0.01f * Tensor(gradient);
  }
  Write(path, {{"serving_default",
                Trace("predict", predict, {{kFloat, {kAny, 8, 8, 1}, "x"}})}});
}

void WriteRecurrent(const std::string& path) {
  const Variable w("w", RandomNormal({4, 4}));
  const auto turn = [&](const Tensor& i, const Tensor& state) {
    const Tensor next = Cond(
        i < 2, [&] { return Tanh(MatMul(state, w)); },
        [&] { return state * 0.5f; });
    return std::tuple(i + 1, next);
  };
  const auto run = [&](const Tensor& x) {
    return std::get<1>(
        While([](const Tensor& i, const Tensor&) { return i < 4; }, turn,
              std::tuple(0, x)));
  };
  Write(path,
        {{"serving_default", Trace("run", run, {{kFloat, {kAny, 4}, "x"}})}});
}

void WriteScanner(const std::string& path) {
  const Variable w("w", RandomNormal({4, 4}));
  const auto step = [&](const Tensor& state, const Tensor& row) {
    const Tensor next = Tanh(MatMul(state, w) + row);
    return std::pair(next, next);
  };
  const auto run = [&](const Tensor& rows) {
    const auto [last, all] = Scan(step, Zeros({1, 4}), rows);
    return Named{{"last", last}, {"all", all}};
  };
  Write(path,
        {{"serving_default", Trace("run", run, {{kFloat, {5, 1, 4}, "x"}})}});
}

// What only TensorFlow itself need run: updates, draws, variables of a call's
// own, and names that Python would not choose.
void WriteTrainer(const std::string& path) {
  const Variable w("a weight", RandomNormal({4, 1}));
  const Generator noise(1);
  const auto train = [&](const Tensor& x, const Tensor& y) {
    const Variable first("first", x);
    const Variable second("second", y);
    const auto loss = [&] {
      return Mean(Square(MatMul(first, w) - second + noise.Uniform({1})));
    };
    const auto [value, gradients] = ValueAndGrad(loss, {w});
    w -= 0.1f * Tensor(gradients[0].second);
    return Named{{"Loss/mean", value}, {"1st", x}};
  };
  Write(path, {{"train step",
                Trace("train", train,
                      {{kFloat, {3, 4}, "in/b"}, {kFloat, {3, 1}, "in_a"}})},
               {"read", Trace("read", [&] { return w.Read(); })}});
}

// A line of /proc/self/status, in bytes.
int64_t Memory(const std::string& name) {
  std::ifstream status("/proc/self/status");
  int64_t kilobytes = 0;
  for (std::string word; status >> word;) {
    if (word == name) status >> kilobytes;
  }
  return kilobytes * 1024;
}

void Run(const std::string& path, const std::string& input,
         const std::string& output) {
  const int64_t before = Memory("VmRSS:");
  const SavedModel model = Load(path);
  const Function serve = model.signature();
  std::cout << Memory("VmHWM:") - before << '\n';
  const Tensor result = serve(Tensor(OrThrow(LoadNpy(input))));
  OrThrow(SaveNpy(output, result.array()));
}

bool Dispatch(const std::vector<std::string>& words) {
  const Runtime runtime;
  if (words.size() == 2 && words[0] == "write") {
    WriteClassifier(words[1] + "/classifier");
    WriteTuned(words[1] + "/tuned", words[1] + "/classifier");
    WriteRecurrent(words[1] + "/recurrent");
    WriteScanner(words[1] + "/scanner");
    WriteTrainer(words[1] + "/trainer");
  } else if (words.size() % 2 == 1 && words[0] == "copy") {
    for (size_t i = 1; i < words.size(); i += 2) {
      Save(words[i + 1], Load(words[i]).signatures());
    }
  } else if (words.size() == 4 && words[0] == "run") {
    Run(words[1], words[2], words[3]);
  } else {
    return false;
  }
  return true;
}

}  // namespace
}  // namespace unified

int main(int argc, char** argv) {
  const absl::StatusOr<bool> understood =
      unified::Try([&] { return unified::Dispatch({argv + 1, argv + argc}); });
  if (understood.value_or(false)) return 0;
  std::cerr << (understood.ok() ? "usage: saved_models write|copy|run PATH..."
                                : understood.status().message())
            << '\n';
  return 1;
}
