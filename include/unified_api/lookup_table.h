// Hash tables that ops can read, such as a model's vocabulary. Everything here
// throws Error.

#ifndef UNIFIED_API_LOOKUP_TABLE_H_
#define UNIFIED_API_LOOKUP_TABLE_H_

#include <string_view>
#include <utility>

#include "unified_api/operand.h"
#include "unified_api/tensor.h"

namespace unified {

// A reference to a table whose keys are int32, int64 or strings. Copies refer
// to the same table, and threads may share it; each call is atomic. No gradient
// flows through it.
//
// A trace captures a table by reference, and the function keeps it alive. One
// that is made inside a trace is made anew by each call, as in eager code.
// Outside a trace, making one needs no Runtime. The name is a label for errors.
class LookupTable {
 public:
  struct Entries {
    Tensor keys;
    Tensor values;
  };

  // A table that never changes. The `keys` and `values` have one shape, and
  // equal keys must have equal values.
  LookupTable(std::string_view name, const Operand& keys,
              const Operand& values);

  // An empty table, each of whose values is a scalar or a vector.
  static LookupTable Mutable(std::string_view name, DType key_dtype,
                             DType value_dtype, const Shape& value_shape = {});

  DType key_dtype() const { return key_dtype_; }
  DType value_dtype() const { return value_dtype_; }

  // The scalar of dtype kResource that TensorFlow's table ops take.
  const Tensor& handle() const { return handle_; }

  // The value of each key, or else `fallback`, which has the shape of a value.
  Tensor Find(const Operand& keys, const Operand& fallback) const;

  // The number of keys, as an int64.
  Tensor Size() const;

  // All keys as a vector, and their values. The same calls give the same order.
  Entries Export() const;

  // Only for a mutable table. Of equal keys the last counts, and removing a key
  // that is not there does nothing.
  void Insert(const Operand& keys, const Operand& values) const;
  void Remove(const Operand& keys) const;

 private:
  LookupTable(Tensor handle, DType key_dtype, DType value_dtype)
      : handle_(std::move(handle)),
        key_dtype_(key_dtype),
        value_dtype_(value_dtype) {}

  Tensor handle_;
  DType key_dtype_;
  DType value_dtype_;
};

}  // namespace unified

#endif  // UNIFIED_API_LOOKUP_TABLE_H_
