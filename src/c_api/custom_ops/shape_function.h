// The shape functions of ops that are registered in C.

#ifndef UNIFIED_API_SRC_C_API_CUSTOM_OPS_SHAPE_FUNCTION_H_
#define UNIFIED_API_SRC_C_API_CUSTOM_OPS_SHAPE_FUNCTION_H_

#include <functional>

#include "tensorflow/c/ops.h"
#include "unified_api/custom_op.h"

namespace unified::c_api {

// Empty if `function` is null.
std::function<void(ShapeCall&)> ShapeRuleOf(
    void (*function)(TF_ShapeInferenceContext*, TF_Status*)) noexcept;

}  // namespace unified::c_api

#endif  // UNIFIED_API_SRC_C_API_CUSTOM_OPS_SHAPE_FUNCTION_H_
