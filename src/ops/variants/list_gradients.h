// The gradient rules of the list ops. The gradient of a list is a list of the
// same length, in which an unset item stands for zeros. Each comment lists what
// the rules below it need.

#ifndef UNIFIED_API_SRC_OPS_VARIANTS_LIST_GRADIENTS_H_
#define UNIFIED_API_SRC_OPS_VARIANTS_LIST_GRADIENTS_H_

#include "core/op_record.h"

namespace unified {

// Nothing.
void ListPopBackGradient(Backward& b);
void ListStackGradient(Backward& b);

// "lengths".
void ListConcatGradient(Backward& b);

// "shapes".
void ListPushBackGradient(Backward& b);
void ListFromTensorGradient(Backward& b);
void ListSplitGradient(Backward& b);
void ListScatterGradient(Backward& b);

// "input_handle".
void ListResizeGradient(Backward& b);
void ListGetItemGradient(Backward& b);
void ListGatherGradient(Backward& b);

// "shapes" and "input_handle for input_handle".
void ListSetItemGradient(Backward& b);
void ListScatterIntoGradient(Backward& b);

}  // namespace unified

#endif  // UNIFIED_API_SRC_OPS_VARIANTS_LIST_GRADIENTS_H_
