// An op that reverses a vector, and a function that uses it.

#include <algorithm>

#include "unified_api/custom_op.h"
#include "unified_api/raw_op.h"
#include "unified_api/traceable.h"

namespace unified {

UNIFIED_TRACEABLE("mirror",
                  [](const Tensor& x) {
                    return RawOp("Mirror").Input(x).Run();
                  },
                  {{kFloat, {kAny}, "x"}}, {.output_names = {"y"}});

extern "C" void UnifiedPluginMain() {
  RegisterOp(
      {.name = "Mirror",
       .summary = "Reverses a vector.",
       .inputs = {"x: float"},
       .outputs = {"y: float"},
       .shapes = [](ShapeCall& c) { c.set_output(0, c.Expect(0, {kAny})); },
       .kernel =
           [](KernelCall& c) {
             std::ranges::reverse_copy(c.values<float>(0),
                                       c.Allocate<float>(0).begin());
           }});
}

}  // namespace unified
