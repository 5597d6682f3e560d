// What C callers say of their ops that an OpSignature has no place for.

#ifndef UNIFIED_API_SRC_C_API_CUSTOM_OPS_OP_DEFINITION_H_
#define UNIFIED_API_SRC_C_API_CUSTOM_OPS_OP_DEFINITION_H_

#include <optional>
#include <string>

#include "core/op_signature.h"

namespace unified::c_api {

struct OpTraits {
  struct Deprecation {
    int version;
    std::string reason;
  };

  bool is_commutative = false;
  bool is_aggregate = false;
  bool allows_uninitialized_input = false;
  std::optional<Deprecation> deprecation = {};
};

// Nothing unless it is that of an op that was registered in C.
std::optional<OpTraits> TraitsOf(const OpSignature& signature);

}  // namespace unified::c_api

#endif  // UNIFIED_API_SRC_C_API_CUSTOM_OPS_OP_DEFINITION_H_
