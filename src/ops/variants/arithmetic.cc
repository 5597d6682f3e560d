#include "ops/variants/arithmetic.h"

#include <cstddef>
#include <string_view>
#include <utility>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "core/limits.h"
#include "core/status.h"
#include "ops/nested_ops.h"
#include "ops/variants/list.h"
#include "ops/variants/optional.h"

namespace unified {
namespace {

// Walks two variants of one structure, and builds a third from their tensors.
// A handle among them has no arithmetic, and is kept as it is.
class Zipper {
 public:
  using Leaf =
      absl::FunctionRef<absl::StatusOr<Array>(const Array&, const Array&)>;

  explicit Zipper(Leaf leaf) : leaf_(leaf) {}

  absl::StatusOr<Array> Zip(const Array& a, const Array& b, int depth = 0) {
    if (!a.has_value() || !b.has_value()) return a.has_value() ? a : b;
    if (a.dtype() != b.dtype() || a.shape() != b.shape()) {
      return InvalidArgument("cannot add the items ", a.dtype(), a.shape(),
                             " and ", b.dtype(), b.shape());
    }
    if (a.dtype() == kResource) return a;
    if (a.dtype() != kVariant) return leaf_(a, b);
    UNIFIED_RETURN_IF_ERROR(
        CheckDepth(Limit::kNesting, depth + 1, "lists and optionals"));
    const Key key(Object::In(a), Object::In(b));
    if (const auto found = done_.find(key); found != done_.end()) {
      return found->second;
    }
    UNIFIED_ASSIGN_OR_RETURN(Array result, ZipVariants(a, b, depth + 1));
    return done_[key] = std::move(result);
  }

 private:
  using Key = std::pair<const Object*, const Object*>;

  absl::StatusOr<Array> ZipVariants(const Array& a, const Array& b, int depth) {
    const List* list = Object::In<List>(a);
    const List* other_list = Object::In<List>(b);
    if (list != nullptr && other_list != nullptr &&
        list->size() == other_list->size()) {
      return ZipLists(*list, *other_list, depth);
    }
    const Optional* optional = Object::In<Optional>(a);
    const Optional* other = Object::In<Optional>(b);
    if (optional == nullptr || other == nullptr ||
        optional->values().size() != other->values().size()) {
      return InvalidArgument("cannot add the ", Object::In(a)->Describe(),
                             " and the ", Object::In(b)->Describe());
    }
    ArrayList values = optional->values();
    UNIFIED_RETURN_IF_ERROR(
        ZipInto(absl::MakeSpan(values), other->values(), depth));
    return MakeRef<Optional>(std::move(values))->AsArray();
  }

  absl::StatusOr<Array> ZipLists(const List& a, const List& b, int depth) {
    const DType dtype = b.element().dtype;
    UNIFIED_ASSIGN_OR_RETURN(Shape shape,
                             ItemShape(a.element(), dtype, b.element().shape));
    std::vector<Array> items = a.items().ToVector();
    UNIFIED_RETURN_IF_ERROR(
        ZipInto(absl::MakeSpan(items), b.items().ToVector(), depth));
    const Spec element{dtype, std::move(shape)};
    for (const Array& item : items) {
      if (!item.has_value()) continue;
      UNIFIED_RETURN_IF_ERROR(CheckItem(element, dtype, item.shape()));
    }
    return List::Create({element}, PersistentVector(std::move(items)));
  }

  absl::Status ZipInto(absl::Span<Array> items, absl::Span<const Array> others,
                       int depth) {
    for (size_t i = 0; i < items.size(); ++i) {
      UNIFIED_ASSIGN_OR_RETURN(items[i], Zip(items[i], others[i], depth));
    }
    return absl::OkStatus();
  }

  Leaf leaf_;
  // A variant that holds another twice, level upon level, has too many paths.
  absl::flat_hash_map<Key, Array> done_;
};

// Bools and strings have no gradient, but an optional may hold them beside
// numbers that do.
std::string_view AdderOf(DType dtype) {
  if (dtype == kBool) return "LogicalOr";
  return dtype == kString ? "Add" : "AddV2";
}

}  // namespace

absl::Status ZerosLikeVariant(KernelContext& c) {
  const Array& x = c.input(0);
  if (x.dtype() != kVariant) {
    return Unimplemented("it cannot compute with tensors of dtype ", x.dtype());
  }
  Array last;
  const auto zeros = [&](const Array& item,
                         const Array& /*same*/) -> absl::StatusOr<Array> {
    if (!last.has_value() || last.dtype() != item.dtype() ||
        last.shape() != item.shape()) {
      UNIFIED_ASSIGN_OR_RETURN(last, UnsetItem(item.dtype(), item.shape()));
    }
    return last;
  };
  UNIFIED_ASSIGN_OR_RETURN(Array result, Zipper(zeros).Zip(x, x));
  c.set_output(0, std::move(result));
  return absl::OkStatus();
}

absl::Status AddVariants(KernelContext& c) {
  const auto add = [&](const Array& a, const Array& b) {
    return RunNested(c, AdderOf(a.dtype()), {}, {&a, &b});
  };
  Array sum = c.input(0);
  for (const Array& term : c.inputs().subspan(1)) {
    UNIFIED_ASSIGN_OR_RETURN(sum, Zipper(add).Zip(sum, term));
  }
  c.set_output(0, std::move(sum));
  return absl::OkStatus();
}

}  // namespace unified
