// A function for the tool to export.

#include "unified_api/unified_api.h"

UNIFIED_TRACEABLE("triple", [](const unified::Tensor& x) { return x * 3; },
                  {{unified::kFloat, {unified::kAny}, "x"}});
