// The functions that the tool's tests load.

#include <stdexcept>
#include <utility>

#include "unified_api/unified_api.h"

namespace unified {
namespace {

std::pair<Tensor, Tensor> Affine(const Tensor& x, const Tensor& n) {
  const Function twice = Trace("twice", [](const Tensor& t) { return t + t; },
                               {{kFloat, {kAny}, "t"}});
  const Tensor shifted = RawOp("AddV2").Inputs(x, 1).Name("shifted").Run();
  return {twice(shifted), n + 1};
}

UNIFIED_TRACEABLE("affine", Affine, {{kFloat, {kAny}, "x"}, {kInt32, {}, "n"}},
                  {.output_names = {"y", "next"}});

// Its argument needs a Runtime, which exists only once the library has loaded.
UNIFIED_TRACEABLE("scale",
                  [factor = Sqrt(9.0)](const Tensor& x) { return x * factor; },
                  {{kFloat, {2}, "x"}});

UNIFIED_TRACEABLE("faulty", [] { throw std::runtime_error("no weights"); });

}  // namespace
}  // namespace unified
