// Checks the values in what write_files.cc wrote: `read_files FOLDER`.

#include <filesystem>

#include "expect.h"

namespace {

using namespace unified;  // NOLINT(google-build-using-namespace)

void ReadFunctions() {
  const Tensor x = Constant({{1.0, 2.0}, {-1.0, 0.0}});
  for (const char* file : {"dense.pb", "dense.pbtxt", "dense_function.pb",
                           "dense_function.pbtxt"}) {
    const Function dense = Function::Load(file);
    Expect(dense.inputs()[0].name == "x");
    Expect(dense.inputs()[0].shape == Shape({kAny, 2}));
    ExpectValues(dense(x)["y"], {7.5, 6.5, 0, 2.5});
  }
  ExpectValues(Function::Load("steps.pb")(Constant({6, 27})), {8, 111});
}

void ReadModel() {
  const SavedModel model = Load("model");
  const Outputs outputs =
      model.signature()({{"words", Constant({"dog", "eel", "cat"})}});
  ExpectValues(outputs["scores"], {2.5, 0.5, 1.5});
  ExpectValues(outputs["calls"], {41});
  ExpectValues(model.variable("calls"), {41});
  Expect(model.trainable_variables().size() == 1);
  ExpectValues(model.signature("steps")(Constant({1, 7})), {0, 16});
}

void ReadCheckpoint() {
  const Checkpoint checkpoint = OrThrow(Checkpoint::Open("checkpoint/adam"));
  ExpectValues(Tensor(OrThrow(checkpoint.Read("w"))), {0.9, 1.9});

  // With the optimiser's state, the second step is that of an unbroken run.
  const Variable w("w", Zeros({2}));
  const Adam adam({w}, {.rate = 0.1});
  RestoreVariables("checkpoint/adam", adam.variables(), adam.state());
  adam.Minimize([&] { return Sum(w * w); });
  ExpectValues(w, {0.800412, 1.800166});
}

void CheckArrays(const NamedArrays& arrays) {
  Expect(arrays.size() == 4);
  Expect(arrays[0].first == "brain" && arrays[0].second.dtype() == kBFloat16);
  Expect(arrays[1].first == "flags" && arrays[1].second.dtype() == kBool);
  Expect(arrays[2].first == "long" && arrays[2].second.dtype() == kInt64);
  Expect(arrays[3].first == "x" && arrays[3].second.shape() == Shape({2, 2}));
  ExpectValues(Tensor(arrays[0].second), {0.5, -2});
  ExpectValues(Tensor(arrays[1].second), {1, 0});
  ExpectValues(Tensor(arrays[2].second), {-7});
  ExpectValues(Tensor(arrays[3].second), {1, 2, -1, 1});
}

}  // namespace

int main(int argc, char** argv) {
  if (argc != 2) return 2;
  std::filesystem::current_path(argv[1]);
  const Runtime runtime;
  ReadFunctions();
  ReadModel();
  ReadCheckpoint();
  ExpectValues(Tensor(OrThrow(LoadNpy("x.npy"))), {1, 2, -1, 1});
  CheckArrays(OrThrow(LoadNpz("arrays.npz")));
  CheckArrays(OrThrow(LoadSafetensors("arrays.safetensors")));
}
