// The inputs, outputs and attributes of an op or a function.

#ifndef UNIFIED_API_SRC_CORE_OP_SIGNATURE_H_
#define UNIFIED_API_SRC_CORE_OP_SIGNATURE_H_

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "absl/container/inlined_vector.h"
#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "absl/types/span.h"
#include "unified_api/attr.h"
#include "unified_api/dtype.h"

namespace unified {

// An input or output: one tensor, or a list of them.
struct ArgSpec {
  bool is_list() const {
    return !number_attr.empty() || !type_list_attr.empty();
  }

  std::string name;
  // One of these three gives the dtype. `dtype` also tells whether it is a
  // reference; see ref_types.h.
  DType dtype = DType::kInvalid;
  std::string type_attr = {};
  std::string type_list_attr = {};
  // The attribute that gives the length of a list of one dtype.
  std::string number_attr = {};
};

struct AttrSpec {
  std::string name;
  AttrValue::Kind kind = AttrValue::Kind::kInt;
  std::optional<AttrValue> default_value = {};
  // If not empty, the only values of a type or a string, or of a list's items.
  std::vector<DType> allowed_types = {};
  std::vector<std::string> allowed_strings = {};
  // The least value of an int, or the least length of a list.
  std::optional<int64_t> minimum = {};
};

struct OpSignature {
  // Null if there is none of that name.
  const AttrSpec* FindAttr(std::string_view attr_name) const;

  std::string name;
  std::vector<ArgSpec> inputs = {};
  std::vector<ArgSpec> outputs = {};
  std::vector<AttrSpec> attrs = {};
  // Whether it has an effect or may give other results for the same inputs.
  // Such ops run in program order, and are never dropped, shared or folded.
  bool is_stateful = false;
};

// Parse the notation of TensorFlow's op registrations.
//
// An attribute is "name: kind", then ">= minimum" and "= default" if wanted:
//   "transpose_a: bool = false"     "N: int >= 2"     "dims: list(int) = []"
//   "Tidx: {int32, int64} = int32"  "Tin: list(type)" "shape: shape = ?"
//   "padding: {'SAME', 'VALID'}"    "T: {floating, complex, int32}"
// A set of types may name the groups signed, unsigned, integer, floating,
// complex, real (integer and floating) and number (real and complex).
absl::StatusOr<AttrSpec> ParseAttrSpec(std::string_view text);
// An argument is "x: float", "x: T", "values: N * T", "args: Tin" or "ref:
// Ref(T)". The attributes that it names must be among `attrs`.
absl::StatusOr<ArgSpec> ParseArgSpec(std::string_view text,
                                     absl::Span<const AttrSpec> attrs);

using DTypeList = absl::InlinedVector<DType, 6>;

// Whether `value` has the kind that `spec` asks for and meets its constraints.
absl::Status CheckAttr(const AttrSpec& spec, const AttrValue& value);

// Adds to `attrs` what follows from the inputs, then the defaults, and checks
// the whole against the signature. Attributes that the signature does not know
// are left alone, and an input of dtype kInvalid (unknown) fits anywhere.
// `groups` is as AbstractOperation::input_groups() gives it, or empty.
absl::Status CompleteAttrs(const OpSignature& signature,
                           absl::Span<const DType> inputs,
                           absl::Span<const int> groups, AttrMap& attrs);

// How many tensors `arg` stands for under `attrs`.
absl::StatusOr<int> ArgLength(const ArgSpec& arg, const AttrMap& attrs);

// The dtypes of `args` under `attrs`, with lists flattened.
absl::StatusOr<DTypeList> ArgTypes(absl::Span<const ArgSpec> args,
                                   const AttrMap& attrs);

}  // namespace unified

#endif  // UNIFIED_API_SRC_CORE_OP_SIGNATURE_H_
