// Contexts that record ops instead of running them, and the engines that make
// such contexts.

#ifndef UNIFIED_API_TRACING_CONTEXT_H_
#define UNIFIED_API_TRACING_CONTEXT_H_

#include <functional>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "unified_api/abstract_context.h"

namespace unified {

// A tensor whose value exists only when the traced function runs.
class TracingTensorHandle : public AbstractTensorHandle {
 public:
  static bool classof(const AbstractTensorHandle* handle) {
    return handle->kind() == Kind::kGraph ||
           handle->kind() == Kind::kOtherTracing;
  }

 protected:
  using AbstractTensorHandle::AbstractTensorHandle;
};

// An operation of a TracingContext: executing it adds a node.
class TracingOperation : public AbstractOperation {
 public:
  // Names the node that Execute adds; call it after Reset. The open name scopes
  // go in front, and a number behind if the name is taken. A name starts with a
  // letter, a digit or a dot, and may go on with these and `_`, `-`, `/`, `>`.
  virtual absl::Status SetOpName(std::string_view name) = 0;

  static bool classof(const AbstractOperation* operation) {
    return operation->kind() == Kind::kGraph ||
           operation->kind() == Kind::kOtherTracing;
  }

 protected:
  using AbstractOperation::AbstractOperation;
};

// Names `operation` if it is being traced, also from under a tape, and does
// nothing otherwise.
[[nodiscard]] absl::Status MaybeSetOpName(AbstractOperation& operation,
                                          std::string_view name);

// The results of a function.
struct OutputList {
  std::vector<Handle> outputs;
  // One for each output, or none: then they are "output", or with several
  // "output_0", "output_1" and so on.
  std::vector<std::string> names = {};
};

// Records one function. Its operations take its own tensors, eager tensors,
// which become constants, and the tensors of the traces that enclose it, which
// become captures. One thread at a time may use it.
class TracingContext : public AbstractContext {
 public:
  // Adds the function's next parameter. Without a name it is "input", "input_1"
  // and so on; a name that is given must be free.
  virtual absl::StatusOr<Handle> AddParameter(const Spec& spec) = 0;

  // Nodes added between these two calls have names that begin with "`name`/".
  virtual absl::Status PushNameScope(std::string_view name) = 0;
  virtual void PopNameScope() = 0;

  // Ends the trace. After it has succeeded, every use of the context or of its
  // tensors in an op is FailedPrecondition.
  virtual absl::StatusOr<FunctionPtr> Finalize(const OutputList& outputs) = 0;

  static bool classof(const AbstractContext* context) {
    return context->kind() == Kind::kGraph ||
           context->kind() == Kind::kOtherTracing;
  }

 protected:
  using AbstractContext::AbstractContext;
};

// Finalizes `context` if it is a trace; any other context is InvalidArgument.
absl::StatusOr<FunctionPtr> Finalize(AbstractContext& context,
                                     const OutputList& outputs);

// Makes the context that traces a function. `outer` is null, or the context in
// which the trace begins.
using TracingEngine =
    std::function<absl::StatusOr<std::unique_ptr<TracingContext>>(
        std::string_view function_name, AbstractContext* outer)>;

// Adds an engine for the whole process. "graphdef" is there from the start, and
// is the default until another one is chosen.
[[nodiscard]] absl::Status RegisterTracingEngine(std::string_view name,
                                                 TracingEngine engine);
[[nodiscard]] absl::Status SetDefaultTracingEngine(std::string_view name);

// Begins a trace with the default engine. The new context can capture from
// `outer` and call the functions registered there, while `outer` lasts.
absl::StatusOr<std::unique_ptr<TracingContext>> CreateTracingContext(
    std::string_view function_name, AbstractContext* outer = nullptr);

}  // namespace unified

#endif  // UNIFIED_API_TRACING_CONTEXT_H_
