// Offers the models to the `unified` tool:
//
//   unified export libexample_models.so --function attention -o attention.svg

#include "models.h"
#include "unified_api/unified_api.h"

namespace examples {

using unified::kAny;
using unified::kFloat;

UNIFIED_TRACEABLE("mlp", Mlp(), {{kFloat, {kAny, 784}, "pixels"}},
                  {.output_names = {"probabilities"}});

UNIFIED_TRACEABLE("attention", AttentionBlock(),
                  {{kFloat, {kAny, kAny, AttentionBlock::kWidth}, "tokens"}},
                  {.output_names = {"attended"}});

}  // namespace examples
