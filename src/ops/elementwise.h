// The shape rules and lowerings that elementwise ops share.

#ifndef UNIFIED_API_SRC_OPS_ELEMENTWISE_H_
#define UNIFIED_API_SRC_OPS_ELEMENTWISE_H_

#include <cstdint>
#include <optional>

#include "absl/status/status.h"
#include "core/op_record.h"
#include "core/program/map_op.h"
#include "core/shape_inference.h"

namespace unified {

// The output has the shape of the first input.
absl::Status UnchangedShape(ShapeContext& c);

// The output has the shape that all inputs broadcast to.
absl::Status BroadcastShape(ShapeContext& c);

// All inputs have one shape, and so does the output.
absl::Status CommonShape(ShapeContext& c);

// Computes one element of an integer op; nothing if that would overflow or
// fail.
using IntFunction = std::optional<int64_t> (*)(int64_t, int64_t);

// BroadcastShape for two inputs. It also follows small int32 and int64 values
// through `function`, so that arithmetic on sizes keeps shapes known.
ShapeRule BroadcastAndFollow(IntFunction function);

// Gives the output the elements in `ints` that its dtype can hold.
void SetOutputIntsThatFit(ShapeContext& c, PartialInts ints);

// Applies `op` to the one, two or three inputs.
LoweringRule LowerToMap(MapOp op);

}  // namespace unified

#endif  // UNIFIED_API_SRC_OPS_ELEMENTWISE_H_
