// LLVM's checked casts, for contexts, operations, handles and functions:
//
//   if (auto* tracing = dyn_cast<TracingContext>(&context)) { ... }
//
// This is the only public header that needs LLVM's headers; no LLVM library is
// linked. With CMake, link `unified_api::casting` to find them.

#ifndef UNIFIED_API_CASTING_H_
#define UNIFIED_API_CASTING_H_

#include "llvm/Support/Casting.h"

namespace unified {

using llvm::cast;              // NOLINT(misc-unused-using-decls)
using llvm::dyn_cast;          // NOLINT(misc-unused-using-decls)
using llvm::dyn_cast_or_null;  // NOLINT(misc-unused-using-decls)
using llvm::isa;               // NOLINT(misc-unused-using-decls)

}  // namespace unified

#endif  // UNIFIED_API_CASTING_H_
