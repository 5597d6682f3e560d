// Ops of TensorFlow 1 that a graph may hold, but that never run as they are:
// graph/old/upgrade.h rewrites them first.

#ifndef UNIFIED_API_SRC_OPS_OLD_OPS_H_
#define UNIFIED_API_SRC_OPS_OLD_OPS_H_

#include <string_view>

#include "core/op_record.h"

namespace unified {

// Marks `op` as such. `twin`, a literal, names the op that does its work on
// resources or plain tensors, if there is one.
OpBuilder OldOp(OpBuilder op, std::string_view twin = {});

bool IsOldOp(const OpRecord& record);
// Null if there is none.
const OpRecord* TwinOf(const OpRecord& record);
// Those of `attrs` that `twin` has too. What it calls dtype may be called T.
AttrMap TwinAttrs(const OpRecord& twin, const AttrMap& attrs);

// Adds the old form of `twin`, an update of variables. It takes references for
// the handles, and gives the first of them as `output`.
void AddRefUpdate(OpRegistry& ops, std::string_view name, std::string_view twin,
                  OpBuilder::Specs attrs, OpBuilder::Specs inputs,
                  std::string_view output = "output_ref: Ref(T)");

}  // namespace unified

#endif  // UNIFIED_API_SRC_OPS_OLD_OPS_H_
