#include "unified_api/shape.h"

#include <algorithm>
#include <cstdint>
#include <ostream>
#include <string>

namespace unified {

bool Shape::is_full() const {
  return has_rank_ &&
         std::ranges::all_of(dims_, [](int64_t size) { return size >= 0; });
}

int64_t Shape::num_elements() const {
  if (!has_rank_) return kAny;
  int64_t product = 1;
  for (const int64_t size : dims_) {
    if (size < 0 || __builtin_mul_overflow(product, size, &product))
      return kAny;
  }
  return product;
}

bool Shape::IsCompatibleWith(const Shape& other) const {
  return !has_rank_ || !other.has_rank_ ||
         std::ranges::equal(dims_, other.dims_, [](int64_t a, int64_t b) {
           return a == b || a == kAny || b == kAny;
         });
}

bool Shape::Refines(const Shape& other) const {
  if (!other.has_rank_) return true;
  return has_rank_ &&
         std::ranges::equal(dims_, other.dims_, [](int64_t a, int64_t b) {
           return a == b || b == kAny;
         });
}

std::string Shape::ToString() const {
  if (!has_rank_) return "[...]";
  std::string text = "[";
  for (const int64_t size : dims_) {
    if (text.size() > 1) text += ',';
    text += size == kAny ? "?" : std::to_string(size);
  }
  return text + ']';
}

std::ostream& operator<<(std::ostream& out, const Shape& shape) {
  return out << shape.ToString();
}

std::ostream& operator<<(std::ostream& out, const Spec& spec) {
  if (!spec.name.empty()) out << spec.name << ": ";
  return out << spec.dtype << spec.shape;
}

}  // namespace unified
