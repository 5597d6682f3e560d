#include "ops/variants/variant.h"

#include <algorithm>
#include <utility>

namespace unified {

int64_t Variant::NestingOf(absl::Span<const Array> arrays) {
  int64_t nesting = 0;
  for (const Array& array : arrays) {
    if (const Variant* variant = In<Variant>(array)) {
      nesting = std::max(nesting, variant->inner_nesting_ + 1);
    }
  }
  return nesting;
}

void Variant::Destroy() const {
  struct Queue {
    const Variant* first = nullptr;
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
