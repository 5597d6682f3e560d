// Small steps that loading, saving and freezing have in common.

#ifndef UNIFIED_API_SRC_FORMATS_SAVED_MODEL_REWRITING_H_
#define UNIFIED_API_SRC_FORMATS_SAVED_MODEL_REWRITING_H_

#include <string>
#include <string_view>

#include "absl/status/statusor.h"
#include "absl/types/span.h"
#include "graph/graph_function.h"

namespace unified {

absl::StatusOr<Array> StringScalar(const std::string& text);

// The body of `function` with its calls inlined, and without unused nodes.
// What leads to a cycle stays a call.
absl::StatusOr<FunctionBody> FlatBody(GraphFunctionPtr function);

// For a function from a file whose parameters have changed.
void ForgetWrittenSignature(FunctionBody& body);

// NotFound for a model's part, such as a "signature", with those that it has.
absl::Status NoSuch(std::string_view part, std::string_view name,
                    absl::Span<const std::string_view> names);

}  // namespace unified

#endif  // UNIFIED_API_SRC_FORMATS_SAVED_MODEL_REWRITING_H_
