// Arguments that are TensorFlow 1's references, as in "ref: Ref(T)".

#ifndef UNIFIED_API_SRC_CORE_REF_TYPES_H_
#define UNIFIED_API_SRC_CORE_REF_TYPES_H_

#include <cstdint>

#include "core/dtypes.h"
#include "core/op_signature.h"

namespace unified {

constexpr DType WithRef(DType dtype) {
  return static_cast<DType>(static_cast<int32_t>(WithoutRef(dtype)) +
                            kRefDTypeOffset);
}

// The ArgSpec::dtype of a reference whose dtype an attribute gives.
inline constexpr DType kRefOfAttr = WithRef(DType::kInvalid);

inline bool IsRefArg(const ArgSpec& arg) {
  return arg.dtype == kRefOfAttr || IsRefDType(arg.dtype);
}

}  // namespace unified

#endif  // UNIFIED_API_SRC_CORE_REF_TYPES_H_
