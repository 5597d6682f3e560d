// Another name under which TensorFlow ships TF_TString.

#ifndef UNIFIED_API_INCLUDE_COMPAT_TSL_PLATFORM_CTSTRING_H_
#define UNIFIED_API_INCLUDE_COMPAT_TSL_PLATFORM_CTSTRING_H_

#include "tensorflow/core/platform/ctstring.h"  // IWYU pragma: export

#endif  // UNIFIED_API_INCLUDE_COMPAT_TSL_PLATFORM_CTSTRING_H_
