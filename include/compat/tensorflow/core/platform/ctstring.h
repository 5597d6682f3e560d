// TF_TString: a string of any bytes in 24 bytes, with inline functions.
//
// Bindings compile these functions into themselves, so the layout and the use
// of malloc are part of the ABI. If memory runs out, a string keeps its value,
// and a function that returns its bytes returns null.

#ifndef UNIFIED_API_INCLUDE_COMPAT_TENSORFLOW_CORE_PLATFORM_CTSTRING_H_
#define UNIFIED_API_INCLUDE_COMPAT_TENSORFLOW_CORE_PLATFORM_CTSTRING_H_

#include <stddef.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>

#if defined(__BYTE_ORDER__) && __BYTE_ORDER__ != __ORDER_LITTLE_ENDIAN__
#error "TF_TString is laid out for little-endian machines."
#endif

// Where the bytes are. Every form begins with `size << 2 | type`.
typedef enum TF_TString_Type {
  TF_TSTR_SMALL = 0,   // In the struct itself.
  TF_TSTR_LARGE = 1,   // In a block from malloc, which the string owns.
  TF_TSTR_OFFSET = 2,  // A fixed distance after the struct; read-only.
  TF_TSTR_VIEW = 3,    // In memory of someone else's; read-only.
  TF_TSTR_TYPE_MASK = 3
} TF_TString_Type;

enum { TF_TString_SmallCapacity = 22 };

typedef struct TF_TString_Small {
  uint8_t size;
  char str[TF_TString_SmallCapacity + 1];
} TF_TString_Small;

typedef struct TF_TString_Large {
  size_t size;
  size_t cap;  // The block has one more byte, for a closing zero.
  char* ptr;
} TF_TString_Large;

typedef struct TF_TString_Offset {
  uint32_t size;
  uint32_t offset;
  uint32_t count;
} TF_TString_Offset;

typedef struct TF_TString_View {
  size_t size;
  const char* ptr;
} TF_TString_View;

typedef struct TF_TString_Raw {
  uint8_t raw[24];
} TF_TString_Raw;

typedef struct TF_TString {
  union {
    TF_TString_Small smll;
    TF_TString_Large large;
    TF_TString_Offset offset;
    TF_TString_View view;
    TF_TString_Raw raw;
  } u;
} TF_TString;

// NOLINTBEGIN(google-readability-casting): this is C too.

// Makes raw memory an empty string. All other functions need that first.
static inline void TF_TString_Init(TF_TString* str) {
  memset(str, 0, sizeof *str);
}

static inline TF_TString_Type TF_TString_GetType(const TF_TString* str) {
  return (TF_TString_Type)(str->u.raw.raw[0] & TF_TSTR_TYPE_MASK);
}

// Frees the block that the string owns, if any; it is then empty.
static inline void TF_TString_Dealloc(TF_TString* str) {
  if (TF_TString_GetType(str) != TF_TSTR_LARGE) return;
  free(str->u.large.ptr);
  TF_TString_Init(str);
}

static inline size_t TF_TString_GetSize(const TF_TString* str) {
  const TF_TString_Type type = TF_TString_GetType(str);
  if (type == TF_TSTR_SMALL) return (size_t)str->u.smll.size >> 2;
  if (type == TF_TSTR_OFFSET) return str->u.offset.size >> 2;
  return (type == TF_TSTR_LARGE ? str->u.large.size : str->u.view.size) >> 2;
}

// The size that the string can reach where it is; 0 if it is read-only.
static inline size_t TF_TString_GetCapacity(const TF_TString* str) {
  const TF_TString_Type type = TF_TString_GetType(str);
  if (type == TF_TSTR_SMALL) return TF_TString_SmallCapacity;
  return type == TF_TSTR_LARGE ? str->u.large.cap : 0;
}

// The bytes. Those of a read-only string need not end with a zero.
static inline const char* TF_TString_GetDataPointer(const TF_TString* str) {
  const TF_TString_Type type = TF_TString_GetType(str);
  if (type == TF_TSTR_SMALL) return str->u.smll.str;
  if (type == TF_TSTR_OFFSET) return (const char*)str + str->u.offset.offset;
  return type == TF_TSTR_LARGE ? str->u.large.ptr : str->u.view.ptr;
}

// For the functions below: moves the first `size` bytes of the string into a
// new block with room for `capacity`. Returns 0 if memory has run out.
static inline int TF_TString_MoveToBlock(TF_TString* str, size_t size,
                                         size_t capacity) {
  const size_t rounded = capacity | 15;
  char* block = rounded <= SIZE_MAX >> 2 ? (char*)malloc(rounded + 1) : NULL;
  if (block == NULL) return 0;
  if (size > 0) memcpy(block, TF_TString_GetDataPointer(str), size);
  block[size] = '\0';
  TF_TString_Dealloc(str);
  str->u.large.size = size << 2 | TF_TSTR_LARGE;
  str->u.large.cap = rounded;
  str->u.large.ptr = block;
  return 1;
}

