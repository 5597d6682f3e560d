// What the other headers of the C library share.

#ifndef UNIFIED_API_INCLUDE_COMPAT_TENSORFLOW_C_C_API_MACROS_H_
#define UNIFIED_API_INCLUDE_COMPAT_TENSORFLOW_C_C_API_MACROS_H_

#include <stddef.h>

// Marks a function of the library.
#define TF_CAPI_EXPORT __attribute__((visibility("default")))

// A truth value in an argument. TF_BOOL, in contrast, is a dtype.
#ifndef TF_Bool
#define TF_Bool unsigned char
#endif

// The size of a struct up to and including `MEMBER`.
#ifndef TF_OFFSET_OF_END
#define TF_OFFSET_OF_END(TYPE, MEMBER) \
  (offsetof(TYPE, MEMBER) + sizeof(((TYPE*)0)->MEMBER))
#endif

// Lets an enum hold numbers that have no name in C++, as it can in C.
#if defined(__cplusplus) && __cplusplus >= 201103L
#define TF_ENUM_BASE : unsigned int
#else
#define TF_ENUM_BASE
#endif

#endif  // UNIFIED_API_INCLUDE_COMPAT_TENSORFLOW_C_C_API_MACROS_H_
