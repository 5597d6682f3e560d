#include "unified_api/ref.h"

namespace unified {

// Out of line, so that the many places that drop a Ref stay small.
void RefCounted::Destroy() const { delete this; }

}  // namespace unified
