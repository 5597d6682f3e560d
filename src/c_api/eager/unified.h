// What TensorFlow's unified API and our additions to it share.

#ifndef UNIFIED_API_SRC_C_API_EAGER_UNIFIED_H_
#define UNIFIED_API_SRC_C_API_EAGER_UNIFIED_H_

#include <string_view>

#include "absl/status/statusor.h"
#include "c_api/eager/context.h"
#include "tensorflow/c/eager/c_api_unified_experimental.h"
#include "unified_api/abstract_function.h"
#include "unified_api/shape.h"

struct TF_AbstractFunction {
  unified::FunctionPtr function;
};

namespace unified::c_api {

absl::StatusOr<Shape> ToPartialShape(TF_Shape shape);

// `outer` may be null.
absl::StatusOr<TF_ExecutionContext*> BeginTrace(const char* name,
                                                TF_ExecutionContext* outer);

// An empty `name` leaves the choice to the trace.
absl::StatusOr<TF_AbstractTensor*> AddParameter(TF_ExecutionContext* context,
                                                std::string_view name,
                                                TF_DataType dtype,
                                                TF_Shape shape);

// Deletes `context` if it is a trace, even on failure. `names` may be null.
absl::StatusOr<TF_AbstractFunction*> EndTrace(TF_ExecutionContext* context,
                                              TF_AbstractTensor* const* results,
                                              const char* const* names,
                                              int count);

}  // namespace unified::c_api

#endif  // UNIFIED_API_SRC_C_API_EAGER_UNIFIED_H_
