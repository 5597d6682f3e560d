// The first object of a program that computes with tensors.

#ifndef UNIFIED_API_RUNTIME_H_
#define UNIFIED_API_RUNTIME_H_

#include <memory>

#include "unified_api/eager_context.h"
#include "unified_api/scopes.h"

namespace unified {

// Owns an eager context with its device and threads, and makes it current on
// the thread that creates it. Other threads join in with
// `ContextScope scope(runtime.context())`. Any thread may destroy it, once no
// call is using it. Tensors, functions, variables, tables and loaded models may
// outlive it, and work in another runtime.
class Runtime {
 public:
  // Throws if the options cannot be met.
  [[nodiscard]] explicit Runtime(const RuntimeOptions& options = {});

  // Valid while the runtime lives.
  EagerContext& context() const { return *context_; }

 private:
  std::unique_ptr<EagerContext> context_;
  ContextScope scope_;
};

}  // namespace unified

#endif  // UNIFIED_API_RUNTIME_H_
