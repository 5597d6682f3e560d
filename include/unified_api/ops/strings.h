// Writing, reading, joining and hashing strings, whatever the locale is.
// Everything here throws Error.

#ifndef UNIFIED_API_OPS_STRINGS_H_
#define UNIFIED_API_OPS_STRINGS_H_

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "unified_api/operand.h"
#include "unified_api/tensor.h"

namespace unified {

// The parts of a printf conversion. The first three are for floating-point and
// complex numbers.
struct AsStringOptions {
  // The number of digits; a negative one means 6.
  int precision = -1;
  // Either of these turns %f into %e or %g.
  bool scientific = false;
  bool shortest = false;
  // The least number of characters.
  int width = -1;
  // Empty, or one flag: "0" pads with zeros, "-" pads on the right, "+" and " "
  // mark positive numbers, and "#" keeps the decimal point.
  std::string fill = {};
};

// Bools become "true" and "false", and complex numbers "(real,imaginary)".
Tensor AsString(const Operand& x, const AsStringOptions& options = {});

// To float, double or an integer of 32 or 64 bits. White space around a number
// is ignored. Throws for any other text, and for an integer out of range.
Tensor StringToNumber(const Operand& strings, DType dtype = kFloat);

// The `parts` have one shape, but for scalars, which are repeated.
Tensor StringJoin(const std::vector<Tensor>& parts,
                  std::string_view separator = "");

// An int64 in [0, buckets), the same on every machine and in TensorFlow. The
// hash is fast, but strings that collide are easy to find.
Tensor StringToHashBucketFast(const Operand& strings, int64_t buckets);

}  // namespace unified

#endif  // UNIFIED_API_OPS_STRINGS_H_
