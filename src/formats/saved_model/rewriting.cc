#include "formats/saved_model/rewriting.h"

#include <utility>

#include "core/calls.h"
#include "core/quoted_list.h"
#include "core/status.h"
#include "core/suggest.h"
#include "graph/function_def.h"
#include "graph/graph_export.h"
#include "graph/passes.h"
#include "graph/recursion.h"

namespace unified {

absl::StatusOr<Array> StringScalar(const std::string& text) {
  UNIFIED_ASSIGN_OR_RETURN(Array scalar, Array::Allocate(kString, {}));
  scalar.mutable_values<std::string>()[0] = text;
  return scalar;
}

absl::StatusOr<FunctionBody> FlatBody(GraphFunctionPtr function) {
  if (LeadsToCycle(function.get()) && !HasOwnAttrs(*function)) {
    return CallerOf(function);
  }
  if (!function->is_closed()) {
    UNIFIED_ASSIGN_OR_RETURN(function, Specialize(*function, {}, {}));
  }
  UNIFIED_ASSIGN_OR_RETURN(
      FunctionBody body, InlineCalls(function->body(), /*even_if_open=*/true));
  if (HasUnusedNodes(body)) return Prune(body);
  return body;
}

void ForgetWrittenSignature(FunctionBody& body) {
  body.declared_signature.reset();
  body.other_fields.clear();
  body.attrs.Erase("_input_shapes");
}

absl::Status NoSuch(std::string_view part, std::string_view name,
                    absl::Span<const std::string_view> names) {
  return NotFound("the model has no ", part, ' ', Quoted(name), " (it has ",
                  QuotedList(names), ")", DidYouMean(name, names));
}

}  // namespace unified
