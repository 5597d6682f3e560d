// For the ops whose first input is the handle of a table: a resource or, in the
// ops of TensorFlow 1, two strings that name a container and a table in it.

#ifndef UNIFIED_API_SRC_OPS_TABLES_TABLE_HANDLES_H_
#define UNIFIED_API_SRC_OPS_TABLES_TABLE_HANDLES_H_

#include <string_view>

#include "absl/functional/function_ref.h"
#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "core/op_context.h"
#include "core/op_record.h"
#include "ops/tables/table.h"

namespace unified {

absl::Status CheckTableHandle(ShapeContext& c);

// The table lasts while the kernel runs.
absl::StatusOr<Table*> TableOf(const KernelContext& c);
absl::StatusOr<Table*> ImmutableTableOf(const KernelContext& c);

// Adds the op `name`, which takes strings, and its twin with the suffix V2,
// which takes a resource. Both are stateful. `finish` adds what follows the
// handle.
void AddTableOp(OpRegistry& ops, std::string_view name,
                std::string_view summary, OpBuilder::Specs attrs,
                absl::FunctionRef<void(OpBuilder&)> finish);

}  // namespace unified

#endif  // UNIFIED_API_SRC_OPS_TABLES_TABLE_HANDLES_H_
