// The functions of one If, Case or While must all take the same arguments.

#ifndef UNIFIED_API_SRC_TRACING_SHARED_CAPTURES_H_
#define UNIFIED_API_SRC_TRACING_SHARED_CAPTURES_H_

#include <vector>

#include "absl/container/flat_hash_map.h"
#include "absl/status/statusor.h"
#include "absl/types/span.h"
#include "unified_api/abstract_function.h"

namespace unified {

// Equal for handles that stand for the same tensor, or for the same variable.
const void* IdentityOf(const AbstractTensorHandle& capture);

// All that any of some functions captures.
class SharedCaptures {
 public:
  explicit SharedCaptures(absl::Span<const FunctionPtr> functions);

  const std::vector<Handle>& handles() const { return handles_; }

  // One of those functions, with an ordinary parameter for each of `handles()`
  // in place of its captures. With `returns_them`, as a loop's body must, these
  // are its last results too.
  absl::StatusOr<FunctionPtr> AsParameters(const FunctionPtr& function,
                                           bool returns_them = false) const;

 private:
  std::vector<Handle> handles_;
  absl::flat_hash_map<const void*, size_t> positions_;
};

}  // namespace unified

#endif  // UNIFIED_API_SRC_TRACING_SHARED_CAPTURES_H_
