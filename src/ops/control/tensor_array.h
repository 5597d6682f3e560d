// The resource behind the TensorArray ops, where a list cannot stand in for it.

#ifndef UNIFIED_API_SRC_OPS_CONTROL_TENSOR_ARRAY_H_
#define UNIFIED_API_SRC_OPS_CONTROL_TENSOR_ARRAY_H_

#include <cstdint>
#include <map>
#include <mutex>
#include <optional>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "core/memory/memory_charge.h"
#include "core/object.h"
#include "core/op_context.h"

namespace unified {

// Each item is written once, and not after it has been read. All items fit the
// contents, which only ever become more exact.
class TensorArray final : public Object {
 public:
  struct Options {
    Spec element;
    bool grows = false;
    bool clears_after_read = true;
    // Whether the first item fixes the shape of all.
    bool has_one_shape = false;
    // Whether a second write adds to the first, as a gradient's does.
    bool accumulates = false;
  };

  // `size` must have passed CheckListSize. Throws Error past memory_bytes.
  TensorArray(Options options, int64_t size);

  absl::StatusOr<int64_t> Size() const;
  // An item that was never written is zeros, if `hint` helps to know its shape.
  absl::StatusOr<Array> Read(int64_t index, DType dtype, const Shape& hint);
  absl::Status Write(const KernelContext& c, int64_t index, const Array& value);
  void Close();

  // The handle of the array in which `source` sums the gradients of this one's
  // items, with `leading` axes before theirs. This one then stops growing.
  absl::StatusOr<Array> Gradient(const std::string& source,
                                 const Shape& leading);

  Spec contents() const override;
  std::string Describe() const override;

 private:
  struct Item {
    Array value;
    // Outlasts the value. A gradient's item has it before it is written.
    std::optional<Shape> shape;
    bool was_read = false;
  };

  // These need the lock.
  absl::Status GrowTo(int64_t size);
  absl::Status CheckOpen() const;
  absl::Status CheckUse(int64_t index, DType dtype, bool may_grow) const;

  mutable std::mutex mutex_;
  Options options_;
  std::vector<Item> items_;
  MemoryCharge charge_;
  std::map<std::string, Array> gradients_;
  bool is_closed_ = false;
};

}  // namespace unified

#endif  // UNIFIED_API_SRC_OPS_CONTROL_TENSOR_ARRAY_H_
