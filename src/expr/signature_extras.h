// What a Function of a loaded model has beside its graph.

#ifndef UNIFIED_API_SRC_EXPR_SIGNATURE_EXTRAS_H_
#define UNIFIED_API_SRC_EXPR_SIGNATURE_EXTRAS_H_

#include <map>
#include <memory>
#include <string>

#include "unified_api/array.h"
#include "unified_api/function.h"

namespace unified::internal {

struct SignatureExtras {
  // By the names of the inputs that have one.
  std::map<std::string, Array> defaults = {};
  // Keeps the temporary files of assets.
  std::shared_ptr<const void> files;
};

// Empty for a function that no loaded model gave.
SignatureExtras ExtrasOf(const Function& function);
Function WithExtras(FunctionPtr function, SignatureExtras extras);

}  // namespace unified::internal

#endif  // UNIFIED_API_SRC_EXPR_SIGNATURE_EXTRAS_H_
