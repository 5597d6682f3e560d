// What TensorFlow's Python takes for granted in a function, since its own
// tracer always provides it.

#ifndef UNIFIED_API_SRC_FORMATS_SAVED_MODEL_PYTHON_FORM_H_
#define UNIFIED_API_SRC_FORMATS_SAVED_MODEL_PYTHON_FORM_H_

#include "absl/status/statusor.h"
#include "graph/graph_function.h"

namespace unified {

// A copy in which, at any depth, each loop's values start with a counter and a
// limit, and each parameter that is a variable says what it holds. Python's
// gradients need both, and tf2onnx would misread a loop without the first.
absl::StatusOr<FunctionBody> InPythonsForm(const FunctionBody& body);

}  // namespace unified

#endif  // UNIFIED_API_SRC_FORMATS_SAVED_MODEL_PYTHON_FORM_H_
