// The context that records ops for their gradients. Nothing here throws.

#ifndef UNIFIED_API_TAPE_CONTEXT_H_
#define UNIFIED_API_TAPE_CONTEXT_H_

#include <memory>
#include <string_view>
#include <vector>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "absl/types/span.h"
#include "unified_api/abstract_context.h"
#include "unified_api/abstract_operation.h"
#include "unified_api/gradient.h"
#include "unified_api/weak_context.h"

namespace unified {

namespace internal {
class Tape;
}  // namespace internal

struct TapeOptions {
  // Whether Gradients may be called more than once. Otherwise it frees each
  // saved tensor as soon as it has used it.
  bool persistent = false;
};

// Passes ops on to the context that it wraps, and notes those that depend on a
// watched tensor, with just the tensors that their gradients need. So the same
// code is differentiated eagerly, in a trace, or, for higher derivatives, under
// another tape. Its handles are those of the innermost context. One thread at a
// time may use it.
class TapeContext final : public AbstractContext {
 public:
  // Once `inner` is gone, ops and gradients are FailedPrecondition.
  explicit TapeContext(AbstractContext& inner, const TapeOptions& options = {});
  // Wraps another tape; it is no copy.
  // NOLINTNEXTLINE(google-explicit-constructor)
  explicit TapeContext(TapeContext& inner, const TapeOptions& options = {})
      : TapeContext(static_cast<AbstractContext&>(inner), options) {}
  ~TapeContext() override;

  // Follows `tensor` from now on. It is of a floating-point or complex dtype, a
  // list of such tensors, or a variable's handle. The tape sees the reads of a
  // variable, and not what is assigned to it.
  absl::Status Watch(const Handle& tensor);

  // For each source, the gradient of the sum of the targets, each weighted by
  // its seed. `seeds` is empty or has one for each target, of its dtype and
  // shape; a null or missing seed is ones. The ops go to the wrapped context.
  //
  // A source has no gradient if no target depends on it, or if it is neither
  // watched nor computed from what is. An op without a gradient on a path from
  // a source to a target is NotFound.
  absl::StatusOr<std::vector<Gradient>> Gradients(
      absl::Span<const Handle> targets, absl::Span<const Handle> sources,
      absl::Span<const Handle> seeds = {});

  std::unique_ptr<AbstractOperation> CreateOperation() override;
  absl::Status RegisterFunction(FunctionPtr function) override;
  absl::Status RemoveFunction(std::string_view name) override;
  FunctionPtr FindFunction(std::string_view name) const override;
  Handle random_state() override;
  AbstractContext* wrapped() const override { return inner_.get(); }
  bool Tracks(const AbstractTensorHandle& tensor) const override;

  // The library's own record of the ops.
  const std::shared_ptr<internal::Tape>& tape() const { return tape_; }

  static bool classof(const AbstractContext* context) {
    return context->kind() == Kind::kTape;
  }

 private:
  internal::WeakContext inner_;
  TapeOptions options_;
  std::shared_ptr<internal::Tape> tape_;
  bool is_spent_ = false;
};

// The wrapped context checks its inputs when it is executed, not when they are
// added.
class TapeOperation final : public AbstractOperation {
 public:
  explicit TapeOperation(TapeContext& context);

  AbstractOperation* wrapped() const override { return inner_.get(); }

  static bool classof(const AbstractOperation* operation) {
    return operation->kind() == Kind::kTape;
  }

 private:
  absl::Status CheckInput(const AbstractTensorHandle& input) const override;
  absl::Status Run(HandleList& outputs) override;
  void OnReset() override;
  absl::Status PassOn(HandleList& outputs);

  TapeContext& tape_context_;
  std::unique_ptr<AbstractOperation> inner_;
  absl::Status reset_status_;
};

}  // namespace unified

#endif  // UNIFIED_API_TAPE_CONTEXT_H_
