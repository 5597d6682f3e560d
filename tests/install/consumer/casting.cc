// Compiles only if the package has found LLVM's headers.

#include "unified_api/casting.h"