// Makes room for `capacity` bytes without changing the value.
static inline void TF_TString_Reserve(TF_TString* str, size_t capacity) {
  const size_t size = TF_TString_GetSize(str);
  if (capacity > TF_TString_SmallCapacity &&
      capacity > TF_TString_GetCapacity(str)) {
    TF_TString_MoveToBlock(str, size, capacity > size ? capacity : size);
  }
}

// The same, but room that has to grow at least doubles.
static inline void TF_TString_ReserveAmortized(TF_TString* str,
                                               size_t capacity) {
  const size_t present = TF_TString_GetCapacity(str);
  if (capacity <= present) return;
  TF_TString_Reserve(str, capacity > 2 * present ? capacity : 2 * present);
}

// Cuts or extends the string, which then owns its bytes, and returns those.
static inline char* TF_TString_ResizeUninitialized(TF_TString* str,
                                                   size_t size) {
  const size_t old_size = TF_TString_GetSize(str);
  const size_t kept = size < old_size ? size : old_size;
  if (size <= TF_TString_SmallCapacity) {
    TF_TString result;
    TF_TString_Init(&result);
    result.u.smll.size = (uint8_t)(size << 2);
    if (kept > 0) {
      memcpy(result.u.smll.str, TF_TString_GetDataPointer(str), kept);
    }
    TF_TString_Dealloc(str);
    *str = result;
    return str->u.smll.str;
  }
  if (size > TF_TString_GetCapacity(str) &&
      !TF_TString_MoveToBlock(str, kept, size)) {
    return NULL;
  }
  str->u.large.size = size << 2 | TF_TSTR_LARGE;
  str->u.large.ptr[size] = '\0';
  return str->u.large.ptr;
}

// The same, with `fill` in the new bytes.
static inline char* TF_TString_Resize(TF_TString* str, size_t size, char fill) {
  const size_t old_size = TF_TString_GetSize(str);
  char* bytes = TF_TString_ResizeUninitialized(str, size);
  if (bytes != NULL && size > old_size) {
    memset(bytes + old_size, fill, size - old_size);
  }
  return bytes;
}

// The bytes, for writing. A read-only string first takes a copy of its own.
static inline char* TF_TString_GetMutableDataPointer(TF_TString* str) {
  if (TF_TString_GetType(str) == TF_TSTR_LARGE) return str->u.large.ptr;
  return TF_TString_ResizeUninitialized(str, TF_TString_GetSize(str));
}

// Makes `dst` a copy of the bytes, which must not be its own.
static inline void TF_TString_Copy(TF_TString* dst, const char* src,
                                   size_t size) {
  char* bytes;
  // What a read-only string refers to may be gone by now.
  if (TF_TString_GetCapacity(dst) == 0) TF_TString_Init(dst);
  bytes = TF_TString_ResizeUninitialized(dst, size);
  if (bytes != NULL && size > 0) memcpy(bytes, src, size);
}

// Makes `dst` refer to the bytes, which must last as long as it is read.
static inline void TF_TString_AssignView(TF_TString* dst, const char* src,
                                         size_t size) {
  TF_TString_Dealloc(dst);
  dst->u.view.size = size << 2 | TF_TSTR_VIEW;
  dst->u.view.ptr = src;
}

// Adds bytes, which must not be its own, to the end of `dst`.
static inline void TF_TString_AppendN(TF_TString* dst, const char* src,
                                      size_t size) {
  const size_t old_size = TF_TString_GetSize(dst);
  char* bytes;
  if (size == 0 || size > SIZE_MAX - old_size) return;
  TF_TString_ReserveAmortized(dst, old_size + size);
  bytes = TF_TString_ResizeUninitialized(dst, old_size + size);
  if (bytes != NULL) memcpy(bytes + old_size, src, size);
}

static inline void TF_TString_Append(TF_TString* dst, const TF_TString* src) {
  TF_TString_AppendN(dst, TF_TString_GetDataPointer(src),
                     TF_TString_GetSize(src));
}

// Gives `dst` the value of `src`: a view if that is read-only, else a copy.
static inline void TF_TString_Assign(TF_TString* dst, const TF_TString* src) {
  const char* bytes = TF_TString_GetDataPointer(src);
  if (dst == src) return;
  if (TF_TString_GetCapacity(src) == 0) {
    TF_TString_AssignView(dst, bytes, TF_TString_GetSize(src));
  } else {
    TF_TString_Copy(dst, bytes, TF_TString_GetSize(src));
  }
}

// The same, except that a block changes hands and leaves `src` empty.
static inline void TF_TString_Move(TF_TString* dst, TF_TString* src) {
  if (dst == src || TF_TString_GetType(src) != TF_TSTR_LARGE) {
    TF_TString_Assign(dst, src);
    return;
  }
  TF_TString_Dealloc(dst);
  *dst = *src;
  TF_TString_Init(src);
}

// NOLINTEND(google-readability-casting)

#endif  // UNIFIED_API_INCLUDE_COMPAT_TENSORFLOW_CORE_PLATFORM_CTSTRING_H_
