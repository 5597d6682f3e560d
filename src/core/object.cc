#include "core/object.h"

namespace unified {

Array Object::AsArray() { return {dtype_, Shape(), Ref<Buffer>::Share(this)}; }

}  // namespace unified
