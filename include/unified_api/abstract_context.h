// The interface that a computation is written against, once, to be run eagerly
// or traced. Nothing at this level throws.

#ifndef UNIFIED_API_ABSTRACT_CONTEXT_H_
#define UNIFIED_API_ABSTRACT_CONTEXT_H_

#include <cstdint>
#include <memory>
#include <string_view>

#include "absl/status/status.h"
#include "unified_api/abstract_function.h"
#include "unified_api/abstract_operation.h"
#include "unified_api/weak_context.h"

namespace unified {

// Decides what executing an operation means. Include <unified_api/casting.h>
// to tell the kinds apart with `isa` and `dyn_cast`.
//
// A context may be destroyed on any thread, once no call is using it. The
// operations, scopes and tapes that outlive it fail with FailedPrecondition.
class AbstractContext {
 public:
  enum class Kind : uint8_t {
    kEager,
    kGraph,
    // A tracing engine from outside this library.
    kOtherTracing,
    kTape,
  };

  AbstractContext(const AbstractContext&) = delete;
  AbstractContext& operator=(const AbstractContext&) = delete;
  virtual ~AbstractContext();

  Kind kind() const { return kind_; }

  // A blank operation.
  virtual std::unique_ptr<AbstractOperation> CreateOperation() = 0;

  // Lets operations name `function` as their type or in an attribute.
  // Registering an equal function again does nothing. A different function
  // under a name that is taken, or the name of an op, is InvalidArgument.
  virtual absl::Status RegisterFunction(FunctionPtr function) = 0;
  // Frees the name. Whatever already holds the function keeps it.
  virtual absl::Status RemoveFunction(std::string_view name) = 0;
  // Null if no function is registered under `name`.
  virtual FunctionPtr FindFunction(std::string_view name) const = 0;

  // The handle of the variable that random builders draw from by default. Null
  // if the context has none.
  virtual Handle random_state() { return nullptr; }

  // The context to which this one passes its ops on, or null.
  virtual AbstractContext* wrapped() const { return nullptr; }
  // The one at the end of that chain, which runs or records them.
  AbstractContext& innermost() {
    AbstractContext* context = this;
    while (AbstractContext* inner = context->wrapped()) context = inner;
    return *context;
  }

  // Whether a tape in or around this context follows `tensor`. A trace captures
  // such a tensor by reference, where it would otherwise make it a constant.
  virtual bool Tracks(const AbstractTensorHandle& /*tensor*/) const {
    return false;
  }

 protected:
  explicit AbstractContext(Kind kind);

 private:
  friend class AbstractOperation;
  friend class internal::WeakContext;
  struct Era;

  Kind kind_;
  Era* era_;
  internal::WeakContext self_;
};

}  // namespace unified

#endif  // UNIFIED_API_ABSTRACT_CONTEXT_H_
