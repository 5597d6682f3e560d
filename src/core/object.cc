#include "core/object.h"

namespace unified {

Array Object::AsArray() {
  Array array;
  array.dtype_ = dtype_;
  array.buffer_ = Ref<Buffer>::Share(this);
  return array;
}

}  // namespace unified
