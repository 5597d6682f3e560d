// Traces, runs and exports a function: `program OUT.pb OPS.txt [LIBRARY.so]`.
// OPS.txt names ops that must be registered.

#include <fstream>
#include <iostream>
#include <string>

#include "unified_api/unified_api.h"

namespace {

using unified::Tensor;

// The ops must be there before the program's own initialisers run.
const unified::Function kAffine = unified::Trace(
    "affine", [](const Tensor& x) { return unified::Relu(x * 2 + 1); },
    {{unified::kFloat, {unified::kAny}, "x"}});

int CountOps(const unified::Runtime& runtime, const std::string& path) {
  std::ifstream file(path);
  int count = 0;
  for (std::string name; file >> name; ++count) {
    unified::OrThrow(runtime.context().CreateOperation()->Reset(name));
  }
  return count;
}

}  // namespace

int main(int argc, char** argv) try {
  if (argc < 3) return 2;
  const unified::Runtime runtime;
  if (argc > 3) {
    const auto functions = unified::Traceable::LoadLibrary(argv[3]);
    std::cout << "loaded: " << functions.front()->name() << '\n';
  }
  const Tensor y = kAffine(unified::Constant({-4.0, 3.0}));
  std::cout << "result: " << y << '\n';
  kAffine.Save(argv[1]);
  std::cout << "ops: " << CountOps(runtime, argv[2]) << '\n';
} catch (const unified::Error& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
