// The gradient rules of the pools and of their gradient ops. Each serves the
// op's V2 and 3-D versions too.

#ifndef UNIFIED_API_SRC_OPS_NN_POOL_GRADIENTS_H_
#define UNIFIED_API_SRC_OPS_NN_POOL_GRADIENTS_H_

#include "expr/backward.h"

namespace unified {

// These need the pool's input and output.
void MaxPoolRule(Backward& b);
void MaxPoolGradRule(Backward& b);
void MaxPoolGradGradRule(Backward& b);

// Needs the shapes.
void AvgPoolRule(Backward& b);
void AvgPoolGradRule(Backward& b);

}  // namespace unified

#endif  // UNIFIED_API_SRC_OPS_NN_POOL_GRADIENTS_H_
