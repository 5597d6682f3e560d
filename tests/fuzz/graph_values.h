// Drawn dtypes, shapes, tensors and attributes for the nodes of a graph. Most
// are small and ordinary, so that a graph goes on running.

#ifndef UNIFIED_API_TESTS_FUZZ_GRAPH_VALUES_H_
#define UNIFIED_API_TESTS_FUZZ_GRAPH_VALUES_H_

#include <string>

#include "absl/types/span.h"
#include "core/op_signature.h"
#include "tests/fuzz/dice.h"
#include "unified_api/array.h"
#include "unified_api/attr.h"

namespace unified::fuzz {

DType AnyDType(Dice& dice);

// Full, and of few elements.
Shape SmallShape(Dice& dice);

// A shape like `shape`, which may be partial, huge or invalid.
Shape ShapeNear(const Shape& shape, Dice& dice);

// Small numbers, or strings that as paths stay in the working directory. Floats
// stand in for a dtype that has no plain elements. Throws if it is too large.
Array SmallValues(DType dtype, const Shape& shape, Dice& dice);

// `functions` are the names that a function attribute may have.
AttrValue AnyAttr(const AttrSpec& spec, absl::Span<const std::string> functions,
                  Dice& dice);
AttrValue AttrNear(const AttrValue& value,
                   absl::Span<const std::string> functions, Dice& dice);

}  // namespace unified::fuzz

#endif  // UNIFIED_API_TESTS_FUZZ_GRAPH_VALUES_H_
