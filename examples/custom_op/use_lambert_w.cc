// Runs, differentiates and exports the op of lambert_w.cc. Afterwards:
//
//   unified run lambert_w.pb --plugin liblambert_w.so --input 'x=[1,10]'

#include <iostream>

#include "unified_api/custom_op.h"
#include "unified_api/unified_api.h"

using namespace unified;

Tensor LambertW(const Tensor& x) { return RawOp("LambertW").Input(x).Run(); }

int main(int argc, char** argv) try {
  LoadPlugin(argc > 1 ? argv[1] : "liblambert_w.so");
  const Runtime runtime;
  const Tensor x = Constant({0.5, 1.0, 10.0}, kDouble);
  std::cout << "W:   " << LambertW(x) << '\n'
            << "W':  " << Grad(LambertW)(x).Dense() << '\n'
            << "W'': " << Grad(Grad(LambertW))(x).Dense() << '\n';
  OrThrow(CheckGradients(LambertW, {x}, {.order = 2}));
  Trace("lambert_w", LambertW, {{kFloat, {kAny}, "x"}}).Save("lambert_w.pb");
} catch (const Error& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
