// The context that runs each op at once.

#ifndef UNIFIED_API_EAGER_CONTEXT_H_
#define UNIFIED_API_EAGER_CONTEXT_H_

#include <cstdint>
#include <memory>
#include <string>
#include <string_view>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "unified_api/abstract_context.h"

namespace unified {

class Executor;
class FunctionRegistry;

struct RuntimeOptions {
  // How many threads work on one op, the caller included. With 0, as many as
  // the process has cores. Results do not depend on it.
  int threads = 0;
  // The instruction set of the CPU kernels, such as "AVX2". If it is empty, the
  // environment variable UNIFIED_SIMD names it, or else the best one is taken.
  std::string simd = {};
  // Of the default random generator. One seed gives one stream in every run.
  uint64_t seed = 0;
  // Whether functions are inlined, folded and fused. Results do not depend on
  // it; turn it off to check that, or to time ops one by one.
  bool optimize = true;
};

// Its handles are EagerTensors. Any number of threads may share one.
class EagerContext final : public AbstractContext {
 public:
  // A context on the CPU. Fails if the options cannot be met.
  static absl::StatusOr<std::unique_ptr<EagerContext>> Create(
      const RuntimeOptions& options = {});

  EagerContext(std::unique_ptr<Executor> executor, Handle random_state);
  ~EagerContext() override;

  std::unique_ptr<AbstractOperation> CreateOperation() override;
  absl::Status RegisterFunction(FunctionPtr function) override;
  absl::Status RemoveFunction(std::string_view name) override;
  FunctionPtr FindFunction(std::string_view name) const override;
  Handle random_state() override { return random_state_; }

  // Forgets the plans of single ops; they are made again when needed.
  void ClearCaches();

  static bool classof(const AbstractContext* context) {
    return context->kind() == Kind::kEager;
  }

 private:
  friend class EagerOperation;

  std::unique_ptr<Executor> executor_;
  std::unique_ptr<FunctionRegistry> functions_;
  Handle random_state_;
};

}  // namespace unified

#endif  // UNIFIED_API_EAGER_CONTEXT_H_
