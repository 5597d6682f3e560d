#include "core/object.h"

#include <utility>

namespace unified {

Array Object::AsArray() {
  Array array;
  array.dtype_ = dtype_;
  array.buffer_ = Ref<Buffer>::Share(this);
  return array;
}

void Object::Destroy() const {
  struct Queue {
    const Object* first = nullptr;
    bool is_draining = false;
  };
  [[gnu::tls_model("initial-exec")]] static thread_local Queue queue;
  next_to_destroy_ = std::exchange(queue.first, this);
  if (std::exchange(queue.is_draining, true)) return;
  while (queue.first != nullptr) {
    delete std::exchange(queue.first, queue.first->next_to_destroy_);
  }
  queue.is_draining = false;
}

}  // namespace unified
